"""The real mini-swe-agent and OpenHands, with a scripted model."""

import json
import os
import platform
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from pixelide import AsyncEnv
from pixelide.agents import make_player
from pixelide.models.agents import AgentSettings
from pixelide.models.errors import ProviderError, SetupError, UsageError
from pixelide.runtime import conda
from tests.chat_provider import ChatProvider, Said, call, images_of, text_of
from tests.providers import Silence, Status
from tests.support import (
    BROKEN,
    HIDDEN_TEST,
    alive,
    descendants,
    played,
    until,
    write_double_task,
    write_task,
)

KEY = "sk-scripted-0123456789"
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
TOO_LONG = Status(400, "This model's maximum context length is 100 tokens.")
needs_openhands = pytest.mark.skipif(
    not conda.folder("openhands").is_dir(), reason="Run `pixelide setup --agent openhands` for this test."
)


@pytest.fixture
def play(tmp_path, monkeypatch):
    """Plays a task that has a picture, against a server."""
    monkeypatch.setenv("SCRIPTED_KEY", KEY)
    picture = BytesIO()
    Image.new("RGB", (40, 30), "red").save(picture, "PNG")
    files = {"main.py": BROKEN, "goal.png": picture.getvalue()}
    task = write_task(tmp_path / "task", files, open=["goal.png"], hidden={"test_main.py": HIDDEN_TEST})

    def start(agent, server, max_steps=20, **more):
        address = {"model": "scripted", "base_url": server.base_url, "api_key_env": "SCRIPTED_KEY"}
        options = {"mode": "text", "max_steps": max_steps}
        return played(task, tmp_path / "traces", options, agent=agent, **address, **more)

    return start


def mini(command):
    return call("bash", command=command)


def terminal(command, **more):
    return call("terminal", command=command, **more)


def editor(command, path="/workspace/main.py", **more):
    return call("file_editor", command=command, path=str(path), **more)


def last_results(request):
    messages = request["messages"]
    start = max(place for place, message in enumerate(messages) if message["role"] == "assistant")
    return [text_of(message) for message in messages[start + 1 :]]


def kinds(trace):
    return [[action["type"] for action in step.actions] for step in trace.steps()]


def check_accounts_and_secrets(trace, server, tmp_path):
    assert not server.rejected
    usages = [step.annotations["usage"] for step in trace.steps() if "usage" in step.annotations]
    calls = len(server.responses)
    totals = [sum(usage[name] for usage in usages) for name in ("input_tokens", "output_tokens", "cost")]
    assert totals == pytest.approx([100 * calls, 10 * calls, 200e-6 * calls])
    assert {headers["authorization"] for headers in server.headers} == {f"Bearer {KEY}"}
    assert not any(KEY.encode() in path.read_bytes() for path in trace.folder.rglob("*") if path.is_file())
    opening = json.dumps([server.requests[0]["messages"], server.requests[0]["tools"]])
    for private in (
        KEY,
        platform.release(),
        "pixelide-openhands-",
        str(tmp_path),
        str(conda.folder("openhands")),
    ):
        assert private not in opening
    assert [image.size for image in images_of(*server.requests[0]["messages"])] == [(40, 30)]


PRICED = {"price": {"input": 1, "output": 10}, "temperature": 0.25}


