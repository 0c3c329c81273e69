"""Resets from a warm pool, beside cold ones and a stock cold start: python -m tests.bench.resets

A warm reset counts as exact if its editor state and the editors' pixels equal the cold one's.
"""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path
from statistics import median

from pixelide import AsyncEnv, Pool
from tests.bench.checkpoints import same, write_repository
from tests.bench.script import FILES
from tests.bench.stock import cold_start


async def timed_reset(env):
    started = time.perf_counter()
    outcome = await env.reset()
    seconds = time.perf_counter() - started
    await env.close()
    return seconds, outcome


async def measure(folder, rounds):
    stock, cold, warm, exact = [], [], [], 0
    async with Pool(0) as pool, AsyncEnv(folder, pool=pool) as env:
        for _ in range(rounds):
            stock.append(await cold_start(env.task))
            seconds, first = await timed_reset(env)
            cold.append(seconds)
            pool.size = 1
            await pool.awarm(env.task)
            pool.size = 0  # So that no other machine starts meanwhile.
            seconds, second = await timed_reset(env)
            warm.append(seconds)
            exact += same(first, second)
    return median(stock), median(cold), median(warm), exact


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[len(FILES), 20_000])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("|Files|Stock start, s|Cold reset, s|Warm reset, s|Faster than cold|Than stock|Exact|")
    print("|-" * 7 + "|")
    for count in arguments.files:
        with tempfile.TemporaryDirectory() as folder:
            task = write_repository(Path(folder), count)
            stock, cold, warm, exact = asyncio.run(measure(task, arguments.rounds))
        ratios = f"{cold / warm:.1f}x|{stock / warm:.1f}x"
        print(
            f"|{count:,}|{stock:.2f}|{cold:.2f}|{warm:.2f}|{ratios}|{exact} of {arguments.rounds}|",
            flush=True,
        )


if __name__ == "__main__":
    main()
