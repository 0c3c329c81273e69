"""Helpers for tests and benchmarks."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from pixelide import AgentSettings, AsyncEnv, Trace
from pixelide.agents import labels_of, make_player
from pixelide.agents.base import play
from pixelide.runtime import conda
from pixelide.sandbox.commands import run_script
from pixelide.sandbox.transfer import get_files

BROKEN = "def double(n):\n    return n\n"
FIXED = "def double(n):\n    return 2 * n\n"
HIDDEN_TEST = "from main import double\n\n\ndef test_double():\n    assert double(4) == 8\n"


def write_task(folder, workspace=(), *, open=(), hidden=(), solution=(), grade=None, extra=""):
    grade = grade or ('kind = "pytest"' if hidden else 'kind = "command"\ncommand = "false"')
    files = {"task.toml": f'instruction = "Do it."\nopen = {list(open)!r}\n{extra}\n[grade]\n{grade}\n'}
    for part, tree in (("workspace", workspace), ("hidden", hidden), ("solution", solution)):
        files |= {f"{part}/{name}": content for name, content in dict(tree).items()}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def write_double_task(folder, **changes):
    parts = {"hidden": {"test_main.py": HIDDEN_TEST}, "solution": {"main.py": FIXED}, "open": ["main.py"]}
    return write_task(folder, {"main.py": BROKEN}, **{**parts, **changes})


def needs_toolchain(name):
    reason = f"Run `pixelide setup --toolchain {name}` for this test."
    return pytest.mark.skipif(not conda.folder(name).is_dir(), reason=reason)


def until(condition, seconds=30):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Still not so after {seconds} s."
        time.sleep(0.02)
    return result


class _Fleeting(psutil.Process):
    """One that has ended since it was listed has no name and no arguments."""

    def name(self):
        with suppress(psutil.NoSuchProcess):
            return super().name()
        return ""

    def cmdline(self):
        with suppress(psutil.NoSuchProcess):
            return super().cmdline()
        return []


def descendants(pid=None):
    found = set()
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            found.add(_Fleeting(child.pid))
    return found


def alive(processes):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(is_alive, processes))


def cli(*arguments, **options):
    command = [sys.executable, "-m", "pixelide", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


async def played(task, traces, options=(), **settings):
    """The trace of an episode that an agent with these settings plays."""
    settings = AgentSettings.checked(settings)
    async with AsyncEnv(task, trace=traces, **dict(options)) as env:
        player = make_player(settings, env.task, env.options)
        return Trace((await play(env, player, seed=0, labels=labels_of(settings))).info.trace)


def act(type, **fields):
    return {"type": type, **fields}


def bash(command, **fields):
    return act("bash", command=command, **fields)


def typed(text):
    return {"type": "type", "text": text}


def key(keys):
    return {"type": "key", "keys": keys}


def palette(title):
    return [key("ctrl+shift+p"), typed(f"{title}\n")]


class Driver:
    """An Env that has been reset, with its latest observation and a way to look behind it."""

    def __init__(self, env, *, reset=True):
        self.env = env
        self.obs, self.info = env.reset(seed=0) if reset else env.latest

    def attempt(self, *actions):
        self.obs, self.reward, self.terminated, self.truncated, self.info = self.env.step(list(actions))
        return self.obs["error"]

    def do(self, *actions):
        assert not self.attempt(*actions), self.obs["error"]
        return self.editor

    def said(self, type, **fields):
        self.do(act(type, **fields))
        return self.obs["text"]

    def until(self, condition, seconds=30):
        """For what is not the IDE's own work, such as a program in the terminal."""
        return until(lambda: self.do({"type": "screenshot"}) and condition(), seconds)

    @property
    def editor(self):
        return self.info.get("editor")

    def marks(self, role=None, name=""):
        return [m for m in self.obs["marks"] if role in (None, m["role"]) and m["name"].startswith(name)]

    def click(self, role, name):
        found = self.marks(role, name)
        assert found, f"No {role} {name!r} in {[(m['role'], m['name']) for m in self.obs['marks']]}"
        return self.do({"type": "click", "mark": found[0]["id"]})

    @property
    def episode(self):
        return self.env.core.episode

    def run(self, coroutine):
        return self.env._run(coroutine)

    def saved(self, path):
        return self.run(get_files(self.episode.workspace, "/workspace"))[path].content

    def shell(self, script):
        return self.run(run_script(self.episode.workspace, script, timeout=30, cwd="/workspace"))

    def devtools(self, method, **parameters):
        return self.run(self.episode.ide.browser.devtools.call(method, parameters))

    def evaluate(self, expression):
        return self.devtools("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get(
            "value"
        )

    def screen(self):
        """The screen as it is this instant, without settling."""

        async def capture():
            return self.episode.screen.settler.frame()

        return self.run(capture())


def shared(path):
    """Benchmark samples that are kept beside the checkout. Without them the test is skipped."""
    found = Path(__file__).parents[2] / "shared" / "data" / path
    if not found.exists():
        pytest.skip(f"Needs the benchmark samples in ../shared/data/{path}.")
    return found
