"""Scripted agents and quick tasks, for tests of `pixelide run`."""

import asyncio
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from pixelide.cli.app import main
from pixelide.models.agents import Decision, Usage
from pixelide.models.errors import ProviderError
from tests.support import act, write_task

# At this price each reply of `Paid` costs a dollar.
PAID = ["--agent", "tests.runs:Paid", "--mode", "text", "--price", "1000,0"]


class Paid:
    """Solves a task in two replies. The file that `extra.script` names makes it misbehave or take longer."""

    async def reset(self, brief):
        script = Path(brief.settings.extra.get("script", "/nonexistent"))
        self.does = script.read_text() if script.exists() else ""
        waits = [act("wait", seconds=0.01)] * (10 if self.does == "dawdle" else 0)
        self.turns = [act("write", path="done", text=""), *waits, act("finish")]

    async def act(self, obs):
        if self.does == "outage":
            raise ProviderError("The provider is down.")
        if len(self.turns) == 1 and self.does == "crash":
            raise KeyError("no such plan")
        await asyncio.sleep(0)
        usage = None if self.does == "silence" else Usage(input_tokens=1000)
        return Decision(actions=self.turns.pop(0), usage=usage)


def write_tasks(folder, count):
    for number in range(count):
        write_task(folder / str(number), {"a.txt": ""}, grade='kind = "command"\ncommand = "test -e done"')
    return folder


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """`pixelide run` in this process, which saves a second each time. It works in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["pixelide", "run", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        data = json.loads(out) if out and "--json" in arguments else None
        return SimpleNamespace(code=ended.value.code, out=out, err=err, data=data)

    return call


def assert_refused(result, named):
    assert (result.code, result.out) == (1, "")
    assert result.err.splitlines()[-1].startswith("Error: ")
    assert named in result.err
