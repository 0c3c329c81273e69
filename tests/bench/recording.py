"""What recording costs: python -m tests.bench.recording [--keys 60] [--minutes 0.4]

Key-to-screen time is taken in turns on two IDEs, one recorded and one not. Then a scripted person works for
`--minutes`, and the trace's size and this process's memory are followed.
"""

import argparse
import asyncio
import random
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from pixelide import AsyncEnv
from tests.bench.speed.measures.floor import key_to_screen, press
from tests.bench.speed.projects import MODULES, WORDS
from tests.scripted_person import visiting
from tests.support import write_task

BLOCK = 20
# Seconds between keys: from a quick typist's to pauses in which the recorder looks at the screen.
GAPS = (0.06, 0.35)


async def time_keys(folder, keys):
    task = write_task(folder / "blank", {"a.txt": ""}, open=["a.txt"])
    async with AsyncEnv(task) as env, visiting(task, folder / "timing") as visitor:
        await env.reset()
        bare = env.episode.ide

        async def unrecorded():
            await press(bare)

        async def recorded():
            visitor.keys("1")

        times = {unrecorded: [], recorded: []}
        for block in range(keys // BLOCK + 1):
            for ide, way in ((bare, unrecorded), (visitor.ide, recorded)):
                gaps = random.Random(block)
                for _ in range(BLOCK):
                    times[way].append(await key_to_screen(ide, way))
                    await asyncio.sleep(gaps.uniform(*GAPS))
                if way is recorded:
                    visitor.keys("ctrl+a", "Backspace")
                    await visitor.until(lambda view: not view.editor.dirty)
                    await visitor.take.pause()
                else:
                    await env.step(["xdotool key ctrl+a", "xdotool key BackSpace"])
                    visitor.take.resume()
    # The first block warms both up.
    without, with_recording = (np.array(each[BLOCK:]) * 1000 for each in times.values())
    print("|Key to screen, ms|Not recorded|Recorded|Added|\n|-|-|-|-|")
    for name, figure in (("Median", np.median), ("Mean", np.mean), ("p95", lambda t: np.percentile(t, 95))):
        low, high = figure(without), figure(with_recording)
        print(f"|{name}|{low:.1f}|{high:.1f}|{high / low - 1:+.0%}|")


async def work(visitor, rng):
    """Each yield is a gesture, after which a person looks at the screen."""
    here = (800, 400)
    while True:
        visitor.keys("ctrl+p")
        yield
        await visitor.type(f"{rng.choice(list(MODULES))}\n", 0.15)
        yield
        for _ in range(3):
            for _ in range(rng.randint(3, 12)):
                visitor.send("wheel", x=here[0], y=here[1], direction="down")
                await asyncio.sleep(0.05)
            yield
            start, here = here, (rng.randrange(700, 1000), rng.randrange(150, 700))
            await visitor.glide(start, here)
            visitor.click(here)
            yield
            await visitor.type("\n    {} = {}x\b + 1".format(*rng.sample(WORDS, 2)), 0.15)
            yield


async def follow_work(folder, minutes):
    task, rng = write_task(folder / "code", MODULES, open=list(MODULES)), random.Random(0)
    memory = []
    async with visiting(task, folder / "work") as visitor:
        began = time.monotonic()
        async for _ in work(visitor, rng):
            await asyncio.sleep(rng.uniform(0.3, 1.5))
            memory.append(psutil.Process().memory_info().rss / 1e6)
            if (elapsed := time.monotonic() - began) > minutes * 60:
                break
    steps = list(visitor.trace.steps())
    size = sum(path.stat().st_size for path in visitor.take.folder.rglob("*.*")) / 1e6
    print(f"\n{elapsed:.0f} s of work: {len(steps)} steps and {size:.1f} MB")
    print(f"For 10 minutes that is {size * 600 / elapsed:.0f} MB")
    print(f"Observations that lack an input: {sum(step.lag.inputs > 0 for step in steps)}")
    print(f"Observations not at rest: {sum(not step.before.settled for step in steps)}")
    quarters = ", ".join(f"{np.median(part):.0f}" for part in np.array_split(memory, 4))
    print(f"Memory by quarter, MB: {quarters}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=60, help="to time on each IDE; 0 leaves that out")
    parser.add_argument("--minutes", type=float, default=0.4, help="of work; 0 leaves that out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.keys:
            asyncio.run(time_keys(Path(folder), max(arguments.keys, BLOCK)))
        if arguments.minutes:
            asyncio.run(follow_work(Path(folder), arguments.minutes))


if __name__ == "__main__":
    main()
