"""Many episodes in a row, of one task on one Env with a pool of two.

The first are resets alone, back to back, and their mean is set beside starting and stopping the usual stack.
The rest take a step and are graded. Memory is read at intervals, once the pool is full.
"""

import time
from statistics import mean

import numpy as np
import psutil

import pixelide
from tests.bench.speed import gauges
from tests.bench.speed.projects import PROJECT, TABS
from tests.bench.speed.tables import Row, against_usual, duration, table, verdict
from tests.bench.speed.usual import cold_start
from tests.support import Driver, act, descendants, typed

_POOL = 2
_READINGS = 4
_FLAT = 0.05


def _episode(env):
    """Whether it went wrong."""
    vscode, note = Driver(env), "# A note\n"
    is_right = vscode.info["settled"] and vscode.do(typed(note))["text"] == note + PROJECT[TABS[0]]
    vscode.do(act("finish"))
    return not (is_right and vscode.terminated)


def measure(bench):
    sizes = bench.sizes
    bench.until_quiet()
    usual = [sum(cold_start(bench.task())) for _ in range(sizes.rounds)]
    results = {"usual": usual, "resets": [], "readings": []}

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

    with pixelide.Pool(_POOL) as pool, bench.env(pool=pool) as env:
        # Two, so that the pool is in the state that it will keep: it guesses a task that it has had twice.
        results["wrong"] = _episode(env) + _episode(env)
        # These use up the pool's head start.
        for _ in range(_POOL):
            env.reset(seed=0)
        for _ in range(sizes.resets):
            started = time.perf_counter()
            results["wrong"] += not env.reset(seed=0)[1]["settled"]
            results["resets"].append(time.perf_counter() - started)
        done = 2 + _POOL + sizes.resets
        for stop in np.unique(np.linspace(done + 1, max(sizes.episodes, done + 2), _READINGS, dtype=int)):
            results["wrong"] += sum(_episode(env) for _ in range(stop - done))
            read(done := int(stop))
            yield results


def rows(results):
    first, last = results["readings"][0], results["readings"][-1]
    growth = last["pss"] / first["pss"] - 1
    return [
        against_usual("Resets back to back", mean(results["resets"]), mean(results["usual"]), 2.5, duration),
        Row(
            f"Memory from episode {first['episodes']} to {last['episodes']}",
            f"{first['pss']:.0f} to {last['pss']:.0f} MB ({growth:+.1%}); {results['wrong']} wrong",
            "",
            f"flat over 200, taken as within {_FLAT:.0%}",
            verdict(growth <= _FLAT, full_size=last["episodes"] >= 200),
        ),
    ]


def details(results):
    header = ["Episodes", "PSS, MB", "The machine's, MB", "The bridge's PSS, MB", "Processes", "Open files"]
    names = ("episodes", "pss", "machine", "bridge", "processes", "descriptors")
    return [table(header, [[f"{each[name]:.0f}" for name in names] for each in results["readings"]])]
