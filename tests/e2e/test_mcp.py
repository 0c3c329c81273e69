"""`pixelide mcp`, with the MCP SDK's client over standard input and output."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from base64 import b64decode
from contextlib import asynccontextmanager, suppress
from io import BytesIO

import pytest
from mcp import Client, StdioServerParameters, stdio_client
from PIL import Image

from pixelide import AsyncEnv, Trace
from tests.support import FIXED, alive, cli, descendants, until, write_double_task


def command(task, tmp_path, *flags):
    return [sys.executable, "-m", "pixelide", "mcp", str(task), "--trace", str(tmp_path / "traces"), *flags]


@asynccontextmanager
async def connected(task, tmp_path, *flags):
    """Leaves only once the server and all that it started are gone."""
    program, *arguments = command(task, tmp_path, *flags)
    parameters = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
    before = descendants()
    with (tmp_path / "stderr").open("w") as log:
        async with Client(stdio_client(parameters, errlog=log)) as client:
            yield client
            started = descendants() - before
    until(lambda: not alive(started), 60)


def said(result):
    return "\n".join(block.text for block in result.content if block.type == "text")


def only_trace(tmp_path):
    (header,) = (tmp_path / "traces").rglob("episode.json")
    return Trace(header.parent)


async def test_a_client_solves_a_task_on_the_real_ide(tmp_path):
    task = write_double_task(tmp_path / "task")
    async with connected(task, tmp_path, "--marks") as client:
        tools = (await client.list_tools()).tools
        ours = AsyncEnv(task, marks=True).tool_schemas()
        assert [(t.name, t.input_schema) for t in tools] == [(t.name, t.parameters) for t in ours]
        assert "Do it." in client.instructions
        assert ["Do it." in tool.description for tool in tools].count(True) == 1

        seen = await client.call_tool("screenshot")
        (picture,) = [block for block in seen.content if block.type == "image"]
        assert Image.open(BytesIO(b64decode(picture.data))).size == (1280, 800)
        assert "Do it." in said(seen) and "main.py" in said(seen)
        refused = await client.call_tool("bash", {"command": "true"})
        assert refused.is_error and "switched off" in said(refused)
        await client.call_tool("key", {"keys": "ctrl+a"})
        await client.call_tool("type", {"text": FIXED})
        ended = await client.call_tool("finish")
        assert "has ended" in said(ended) and "score" not in said(ended) and not ended.structured_content
        assert (await client.call_tool("screenshot")).is_error
    episode = only_trace(tmp_path).episode
    assert (episode.grade.score, episode.ending, episode.steps) == (1, "finished", 5)
    assert "score: 1\n" in (tmp_path / "stderr").read_text()


async def test_calls_run_in_turn_and_a_cancelled_one_loses_nothing(tmp_path):
    async with connected(write_double_task(tmp_path / "task"), tmp_path, "--mode", "text") as client:
        wrong = await client.call_tool("read", {"path": "main.py", "strat": 1})
        assert wrong.is_error and "Did you mean 'start'?" in said(wrong)
        assert (await client.call_tool("read", {"type": "finish"})).is_error
        calls = [client.call_tool("bash", {"command": f"echo {number}; false"}) for number in range(3)]
        assert list(map(said, await asyncio.gather(*calls))) == [f"{n}\n[exit code 1]" for n in range(3)]

        slow = asyncio.create_task(client.call_tool("bash", {"command": "sleep 600.5; echo on >mark"}))

        def sleeping():
            with suppress(Exception):  # Processes come and go.
                return [each for each in descendants() if each.cmdline() == ["sleep", "600.5"]]

        (sleeper,) = await asyncio.to_thread(until, sleeping)
        slow.cancel()
        await asyncio.wait([slow])
        await client.list_tools()
        sleeper.kill()
        assert said(await client.call_tool("read", {"path": "mark"})) == "1\ton"
        await client.call_tool("write", {"path": "main.py", "text": FIXED})
    episode = only_trace(tmp_path).episode
    assert (episode.grade.score, episode.ending, episode.steps) == (1, "stopped", 8)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_its_group_still_grades_the_episode(tmp_path, number):
    arguments = command(write_double_task(tmp_path / "task"), tmp_path, "--mode", "text")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    write = {"name": "write", "arguments": {"path": "main.py", "text": FIXED}}
    with subprocess.Popen(arguments, **pipes, text=True, start_new_session=True) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": write},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            assert "id" not in message or "result" in json.loads(server.stdout.readline())
        started = descendants(server.pid)
        os.killpg(server.pid, number)
        assert server.stderr.read().startswith("score: 1\n")
        until(lambda: not alive(started))
    assert server.returncode == (0 if number == signal.SIGTERM else -number)
    assert only_trace(tmp_path).episode.grade.score == 1


def test_an_episode_that_cannot_start_is_an_error_and_no_score(tmp_path):
    task = write_double_task(tmp_path / "task", extra='setup = "echo broken >&2; false"')
    result = cli("mcp", task, "--mode", "text", stdin=subprocess.DEVNULL)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: The setup of") and "broken" in result.stderr
