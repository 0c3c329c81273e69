"""Settled steps beside the usual stack: python -m tests.bench.steps

Both play one script on one Env, each after a reset. The usual stack needs xdotool and scrot.
"""

import argparse
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

import pixelide
from tests.bench.script import FILES, KINDS, mixed_script
from tests.support import Driver, write_task

STALE_AFTER = 1.5


@dataclass
class Measured:
    kind: str
    command: str
    seconds: float
    settled: bool
    changed: bool
    stale: bool
    usual_seconds: float = 0


def as_xdotool(vscode, step):
    if isinstance(step, str):
        return step
    role, name = step
    # With no name, the tab of a file that is not in front.
    names = [name] if name else [other for other in FILES if other != vscode.editor["path"]]
    return "xdotool mousemove {} {} click 1".format(*vscode.marks(role, names[0])[0]["point"])


def play_ours(vscode, script, keep):
    for number, (kind, step) in enumerate(script):
        command, before = as_xdotool(vscode, step), vscode.obs["screenshot"]
        started = time.perf_counter()
        vscode.do(command)
        seconds = time.perf_counter() - started
        time.sleep(STALE_AFTER)
        frame, later, settled = vscode.obs["screenshot"], vscode.screen(), vscode.info["settled"]
        stale, changed = settled and not np.array_equal(frame, later), not np.array_equal(frame, before)
        if stale or not settled or not changed:
            print(
                f"step {number}, {command!r}: {stale=}, {changed=}, {vscode.info['waiting_for']}",
                file=sys.stderr,
            )
            if keep:
                Image.fromarray(np.vstack([frame, later])).save(keep / f"{number}.png")
        yield Measured(kind, command, seconds, settled, changed, stale)


async def play_usual(vscode, results):
    """From a shell that is already inside the desk, so that entering the sandbox is not charged to it."""
    shell = await vscode.episode.ide.desk.spawn(["bash"], env={"DISPLAY": ":0"})
    for result in results:
        started = time.perf_counter()
        shell.stdin.write(f"{result.command} && sleep 0.5 && scrot -o /tmp/shot.png; echo $?\n".encode())
        assert await shell.stdout.readline() == b"0\n", shell.stderr
        result.usual_seconds = time.perf_counter() - started


def row(name, results):
    ours, usual = (
        np.array([getattr(r, field) for r in results]) * 1000 for field in ("seconds", "usual_seconds")
    )
    flaws = [
        sum(r.stale for r in results),
        sum(not r.settled for r in results),
        sum(not r.changed for r in results),
    ]
    times = [f"{np.median(ours):.0f}", f"{np.percentile(ours, 95):.0f}", f"{np.median(usual):.0f}"]
    cells = [name, len(results), *times, f"{np.median(usual) / np.median(ours):.1f}x", *flaws]
    return "|" + "|".join(map(str, cells)) + "|"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for pictures of the steps that went wrong")
    arguments = parser.parse_args()
    if not (shutil.which("xdotool") and shutil.which("scrot")):
        sys.exit("The usual stack is missing. Run `sudo apt-get install xdotool scrot`.")
    with tempfile.TemporaryDirectory() as folder:
        task = write_task(Path(folder, "task"), FILES, open=list(FILES))
        with pixelide.Env(task, marks=True, max_steps=None, trace=Path(folder, "traces")) as env:
            results = list(
                play_ours(Driver(env), mixed_script(arguments.steps, arguments.seed), arguments.keep)
            )
            vscode = Driver(env)
            vscode.run(play_usual(vscode, results))
    print(
        "|Kind|Steps|Median, ms|p95, ms|Usual stack, ms|Faster by|Stale|Unsettled|No change|\n"
        + "|-" * 9
        + "|"
    )
    for kind in KINDS:
        if chosen := [result for result in results if result.kind == kind]:
            print(row(kind, chosen))
    print(row("**all**", results))


if __name__ == "__main__":
    main()
