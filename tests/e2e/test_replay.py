import json

import pytest

import pixelide
from pixelide import Trace
from pixelide.experiments.replay import replay
from tests.support import FIXED, act, bash, cli, key, typed, until, write_task

FIX = act("write", path="main.py", text=FIXED)


@pytest.fixture
def task(tmp_path):
    grade = 'kind = "command"\ncommand = "grep -q 2 main.py"'
    return write_task(tmp_path / "task", {"main.py": "", "n.txt": "3\n"}, open=["main.py"], grade=grade)


def record(task, *turns, mode="text", **options):
    with pixelide.Env(task, mode=mode, trace=task.parent / "traces", **options) as env:
        _, info = env.reset(seed=0)
        for turn in turns:
            env.step(turn)
    return Trace(info["trace"])


def rewrite(trace, change):
    path = trace.folder / "steps.jsonl"
    steps = [json.loads(line) for line in path.read_text().splitlines()]
    change(steps)
    path.write_text("".join(json.dumps(step) + "\n" for step in steps))


def test_mistakes_times_and_process_ids_replay_without_an_alarm(task):
    trace = record(
        task,
        "no action",
        [FIX, act("read", path="gone"), bash("touch never")],
        bash("date; date +%s%N; time sleep 0.01; ls -l --full-time; mktemp; sh -c 'echo $$'; false"),
        max_steps=3,
    )
    done = cli("replay", trace.folder, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["divergences"], result["steps"]) == (0, [], 3)
    assert result["files_compared"] and result["grade"]["score"] == 1
    assert result["notes"] == ["The output differs in times, ids or the like (step 3)."]


def test_the_first_divergence_the_files_the_score_and_a_changed_task_are_named(task):
    trace = record(task, bash("true"), bash("echo start; cat n.txt"), bash("cp n.txt main.py"), act("finish"))
    (task / "workspace/n.txt").write_text("2\n")
    done = cli("replay", trace.folder)
    assert done.returncode == 1
    assert done.stdout.splitlines()[1:11] == [
        "After step 2: the output, line 2",
        "  recorded: '3'",
        "  replayed: '2'",
        "At the end: the diff of main.py",
        "  recorded: '+3'",
        "  replayed: '+2'",
        "At the end: the score",
        "  recorded: 0.0",
        "  replayed: 1.0",
        "Score: 1 (recorded: 0)",
    ]
    assert "The task has changed" in done.stdout


def test_a_file_that_no_step_showed_diverges(task):
    result = replay(record(task, bash("head -c 9 /dev/urandom > noise"), act("finish")))
    assert [(each.step, "noise" in each.what) for each in result.divergences] == [(None, True)]


def test_an_unfinished_trace_of_a_moved_task_replays_and_says_what_it_lacks(task, tmp_path):
    trace = record(task, FIX)
    moved = task.rename(tmp_path / "moved")
    with pytest.raises(pixelide.TaskError, match="--task"):
        replay(trace)
    result = replay(trace, task=moved, out=tmp_path / "again")
    assert (result.diverged, result.files_compared, result.grade.score) == (False, False, 1)
    assert len(result.notes) == 2
    assert Trace(result.replay_trace).episode.labels["replay_of"] == trace.folder.name


def test_the_ide_is_given_time_and_is_compared_where_it_was_at_rest(ide, task):
    driver = ide(task, marks=True, trace=task.parent / "traces", settle_timeout=1)
    driver.do(typed("one"))
    driver.do(key("ctrl+grave"))
    until(lambda: "$" in driver.do(act("wait", seconds=0.1))["terminal"])
    driver.do(typed("(sleep 1; date; echo $((6 * 7))) &\n"))
    until(lambda: "42" in driver.run(driver.episode.screen.settler.view(elements=False)).editor.terminal)
    driver.do(act("screenshot"))
    driver.click("treeitem", "n.txt")
    driver.do(act("finish"))
    trace = Trace(driver.info["trace"])
    driver.env.close()

    def change(steps):
        steps[0]["after"] |= {"settled": False, "editor": steps[0]["before"]["editor"]}
        steps[-1]["after"]["editor"]["cursor"] = [2, 1]

    rewrite(trace, change)
    result = replay(trace)
    assert [(each.step, each.what) for each in result.divergences] == [(result.steps, "the cursor")]
    assert any("at rest (step 1" in note for note in result.notes)