async def test_mini_swe_agent_solves_a_task_in_the_sandbox(play, tmp_path):
    mark = tmp_path / "mark"
    with ChatProvider(
        Said("Look first.", [mini("cd /; export A=1; echo 'it'; exit 3"), mini('echo "$PWD$A"; env')]),
        Status(429),
        "No call in this reply.",
        [mini(f"mkdir -p {tmp_path} && touch {mark}"), mini("sed -i 's/return n/return 2 * n/' main.py")],
        Said("It doubles.", [mini(SUBMIT)]),
        alternate=False,
    ) as server:
        trace = await play("mini-swe-agent", server, **PRICED)
    assert (trace.episode.grade.score, trace.episode.ending, trace.episode.answer) == (
        1,
        "finished",
        "It doubles.",
    )
    assert kinds(trace) == [["bash", "bash"], [], ["bash", "bash"], ["finish"]]
    steps = list(trace.steps())
    assert steps[0].annotations["reasoning"] == "Look first."
    assert "No tool calls found" in trace.observation(steps[1].after).error
    first, second = map(json.loads, last_results(server.requests[1]))
    assert first == {"returncode": 3, "output": "it\n"}
    assert second["output"].startswith("/workspace\n") and KEY not in second["output"]
    assert [json.loads(each)["returncode"] for each in last_results(server.requests[-1])] == [0, 0]
    assert not mark.exists()
    opening = server.requests[0]
    assert opening["messages"][0]["content"] == trace.episode.labels["system_prompt"]
    assert text_of(opening["messages"][1]).startswith("Please solve this issue: Do it.")
    assert opening["temperature"] == 0.25
    check_accounts_and_secrets(trace, server, tmp_path)


async def test_mini_swe_agent_ends_at_the_limit_and_in_its_own_ways(play):
    with ChatProvider(mini("true"), "No call.", alternate=False) as server:
        trace = await play("mini-swe-agent", server, max_steps=2, system_prompt="Be {{ brief }}.")
    assert (trace.episode.ending, len(server.requests), server.rejected) == ("step_limit", 2, [])
    assert server.requests[0]["messages"][0]["content"] == "Be {{ brief }}."

    with ChatProvider(then="No call.", alternate=False) as server:
        assert kinds(await play("mini-swe-agent", server)) == [[], [], ["finish"]]
    with ChatProvider(call("bash", command=7), mini(f"{SUBMIT}; echo 42")) as server:
        assert (await play("mini-swe-agent", server)).episode.answer == "42"
    assert json.loads(*last_results(server.requests[1]))["returncode"] == -1
    with ChatProvider(TOO_LONG) as server:
        assert "context window" in (await play("mini-swe-agent", server)).episode.agent_error


@pytest.mark.parametrize(
    ("reply", "error"),
    [(Status(500, KEY), ProviderError), (Silence(), ProviderError), (Status(401, KEY), UsageError)],
)
async def test_a_failing_provider_gives_no_score_and_no_key(play, reply, error):
    with ChatProvider(then=reply) as server, pytest.raises(error) as raised:
        await play("mini-swe-agent", server, retries=0, timeout=0.3 if isinstance(reply, Silence) else 60)
    assert KEY not in str(raised.value)


