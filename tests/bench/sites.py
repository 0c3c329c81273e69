"""What a local site's limits cost, with control groups and with the watcher.

python -m tests.bench.sites
"""

import asyncio
import time
from collections import defaultdict
from contextlib import contextmanager
from statistics import median
from unittest.mock import patch

from pixelide.sandbox import cgroups
from pixelide.sandbox.base import SiteSpec
from pixelide.sandbox.local import LocalBackend

ROUNDS = 20
# About as many as an IDE has.
IDLE_PROGRAMS = 8


@contextmanager
def timed(times):
    started = time.perf_counter()
    yield
    times.append(time.perf_counter() - started)


async def measure(times):
    with timed(times["start"]):
        site = await LocalBackend().start(SiteSpec(helpers=True))
    for _ in range(IDLE_PROGRAMS):
        await site.workspace.spawn(["cat"])
    for _ in range(5):
        with timed(times["run `true`"]):
            await (await site.workspace.spawn(["true"])).wait()
        with timed(times["limit_reached"]):
            await site.limit_reached()
    with timed(times["close"]):
        await site.close()


async def main():
    ways = {"control groups": cgroups.parents, "watcher": dict} if cgroups.parents() else {"watcher": dict}
    times = {way: defaultdict(list) for way in ways}
    for _ in range(ROUNDS):
        for way, parents in ways.items():
            with patch.object(cgroups, "parents", parents):
                await measure(times[way])
    for way, kinds in times.items():
        print(f"{way}:", ", ".join(f"{kind} {median(each) * 1000:.2f} ms" for kind, each in kinds.items()))


if __name__ == "__main__":
    asyncio.run(main())
