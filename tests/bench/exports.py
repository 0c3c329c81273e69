"""Export and replay on large inputs: `python -m tests.bench.exports`.

One episode is played on the real IDE. The exported run is copies of it, which flatters some sizes.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import pixelide
from pixelide.experiments.replay import replay
from tests.support import act, bash, typed, write_task


def recorded(task, traces, turns, **options):
    began = time.monotonic()
    with pixelide.Env(task, trace=traces, max_steps=None, **options) as env:
        _, info = env.reset(seed=0)
        for turn in [*turns, act("finish")]:
            env.step(turn)
    return Path(info["trace"]), time.monotonic() - began


def time_replay(name, trace, played):
    began = time.monotonic()
    result = replay(trace)
    took = time.monotonic() - began
    assert not result.diverged, result.lines()
    print(f"replay {name}: {result.steps} steps in {took:.1f} s, {took / played:.2f} times the episode's own")


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def time_export(run, out, format, *flags):
    began = time.monotonic()
    command = [sys.executable, "-m", "pixelide", "export", run, "--format", format, "--out", out, *flags]
    peak = cpu = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak, cpu = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
            time.sleep(0.05)
    result = json.loads((out / "export.json").read_text())
    print(
        f"export {format} {' '.join(flags)}: {result['episodes']} episodes, {result['records']} records, "
        f"{time.monotonic() - began:.1f} s ({cpu:.1f} of CPU), "
        f"peak {peak / 1e6:.0f} MB, {megabytes(out) / megabytes(run):.2f} times the traces' size"
    )
    shutil.rmtree(out)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=200, help="Of 20 steps. A quarter is timed too.")
    parser.add_argument("--text-steps", type=int, default=1000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        task = write_task(folder / "task", {"a.txt": ""}, open=["a.txt"])
        turns = [
            bash(f"echo {number} >> a.txt; date; tail -3 a.txt") for number in range(given.text_steps - 1)
        ]
        time_replay("in text mode", *recorded(task, folder / "text", turns, mode="text"))
        turns = [typed(f"line {n}\n") if n % 3 else act("click", x=600, y=700 - 9 * n) for n in range(19)]
        trace, played = recorded(task, folder / "ide", turns, marks=True)
        time_replay("on the IDE", trace, played)

        def run_of(episodes):
            run = folder / f"run-{episodes}"
            for number in range(0 if run.exists() else episodes):
                shutil.copytree(trace, run / str(number), copy_function=os.link)
            return run

        for episodes in (given.episodes // 4, given.episodes):
            time_export(run_of(episodes), folder / "out", "atif")
            time_export(run_of(episodes), folder / "out", "trl", "--no-marks", "--dialect", "pyautogui")
            time_export(run_of(episodes), folder / "out", "grounding")
        time_export(run_of(5), folder / "out", "trl")
        time_export(run_of(5), folder / "out", "gif")


if __name__ == "__main__":
    main()