def test_mini_swe_agent_leaves_the_users_own_configuration_alone(tmp_path):
    (tmp_path / ".env").write_text("FROM_THE_FILE=1\n")
    code = (
        "import os, pixelide.agents.controls.mini, minisweagent.models as m;"
        "print(os.environ.get('FROM_THE_FILE'), m.GLOBAL_MODEL_STATS.call_limit)"
    )
    variables = {**os.environ, "MSWEA_GLOBAL_CONFIG_DIR": str(tmp_path), "MSWEA_GLOBAL_CALL_LIMIT": "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=variables, text=True) == "None 0\n"


@pytest.mark.parametrize(
    ("options", "settings", "remedy"),
    [
        ({"mode": "pure"}, {}, "--mode text"),
        ({"tools": ["-bash"]}, {}, "off: bash"),
        ({}, {"dialect": "json"}, "setting dialect"),
        ({}, {"model": None}, "--model"),
    ],
)
@pytest.mark.parametrize("agent", ["mini-swe-agent", "openhands"])
def test_what_cannot_apply_is_refused(tmp_path, agent, options, settings, remedy):
    env = AsyncEnv(write_double_task(tmp_path), **{"mode": "text", **options})
    with pytest.raises(UsageError, match=remedy):
        make_player(AgentSettings(**{"agent": agent, "model": "m", **settings}), env.task, env.options)


def test_a_missing_openhands_names_the_command(tmp_path, monkeypatch):
    env = AsyncEnv(write_double_task(tmp_path), mode="text")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    settings = AgentSettings(agent="openhands", model="m", base_url="http://127.0.0.1:1/v1")
    with pytest.raises(SetupError, match="pixelide setup --agent openhands"):
        make_player(settings, env.task, env.options)


@needs_openhands
@pytest.mark.heavy
async def test_openhands_solves_a_task_in_the_sandbox(play, tmp_path):
    mark, private = tmp_path / "mark", tmp_path / "private.txt"
    private.write_text("Only on the host.")
    before = descendants()
    with ChatProvider(
        Said("Look first.", [terminal("cd /tmp; echo it; false"), editor("view"), terminal("pwd; env")]),
        Status(429),
        [editor("view", private), terminal("echo never")],
        call("think", thought="It returns n."),
        call("no_such_tool"),
        [
            editor("str_replace", old_str="return n", new_str="return 3"),
            editor("create", mark, file_text="x"),
        ],
        [editor("undo_edit"), call("task_tracker", command="view"), editor("view", "/workspace/goal.png")],
        [editor("str_replace", old_str="return n", new_str="return 2 * n"), call("finish", message="Done.")],
        alternate=False,
    ) as server:
        trace = await play("openhands", server, **PRICED)
    assert (trace.episode.grade.score, trace.episode.answer) == (1, "Done.")
    assert kinds(trace) == [
        ["bash", "read", "bash"],
        ["read"],
        ["wait"],
        [],
        ["replace", "write"],
        ["replace", "read"],
        ["replace", "finish"],
    ]
    opening = server.requests[0]
    assert "You are OpenHands" in text_of(opening["messages"][0]) and opening["temperature"] == 0.25
    tools = {tool["function"]["name"] for tool in opening["tools"]}
    assert tools == {"terminal", "file_editor", "task_tracker", "think", "finish"}
    failed, viewed, where = last_results(server.requests[1])
    assert failed == "it\n[Command finished with exit code 1]" and "return n" in viewed
    assert where.startswith("/tmp\n") and KEY not in where
    missing, skipped = last_results(server.requests[3])
    assert "Cannot read" in missing and "Not done" in skipped
    assert len(images_of(*server.requests[-1]["messages"])) == 2
    assert not mark.exists() and not alive(descendants() - before)
    check_accounts_and_secrets(trace, server, tmp_path)


@needs_openhands
@pytest.mark.heavy
async def test_openhands_condenses_within_a_step_and_stops_at_the_limit(play, tmp_path):
    def reply(request):
        return terminal(f"echo {len(server.requests)}") if "tools" in request else "The summary."

    replies = [*[reply] * 12, TOO_LONG, reply, reply, call("think", thought="Last.")]
    with ChatProvider(*replies, alternate=False) as server:
        trace = await play("openhands", server, max_steps=14, system_prompt="Be brief.", **PRICED)
    assert (trace.episode.ending, len(server.requests)) == ("step_limit", 16)
    assert text_of(server.requests[0]["messages"][0]).startswith("Be brief.")
    assert "The summary." in text_of(*server.requests[-1]["messages"])
    check_accounts_and_secrets(trace, server, tmp_path)


@needs_openhands
@pytest.mark.heavy
def test_openhands_dies_with_its_owner(tmp_path):
    code = (
        "import asyncio, sys; from tests.support import played;"
        "asyncio.run(played(sys.argv[1], sys.argv[2], {'mode': 'text'},"
        "agent='openhands', model='m', base_url=sys.argv[3]))"
    )
    with ChatProvider(Silence(), alternate=False) as server:
        arguments = [write_double_task(tmp_path / "task"), tmp_path / "traces", server.base_url]
        with subprocess.Popen([sys.executable, "-c", code, *arguments]) as owner:
            try:
                until(lambda: server.requests, 120)
                started = descendants(owner.pid)
                (home,) = [each.cmdline()[-1] for each in started if "openhands_loop" in str(each.cmdline())]
            finally:
                owner.kill()
        until(lambda: not alive(started))
    assert not Path(home).exists()
