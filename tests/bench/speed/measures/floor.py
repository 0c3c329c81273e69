"""The floor: from a key's press to the first changed pixel, beside a settled step of the same key."""

import asyncio
import time
from functools import partial
from statistics import median

from tests.bench.speed.bench import ONE_FILE
from tests.bench.speed.tables import Row, duration, table
from tests.support import Driver, typed

# The first line of the editor, without the tab, whose dot comes and goes with each save.
_TEXT_AREA = (380, 90, 1100, 112)
_GAP = 0.2


async def press(ide):
    await ide.keyboard.type("1")
    ide.display.flush()


async def key_to_screen(ide, press):
    def text():
        return bytes(ide.display._capture.grab(_TEXT_AREA).raw)

    before, began = text(), time.perf_counter()
    await press()
    while text() == before:
        assert time.perf_counter() - began < 10, "The key did not show."
        await asyncio.sleep(0.001)
    return time.perf_counter() - began


def measure(bench):
    results = {"floor": [], "step": []}
    with bench.env(ONE_FILE) as env:
        vscode = Driver(env)
        ide = vscode.episode.ide
        vscode.do(typed("# "))
        bench.until_quiet()
        for _ in range(bench.sizes.keys):
            results["floor"].append(vscode.run(key_to_screen(ide, partial(press, ide))))
            vscode.do({"type": "key", "keys": "BackSpace"})
            time.sleep(_GAP)
            started = time.perf_counter()
            vscode.do(typed("1"))
            results["step"].append(time.perf_counter() - started)
            time.sleep(_GAP)
    yield results


def rows(results):
    return [Row("The floor: key to first changed pixel", duration(median(results["floor"])), "", "", None)]


def details(results):
    titles = {"floor": "To the first changed pixel", "step": "To a settled step's return"}
    cells = [
        [titles[name], len(each), *(duration(figure(each)) for figure in (min, median, max))]
        for name, each in results.items()
    ]
    return [table(["A character in a Python comment", "Keys", "Least", "Median", "Most"], cells)]
