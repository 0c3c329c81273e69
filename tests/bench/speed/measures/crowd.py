"""Many environments at once: memory and idle CPU with a few, then all of them thinking for 5 s a step.

Each has Python files open, and ours has shown a hover, so its language server is at work. The figures count
the bridge. Memory is the growth from one environment to all of those few, for each that was added.
"""

import time
from contextlib import ExitStack

from tests.bench.speed import gauges, tables
from tests.bench.speed.bench import at_once
from tests.bench.speed.playing import Player, wrong_files
from tests.bench.speed.projects import PROJECT, TABS
from tests.bench.speed.scripts.author import Author
from tests.bench.speed.tables import Row, count, spread, table, unsettled, verdict
from tests.support import act

_THINKING = 5
# What an IDE goes on starting after its first frame.
_AFTERMATH = 5


def _weigh(bench, start, most):
    """`start` starts some environments."""
    memory = []
    for more in (1, most - 1):
        start(more)
        time.sleep(_AFTERMATH)
        bench.until_quiet()
        memory.append(gauges.memory())
    before = gauges.summed(gauges.cpu_seconds)
    load = gauges.machine_load(bench.sizes.idle_seconds)
    idle = (gauges.summed(gauges.cpu_seconds) - before) / bench.sizes.idle_seconds
    added = {name: (memory[1][name] - memory[0][name]) / (most - 1) for name in memory[0]}
    return {"envs": most, "added": added, "all": memory[1]["pss"], "idle": idle / most, "load": load / most}


def _hovered(env):
    player = Player(env)
    player.do(act("move", **Author(PROJECT, TABS, 0).point("loads", 2)))
    player.do(act("move", x=0, y=0))
    return player


def _think_and_step(bench, players):
    def play(number):
        script = bench.script(bench.sizes.crowd_steps, seed=number)
        time.sleep(_THINKING * number / len(players))
        played = bench.play(players[number], script, f"crowd-{number}", watch=True, pause=_THINKING)
        return played, wrong_files(players[number], script[-1])

    plays = at_once(play, range(len(players)))
    return {
        "envs": len(players),
        "steps": [step for played, _ in plays for step in played],
        "wrong_files": [name for _, names in plays for name in names],
        "memory": gauges.memory()["pss"],
    }


def measure(bench):
    sizes, players = bench.sizes, []

    def start_usual(more):
        for _ in range(more):
            stack.enter_context(bench.usual())

    def start_ours(more):
        players.extend(
            at_once(_hovered, [stack.enter_context(bench.env()) for _ in range(more)], gauges.CORES)
        )

    with ExitStack() as stack:
        results = {"usual": _weigh(bench, start_usual, sizes.usual_stacks)}
    with ExitStack() as stack:
        results["ours"] = _weigh(bench, start_ours, sizes.memory_envs)
        yield results
        start_ours(sizes.crowd - len(players))
        bench.until_quiet()
        results["crowd"] = _think_and_step(bench, players)
        yield results


def rows(results):
    ours, usual = results["ours"], results["usual"]
    memory, idle = [each["added"]["pss"] for each in (ours, usual)], [each["idle"] for each in (ours, usual)]
    yield Row(
        f"Memory for each added environment, of {ours['envs']}",
        *map("{:.0f} MB".format, memory),
        "500 MB, of 8",
        verdict(memory[0] <= 500, full_size=ours["envs"] >= 8),
        memory[1] / memory[0],
    )
    yield Row("Idle CPU for each environment", *map("{:.2%}".format, idle), "1% of a core", idle[0] <= 0.01)
    if crowd := results.get("crowd"):
        steps = crowd["steps"]
        wrong, stale = count(steps, "wrong") + len(crowd["wrong_files"]), count(steps, "stale")
        yield Row(
            "Environments at once, thinking 5 s a step",
            f"{crowd['envs']}: {wrong} wrong, {stale} stale, {unsettled(steps)} unsettled of {len(steps)}",
            "not run",
            "24, none wrong or stale",
            verdict(not wrong and not stale and tables.sound(steps), full_size=crowd["envs"] >= 24),
        )


def details(results):
    header = [
        "",
        "Running",
        "PSS of all, MB",
        "Each added, MB",
        "By the machine's memory",
        "Idle CPU of each",
    ]
    cells = [
        [
            title,
            each["envs"],
            *map("{:.0f}".format, (each["all"], each["added"]["pss"], each["added"]["machine"])),
            *map("{:.2%}".format, (each["idle"], each["load"])),
        ]
        for title, each in (("pixelide", results["ours"]), ("Usual stack", results["usual"]))
    ]
    yield table([*header, "By the machine's CPU"], cells)
    if crowd := results.get("crowd"):
        steps = crowd["steps"]
        flaws = [count(steps, "stale"), *tables.flaws(steps), len(crowd["wrong_files"])]
        header = [
            "At once",
            "Steps",
            "Median",
            "p95",
            "Stale",
            *tables.FLAWS,
            "Wrong files",
            "PSS of each after, MB",
        ]
        each = f"{crowd['memory'] / crowd['envs']:.0f}"
        yield table(header, [[crowd["envs"], len(steps), *spread(steps), *flaws, each]])
