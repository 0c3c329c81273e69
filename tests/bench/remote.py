"""A server's environment beside a local one, over the loopback address: python -m tests.bench.remote

The two take turns at each reset and step of one script, and both write a trace.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import pixelide
from tests.bench.script import FILES, mixed_script
from tests.serving import serve_command
from tests.support import bash, write_task


def seconds(call, *arguments):
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def steps_for(mode, count):
    """Without the script's clicks on marks, so that no marks are needed."""
    if mode == "text":
        return [bash(f"echo {number} >> notes; grep -c def *.py") for number in range(count)]
    return [step for _, step in mixed_script(count * 2, 0) if isinstance(step, str)][:count]


def row(name, pairs):
    local, remote = np.median(pairs, axis=0) * 1000
    added = np.median([later - earlier for earlier, later in pairs]) * 1000
    print(f"|{name}|{local:.0f}|{remote:.0f}|{remote / local:.2f}x|{added:+.0f}|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--resets", type=int, default=3)
    arguments = parser.parse_args()
    print("|Median|Local, ms|Served, ms|Ratio|Difference in a pair, ms|\n|-|-|-|-|-|")
    with tempfile.TemporaryDirectory() as folder, serve_command() as (url, _):
        task = write_task(Path(folder, "task"), FILES, open=list(FILES))
        for mode in ("pure", "text"):
            options = {"mode": mode, "max_steps": None, "trace": Path(folder, "traces")}
            with pixelide.Env(task, **options) as local, pixelide.connect(url, task, **options) as remote:
                both = (local, remote)
                row(f"Reset, {mode}", [[seconds(env.reset) for env in both] for _ in range(arguments.resets)])
                script = steps_for(mode, arguments.steps)
                row(f"Step, {mode}", [[seconds(env.step, step) for env in both] for step in script])


if __name__ == "__main__":
    main()
