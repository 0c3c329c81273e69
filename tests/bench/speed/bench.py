"""What the measures share: their sizes, the cases, the tasks, and how a step is played and watched."""

import sys
import tempfile
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

import pixelide
from tests.bench.speed import gauges, projects, scripts
from tests.bench.speed.usual import Usual

STALE_AFTER = 1.5
_writing = threading.Lock()


@dataclass(frozen=True)
class Sizes:
    steps: int = 150
    """Of each case. A round of all scenes is no longer."""
    usual_steps: int = 50
    """Of the usual stack in cases other than the base."""
    keys: int = 40
    stale_steps: int = 1000
    stale_envs: int = 8
    usual_stale_steps: int = 90
    usual_stacks: int = 3
    """How many run at once, for stale frames and for memory."""
    rounds: int = 3
    """Of typing, resets and CPU."""
    case_rounds: int = 2
    """Of resets in cases other than the base."""
    resets: int = 20
    """Back to back, at the start of the episodes."""
    episodes: int = 200
    memory_envs: int = 8
    idle_seconds: int = 15
    crowd: int = 24
    crowd_steps: int = 20
    plays: int = 20
    play_steps: int = 150
    usual_play_steps: int = 25
    files: int = 20_000
    patience: int = 8
    """The seconds to wait for a quiet machine."""


QUICK = Sizes(
    steps=12,
    usual_steps=5,
    keys=5,
    stale_steps=16,
    stale_envs=2,
    usual_stale_steps=4,
    usual_stacks=2,
    rounds=1,
    case_rounds=1,
    resets=2,
    episodes=4,
    memory_envs=2,
    idle_seconds=2,
    crowd=2,
    crowd_steps=2,
    plays=2,
    play_steps=12,
    usual_play_steps=3,
    files=2000,
    patience=0,
)


@dataclass(frozen=True)
class Case:
    title: str
    client: str = "python"
    backend: str = "local"
    size: tuple[int, int] = (1280, 800)
    task: str = "project"

    @property
    def usual(self):
        """The name of the case whose usual stack it is compared with."""
        return next(name for name, case in CASES.items() if (case.size, case.task) == (self.size, self.task))


# Each differs from the base in one thing.
CASES = {
    "base": Case("Base"),
    "remote": Case("Remote client", client="remote"),
    "mcp": Case("MCP", client="mcp"),
    "shell": Case("Shell commands", client="shell"),
    "docker": Case("Docker", backend="docker"),
    "large-screen": Case("1920x1080", size=(1920, 1080)),
    "one-file": Case("One file", task="one-file"),
    "repository": Case("20,000 files", task="repository"),
}
BASE = CASES["base"]
ONE_FILE = CASES["one-file"]


def say(text):
    print(text, file=sys.stderr, flush=True)


def at_once(work, items, most=None):
    items = list(items)
    with ThreadPoolExecutor(most or len(items) or 1) as threads:
        return list(threads.map(work, items))


@dataclass
class Bench:
    sizes: Sizes
    half: str
    cases: list[str]
    """Beside the base."""
    scratch: Path
    pictures: Path
    keep: bool
    failures: int = 0

    def task(self, case=BASE):
        with _writing:
            if (folder := self.scratch / case.task).exists():
                return folder
            if case.task == "one-file":
                return projects.write_one_file(folder)
            return projects.write_project(folder, self.sizes.files if case.task == "repository" else 0)

    def script(self, steps, seed=0, case=BASE):
        if case.task == "one-file":
            return scripts.episode_script(self.half)[:steps]
        return scripts.mixed_script(self.half, steps, seed)

    @contextmanager
    def carrying_on(self):
        """A long run outlives a part that fails. Its report and exit status say so."""
        try:
            yield
        except Exception:
            traceback.print_exc()
            self.failures += 1

    def each_case(self, measure):
        """Yields the results so far, by case. `measure` takes a case's name, and those results."""
        yield (results := {"base": measure("base", {})})
        for name in self.cases:
            with self.carrying_on():
                results[name] = measure(name, results)
            yield results

    def until_quiet(self):
        gauges.until_quiet(self.sizes.patience)

    def traces(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def options(self, case=BASE):
        """As for training: with marks and a trace."""
        chosen = {"backend": case.backend, "size": case.size, "trace": self.scratch / "traces"}
        return {"marks": True, "max_steps": None, **chosen}

    def env(self, case=BASE, **options):
        return pixelide.Env(self.task(case), **self.options(case) | options)

    def usual(self, case=BASE):
        return Usual(self.task(case), case.size)

    def save(self, name, **frames):
        self.pictures.mkdir(parents=True, exist_ok=True)
        for which, frame in frames.items():
            Image.fromarray(np.asarray(frame)).save(self.pictures / f"{name}-{which}.png", compress_level=1)

    def play(self, player, script, name, *, watch=False, turn=None, pause=0):
        """With `watch`, each frame is compared with the screen 1.5 s later. Steps are `pause` apart."""
        results = []
        for number, step in enumerate(script):
            with turn or nullcontext():
                played = player.play(step)
            results.append(played)
            frames = {}
            if watch and played.action:
                time.sleep(max(0, player.returned + STALE_AFTER - time.perf_counter()))
                played.looked_after = time.perf_counter() - player.returned
                frames["later"] = player.screen()
                played.stale = played.settled and player.differs(frames["later"])
            flaws = ["stale" * played.stale, "unsettled" * (not played.settled), played.wrong]
            if any(flaws):
                if not isinstance(player, Usual):
                    what = step.control or step.action
                    say(f"{name}, step {number}, {step.kind}, {what}: {', '.join(filter(None, flaws))}")
                if self.keep:
                    self.save(f"{name}-{number}", returned=player.frame, **frames)
            if played.action:
                time.sleep(max(0, player.returned + pause - time.perf_counter()))
        return results
