import asyncio
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import pixelide
from pixelide.models.actions import Finish, TypeText
from pixelide.sandbox.transfer import get_files
from tests.support import BROKEN, FIXED, HIDDEN_TEST, act, key, typed, write_double_task, write_task

FIX = [key("ctrl+a"), typed(FIXED)]


# It resets more than ten times.
@pytest.mark.parametrize(
    "options", [{"mode": "text"}, pytest.param({"marks": True}, marks=pytest.mark.heavy)]
)
def test_gymnasiums_checker_accepts_it(options):
    with pixelide.Env("humaneval/0", **options) as env, warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(env, skip_render_check=True)
        assert env.observation_space.contains(env.step("xdotool key ctrl+End")[0])


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_it_works_in_vector_environments(tmp_path, mode):
    task = write_double_task(tmp_path)
    envs = gymnasium.make_vec("pixelide/Task-v0", 2, vectorization_mode=mode, task=task, marks=True)
    try:
        first, _ = envs.reset(seed=0)
        obs, _, _, _, info = envs.step((FIX, "xdotool key 雪x"))
        assert first["error"] == ("", "")
        assert envs.single_observation_space.contains({name: part[0] for name, part in obs.items()})
        assert obs["error"][0] == ""
        assert "'雪x'" in obs["error"][1]
        assert obs["screenshot"].shape == (2, 800, 1280, 3)
        assert obs["marks"][1][0]["id"] == 1
        assert info["editor"]["text"][0] == FIXED
        _, rewards, terminated, _, _ = envs.step(("DONE", "DONE"))
        assert (list(rewards), list(terminated)) == ([1, 0], [True, True])
    finally:
        envs.close()


def test_an_episode_from_reset_to_grade_to_reset(ide, tmp_path):
    vscode = ide(write_double_task(tmp_path / "double"), trace=tmp_path / "traces", render_mode="rgb_array")
    env, first = vscode.env, vscode.obs
    assert first.keys() == {
        "instruction",
        "text",
        "images",
        "error",
        "screenshot",
        "show_screenshot",
        "running",
    }
    assert vscode.shell("ls -A").stderr == "main.py"
    assert env.grade().score == 0

    _, *flags, _ = env.step(FIX, annotations={"reasoning": "Replace it."})
    assert flags == [0, False, False]
    assert env.grade().score == 1
    assert "'Entr'" in vscode.attempt({"type": "click", "x": 390, "y": 52}, key("Entr"), typed("never"))
    assert vscode.editor["text"] == FIXED
    assert np.array_equal(env.render(), vscode.obs["screenshot"])
    vscode.do(Finish(answer="done"), TypeText(text="never"))
    assert (vscode.reward, vscode.terminated, vscode.truncated) == (1, True, False)
    assert vscode.obs.keys() == first.keys()
    with pytest.raises(pixelide.Error, match="ended"):
        env.step("WAIT")

    trace = pixelide.Trace(vscode.info["trace"])
    episode, (fix, mistake, finish) = trace.episode, trace.steps()
    assert (episode.grade.score, episode.ending, episode.steps, episode.answer, episode.seed) == (
        1,
        "finished",
        3,
        "done",
        0,
    )
    assert episode.options["size"] == [1280, 800]
    assert (fix.actions, fix.annotations, fix.before) == (FIX, {"reasoning": "Replace it."}, episode.first)
    assert {"name": "save", "subject": "main.py"} in fix.events
    assert (mistake.hit["role"], len(mistake.actions), len(mistake.given)) == ("tab", 1, 3)
    assert "Entr" in mistake.after.error
    assert finish.before == mistake.after
    assert np.array_equal(trace.frame(fix.before), first["screenshot"])

    again, info = env.reset(seed=0)
    assert info["editor"]["text"] != FIXED
    assert np.array_equal(again["screenshot"], first["screenshot"])
    frames = {seen.frame for step in trace.steps() for seen in (step.before, step.after)}
    assert {path.name for path in (trace.folder / "frames").iterdir()} == {f"{name}.png" for name in frames}


def test_mistakes_count_as_steps_and_the_limit_truncates_with_a_grade(ide, tmp_path):
    vscode = ide(
        write_double_task(tmp_path / "double"), max_steps=8, max_actions=3, tools=["-wait"], trace=tmp_path
    )
    vscode.do(*FIX)
    mistakes = [
        [key("a")] * 4,
        [],
        {"type": "wait"},
        {"type": "click", "mark": 1},
        "\ud800",
        object(),
        {1: float("nan")},
    ]
    results = [vscode.env.step(mistake) for mistake in mistakes]
    assert all(obs["error"] for obs, *_ in results)
    assert [result[1:4] for result in results] == [(0, False, False)] * 6 + [(1, False, True)]
    assert len(list(pixelide.Trace(vscode.info["trace"]).steps())) == 8


def test_a_tasks_setup_and_settings_apply_and_the_envs_settings_win(ide, tmp_path):
    extra = 'setup = "echo made >made.txt"\n[settings]\n"editor.tabSize" = 3\n"editor.fontSize" = 30\n'
    vscode = ide(
        write_task(tmp_path / "task", open=["made.txt"], extra=extra), settings={"editor.fontSize": 10}
    )
    assert vscode.do(key("ctrl+End"), typed("\t"))["text"] == "made\n   "
    assert vscode.evaluate("document.querySelector('.view-lines').style.fontSize") == "10px"
    with pytest.raises(pixelide.TaskError, match="no_such_tool"):
        ide(write_task(tmp_path / "broken", extra='setup = "no_such_tool; true"'), mode="text")


def test_files_that_setup_made_belong_to_the_task_when_grading(ide, tmp_path):
    hidden = {"test_main.py": "import helper\n" + HIDDEN_TEST}
    task = write_double_task(tmp_path / "task", hidden=hidden, extra='setup = "touch helper.py"')
    text = ide(task, mode="text")
    text.do(act("write", path="main.py", text=f"def ({BROKEN}"))
    assert text.env.grade().score == 0
    text.do(act("write", path="main.py", text=FIXED))
    assert text.env.grade().score == 1


async def test_c27_four_environments_started_at_once_share_nothing(tmp_path):
    task = write_task(tmp_path, {"a.txt": ""}, open=["a.txt"])

    async def play(number):
        async with pixelide.AsyncEnv(task) as env:
            await env.reset()
            await all_started.wait()
            outcome = await env.step([typed(str(number)), key("ctrl+a"), key("ctrl+c")])
            await all_started.wait()
            await env.step([key("End"), key("ctrl+v")])
            return outcome, (await get_files(env.episode.workspace, "/workspace"))["a.txt"].content

    all_started = asyncio.Barrier(4)
    results = await asyncio.gather(*map(play, range(4)))
    assert [saved for _, saved in results] == [b"00", b"11", b"22", b"33"]
    outcome = results[0][0]
    carried = pixelide.Outcome.model_validate_json(outcome.model_dump_json())
    assert carried.info == outcome.info
    assert np.array_equal(carried.obs.screenshot, outcome.obs.screenshot)
