"""Playing a located script through MCP and the shell commands. They hide `info`, so their traces judge it."""

import asyncio
import json
import os
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path

from pixelide import Trace
from tests.bench.speed.playing import WAIT_FOR_COMMAND, Played, unexpected
from tests.support import act, cli

# An installed copy has its bytecode.
_VARIABLES = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


@asynccontextmanager
async def _mcp(task, traces):
    from mcp import Client, StdioServerParameters, stdio_client

    command = ["-m", "pixelide", "mcp", str(task), "--marks", "--max-steps=10000", f"--trace={traces}"]
    server = StdioServerParameters(command=sys.executable, args=command, env=_VARIABLES)

    async def step(action):
        fields = {name: value for name, value in action.items() if name != "type"}
        result = await client.call_tool(action["type"], fields)
        assert any(block.type == "image" for block in result.content), result
        return any(block.type == "text" and "Still running" in block.text for block in result.content)

    with (traces / "log").open("w") as log:
        async with Client(stdio_client(server, errlog=log)) as client:
            await step(act("screenshot"))  # The handshake does not wait for the IDE.
            yield step
            await client.call_tool("finish")


@asynccontextmanager
async def _shell(task, traces):
    def command(*arguments):
        result = cli(*arguments, "--json", f"--name=bench-{os.getpid()}", env=_VARIABLES)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    async def step(action):
        shown = command("step", json.dumps(action))
        assert Path(shown["marked"]).read_bytes()
        return bool(shown.get("running"))

    command("start", task, "--marks", "--max-steps=10000", f"--trace={traces}")
    try:
        yield step
    finally:
        command("stop")


CLIENTS = {"mcp": _mcp, "shell": _shell}


async def _timed(client, task, traces, script):
    timings, started = [], time.perf_counter()
    async with CLIENTS[client](task, traces) as step:
        start_seconds = time.perf_counter() - started
        for each in script:
            started = time.perf_counter()
            if waited := await step(each.action):
                await step(WAIT_FOR_COMMAND)
            timings.append((time.perf_counter() - started, waited))
    return start_seconds, timings


def start_seconds(client, task, traces):
    """From the command's launch to its first observation."""
    return asyncio.run(_timed(client, task, traces, []))[0]


def play_through(client, task, traces, script):
    """`traces` is an empty folder."""
    _, timings = asyncio.run(_timed(client, task, traces, script))
    (header,) = traces.rglob("episode.json")
    records = (record for record in Trace(header.parent).steps() if record.given != act("screenshot"))
    for step, (seconds, waited) in zip(script, timings, strict=True):
        first = next(records)
        after = (next(records) if waited else first).after
        changed, wrong = (
            after.frame != first.before.frame,
            first.after.error or unexpected(step, after.editor),
        )
        yield Played(
            step.kind, step.action, seconds, first.after.settled and after.settled, changed, wrong, waited
        )
