"""CPU-seconds for an episode of 20 steps that solves a one-file task, with its start, grading and end.

They are the whole machine's, until it is quiet again. So they count ended processes, the bridge, the kernel
and work that was put off. Ours pauses 0.5 s after each step too, so such work has the same time to begin.
Both take their first step once the machine is quiet, since the usual stack would lose keys before.
"""

from dataclasses import replace
from statistics import median

from tests.bench.speed import gauges, tables
from tests.bench.speed.bench import ONE_FILE
from tests.bench.speed.playing import Player, for_usual, located
from tests.bench.speed.tables import against_usual, table
from tests.bench.speed.usual import WAIT, installed
from tests.support import act

_TITLES = {"local": "pixelide", "docker": "pixelide on Docker", "usual": "Usual stack"}


def _costed(episode, bench, *arguments):
    bench.until_quiet()
    before = gauges.machine_cpu_seconds()
    result = episode(bench, *arguments)
    bench.until_quiet()
    return {**result, "total": gauges.machine_cpu_seconds() - before, "start": result["start"] - before}


def _ours(bench, script, backend):
    with bench.env(replace(ONE_FILE, backend=backend)) as env:
        player = Player(env)
        bench.until_quiet()
        start = gauges.machine_cpu_seconds()
        played = bench.play(player, script, f"cpu-{backend}", pause=WAIT)
        player.attempt(act("finish"))
        return {"start": start, "steps": played, "score": player.reward}


def _usual(bench, script):
    with bench.usual(ONE_FILE) as usual:
        bench.until_quiet()
        start = gauges.machine_cpu_seconds()
        return {"start": start, "steps": bench.play(usual, script, "cpu-usual"), "score": usual.grade()}


def measure(bench):
    script, rounds = bench.script(20, case=ONE_FILE), range(bench.sizes.rounds)
    bench.task(ONE_FILE)  # Writing it and installing are no part of an episode.
    installed()
    results = {"local": [_costed(_ours, bench, script, "local") for _ in rounds]}
    replayed = for_usual(located(script, results["local"][0]["steps"]))
    results["usual"] = [_costed(_usual, bench, replayed) for _ in rounds]
    yield results
    if "docker" in bench.cases:
        results["docker"] = [_costed(_ours, bench, script, "docker") for _ in range(bench.sizes.case_rounds)]
        yield results


def _median(episodes, name="total"):
    return median(each[name] for each in episodes)


def rows(results):
    wrong = sum((each["score"] != 1) + tables.count(each["steps"], "wrong") for each in results["local"])
    ours, usual = _median(results["local"]), _median(results["usual"])
    return [against_usual("CPU for a 20-step episode", ours, usual, 2, "{:.1f} s".format, wrong=wrong)]


def details(results):
    cells = []
    for name, episodes in results.items():
        steps = [step for each in episodes for step in each["steps"]]
        totals = ", ".join(f"{each['total']:.1f}" for each in episodes)
        solved = f"{sum(each['score'] for each in episodes):g} of {len(episodes)}"
        flaws = ["", ""] if name == "usual" else tables.flaws(steps)[:2]
        cells.append([_TITLES[name], totals, f"{_median(episodes, 'start'):.1f}", solved, *flaws])
    return [table(["", "Each episode, s", "Before the first step, s", "Solved", *tables.FLAWS[:2]], cells)]
