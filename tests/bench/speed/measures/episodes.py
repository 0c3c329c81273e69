"""Many episodes in a row, with a pool of two.

The first are resets of one task, back to back, and their mean is set beside starting and stopping the usual
stack. The rest, of the one-file task, take a step and are graded.
Memory is read at intervals, once the pool is full.
"""

import time
from statistics import mean

import numpy as np
import psutil

import pixelide
from tests.bench.speed import gauges
from tests.bench.speed.bench import ONE_FILE
from tests.bench.speed.tables import Row, against_usual, duration, table, verdict
from tests.bench.speed.usual import cold_start
from tests.support import BROKEN, Driver, act, descendants, typed

_POOL = 2
# A pool is in its steady state once it has had a task this often.
_UNTIMED = 3
_READINGS = 4
_FLAT = 0.05


def _reset(env):
    started = time.perf_counter()
    _, info = env.reset(seed=0)
    return time.perf_counter() - started, info["settled"]


def _episode(env):
    """Whether it went wrong."""
    vscode, note = Driver(env), "# A note\n"
    is_right = vscode.info["settled"] and vscode.do(typed(note))["text"] == note + BROKEN
    vscode.do(act("finish"))
    return not (is_right and vscode.terminated)


def measure(bench):
    sizes = bench.sizes
    bench.until_quiet()
    usual = [sum(cold_start(bench.task())) for _ in range(sizes.rounds)]
    results = {"usual": usual, "readings": []}

    def read(episodes):
        pool.warm(bench.task(), **bench.options())
        bench.until_quiet()
        own = psutil.Process()
        held = {
            "bridge": gauges.pss(own) / 1e6,
            "processes": len(descendants()),
            "descriptors": own.num_fds(),
        }
        results["readings"].append({"episodes": episodes, **gauges.memory(), **held})

    with pixelide.Pool(_POOL) as pool:
        with bench.env(pool=pool) as env:
            resets = [_reset(env) for _ in range(_UNTIMED + sizes.resets)]
        results["resets"] = [seconds for seconds, _ in resets[_UNTIMED:]]
        results["wrong"], done = sum(not settled for _, settled in resets), len(resets)
        first = done + _UNTIMED
        with bench.env(ONE_FILE, pool=pool) as env:
            for stop in np.unique(np.linspace(first, max(sizes.episodes, first + 1), _READINGS, dtype=int)):
                results["wrong"] += sum(_episode(env) for _ in range(stop - done))
                read(done := int(stop))
                yield results


def rows(results):
    first, last = results["readings"][0], results["readings"][-1]
    growth = last["pss"] / first["pss"] - 1
    return [
        against_usual(
            "Resets back to back",
            mean(results["resets"]),
            mean(results["usual"]),
            2.5,
            duration,
            wrong=results["wrong"],
        ),
        Row(
            f"Memory from episode {first['episodes']} to {last['episodes']}",
            f"{first['pss']:.0f} to {last['pss']:.0f} MB ({growth:+.1%}); {results['wrong']} wrong",
            "",
            f"flat over 200, taken as within {_FLAT:.0%}",
            verdict(growth <= _FLAT and not results["wrong"], full_size=last["episodes"] >= 200),
        ),
    ]


def details(results):
    header = ["Episodes", "PSS, MB", "The machine's, MB", "The bridge's PSS, MB", "Processes", "Open files"]
    names = ("episodes", "pss", "machine", "bridge", "processes", "descriptors")
    return [table(header, [[f"{each[name]:.0f}" for name in names] for each in results["readings"]])]
