"""Checkpoints beside GUI steps, and restores beside a stock cold start: python -m tests.bench.checkpoints

In each round the agent takes four GUI steps, and a checkpoint. It then takes four more and changes files
with bash, and goes back. A restore counts as exact if the editor's state and pixels are as they were.
"""

import argparse
import asyncio
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np

from pixelide import AsyncEnv
from pixelide.env.pool import Pool
from tests.bench.speed.projects import MODULES, write_repository
from tests.bench.speed.usual import cold_start
from tests.support import bash, key, typed

# All between the side bar, the title and the status bar, which tells the age of a commit.
EDITORS = np.s_[35:778, 348:]
GUI_STEPS = [key("Page_Down"), typed("# a note\n"), key("shift+Down"), key("ctrl+Page_Down")]
CHANGES = bash("rm utils.py; seq 1000 >numbers.txt; echo 'later = 1' >>store.py")
SEARCH = [key("ctrl+shift+f"), typed("later")]


def same(one, other):
    # Which saved files have been read, and the order of reports, are no state that an agent sees.
    states = [each.info.editor.model_dump(exclude={"buffers", "diagnostics"}) for each in (one, other)]
    return states[0] == states[1] and np.array_equal(
        one.obs.screenshot[EDITORS], other.obs.screenshot[EDITORS]
    )


async def measure(folder, rounds):
    times, exact = defaultdict(list), defaultdict(int)

    async def timed(name, work):
        started = time.perf_counter()
        result = await work
        times[name].append(time.perf_counter() - started)
        return result

    async with Pool(0) as pool, AsyncEnv(folder, mode="file-bash", max_steps=None, pool=pool) as env:
        await env.reset()
        await timed("first checkpoint", env.checkpoint())
        for _ in range(rounds):
            for step in GUI_STEPS:
                before = await timed("GUI step", env.step(step))
            point = await timed("checkpoint", env.checkpoint())
            await env.step([*GUI_STEPS, CHANGES])
            exact["restore"] += same(before, await timed("restore", env.restore(point)))
        await env.step([*SEARCH, CHANGES])
        name = "restore with a reload"
        exact[name] += same(before, await timed(name, env.restore(point)))
        pool.size = 1
        await pool.awarm(env.task, mode="file-bash")
        pool.size = 0  # So that no other machine starts meanwhile.
        async with await timed(name := "fork from a warm pool", env.fork(point)) as twin:
            exact[name] += same(before, twin.latest)
    return times, exact


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[len(MODULES), 20_000])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--starts", type=int, default=1, help="how many stock cold starts to time")
    arguments = parser.parse_args()
    print("|Files|What|Runs|Median, ms|In GUI steps|Faster than a stock cold start|Exact|\n" + "|-" * 7 + "|")
    for count in arguments.files:
        with tempfile.TemporaryDirectory() as folder:
            task = write_repository(Path(folder), MODULES, list(MODULES)[:3], count)
            starts = [cold_start(task)[0] for _ in range(arguments.starts)]
            times, exact = asyncio.run(measure(task, arguments.rounds))
        times = {"stock cold start": starts, **times}
        step, stock = median(times["GUI step"]), median(times["stock cold start"])
        for name, each in times.items():
            seconds = median(each)
            against = [f"{stock / seconds:.1f}x", exact[name]] if name in exact else ["", ""]
            cells = [
                f"{count:,}",
                name,
                len(each),
                f"{seconds * 1000:.0f}",
                f"{seconds / step:.2f}",
                *against,
            ]
            print("|" + "|".join(map(str, cells)) + "|", flush=True)


if __name__ == "__main__":
    main()
