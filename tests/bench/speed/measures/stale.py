"""Stale frames: reported as settled, yet differing in any pixel from the screen 1.5 s later.

Several environments take turns. One steps while the others sit out their 1.5 s. The usual stack is
forgiven a blinking caret.
"""

import threading
from contextlib import ExitStack, nullcontext

from tests.bench.speed import tables
from tests.bench.speed.bench import at_once
from tests.bench.speed.gauges import CORES, busy_cores
from tests.bench.speed.playing import Player, for_usual, located, wrong_files
from tests.bench.speed.tables import Row, count, spread, table, unsettled, verdict

_LOADS = {"idle": nullcontext, "busy": busy_cores}


def _take_turns(bench, name, players, scripts, load):
    turn = threading.Lock()

    def play(number):
        return bench.play(players[number], scripts[number], f"stale-{name}-{number}", watch=True, turn=turn)

    bench.until_quiet()
    with _LOADS[load]():
        plays = at_once(play, range(len(players)))
    wrong = at_once(lambda number: wrong_files(players[number], scripts[number][-1]), range(len(players)))
    return {"plays": plays, "wrong_files": [name for each in wrong for name in each]}


def measure(bench):
    results, sizes = {}, bench.sizes
    for number, load in enumerate(_LOADS):
        seeds = range(number * sizes.stale_envs, (number + 1) * sizes.stale_envs)
        scripts = [bench.script(sizes.stale_steps // sizes.stale_envs, seed) for seed in seeds]
        with ExitStack() as stack:
            players = at_once(Player, [stack.enter_context(bench.env()) for _ in scripts], CORES)
            results[load] = {"ours": _take_turns(bench, load, players, scripts, load)}
        yield results
        if load == "idle" and sizes.usual_stale_steps:
            pairs = list(zip(scripts, results[load]["ours"]["plays"], strict=True))[: sizes.usual_stacks]
            scripts = [for_usual(located(*pair))[: sizes.usual_stale_steps // len(pairs)] for pair in pairs]
            with ExitStack() as stack:
                players = [stack.enter_context(bench.usual()) for _ in scripts]
                results[load]["usual"] = _take_turns(bench, f"{load}-usual", players, scripts, load)
            yield results


def _steps(run):
    return [step for play in run["plays"] for step in play]


def _stale(steps):
    return f"{count(steps, 'stale')} of {len(steps):,} ({count(steps, 'stale') / len(steps):.1%})"


def rows(results):
    for load, runs in results.items():
        steps, files = _steps(runs["ours"]), len(runs["ours"]["wrong_files"])
        met = count(steps, "stale") <= 0.002 * len(steps) and tables.sound(steps) and not files
        yield Row(
            f"Stale frames, {'idle' if load == 'idle' else 'all cores busy'}",
            f"{_stale(steps)}; {unsettled(steps)} unsettled, {count(steps, 'wrong') + files} wrong",
            _stale(_steps(runs["usual"])) if "usual" in runs else "",
            "0.2% of 1,000; 2% unsettled",
            verdict(met, full_size=len(steps) >= 1000),
        )


def details(results):
    cells = []
    for load, runs in results.items():
        for stack, run in runs.items():
            steps, is_ours = _steps(run), stack == "ours"
            flaws = tables.flaws(steps) if is_ours else [""] * len(tables.FLAWS)
            latest = max(step["looked_after"] or 0 for step in steps)
            title = f"{'pixelide' if is_ours else 'Usual stack'}, {load}"
            cells.append(
                [title, _stale(steps), *flaws, len(run["wrong_files"]), *spread(steps), f"{latest:.2f} s"]
            )
    return [table(["", "Stale", *tables.FLAWS, "Wrong files", "Median step", "p95", "Latest look"], cells)]
