"""Settled steps with marks and a trace, one straight after another.

The base case is the Python API on the `local` backend at 1280x800, in a small git repository with Python,
TypeScript, JSON, HTML and Markdown. Each other case changes one thing.
"""

from contextlib import ExitStack
from functools import partial

import pixelide
from tests.bench.speed import clients, tables
from tests.bench.speed.bench import BASE, CASES
from tests.bench.speed.playing import Player, for_usual, located, wrong_files
from tests.bench.speed.tables import duration, percentile, spread, table, times
from tests.serving import serve_command


def _ours(bench, name, case, script):
    with ExitStack() as stack:
        if case.client == "remote":
            url, _ = stack.enter_context(serve_command())
            env = pixelide.connect(url, bench.task(case), **bench.options(case))
        else:
            env = bench.env(case)
        player = Player(stack.enter_context(env))
        played = bench.play(player, script, f"step-{name}")
        if bench.keep:
            bench.save(f"step-{name}", last=player.frame)
        return played


def _usual(bench, name, case, script):
    with bench.usual(case) as usual:
        bench.until_quiet()  # Or its start would slow its first steps.
        played = bench.play(usual, script, f"step-{name}-usual")
        if bench.keep:
            bench.save(f"step-{name}-usual", last=usual.frame)
        return {"usual": played, "usual_wrong_files": wrong_files(usual, script[-1])}


def _case(bench, name, results):
    case = CASES[name]
    script = bench.script(bench.sizes.steps, case=case)
    bench.until_quiet()
    if case.client in clients.CLIENTS:
        script = located(script, results["base"]["ours"])
        played = list(clients.play_through(case.client, bench.task(case), bench.traces(), script))
    else:
        played = _ours(bench, name, case, script)
    if case.usual != name:
        return {"ours": played}
    script = for_usual(located(script, played))[: None if case is BASE else bench.sizes.usual_steps]
    return {"ours": played, **_usual(bench, name, case, script)}


def measure(bench):
    return bench.each_case(partial(_case, bench))


def rows(results):
    ours, usual = results["base"]["ours"], results["base"]["usual"]
    return [
        tables.against_usual(
            f"Settled step with marks, {name}",
            percentile(ours, share),
            percentile(usual, share),
            wanted,
            duration,
            wrong=tables.count(ours, "wrong"),
        )
        for name, share, wanted in (("median", 50, 10), ("p95", 95, 2))
    ]


def _compared(title, ours, usual):
    ratios = [times(percentile(usual, share) / percentile(ours, share)) for share in (50, 95)]
    return [title, len(ours), *spread(ours), *spread(usual), *ratios, *tables.flaws(ours)]


def details(results):
    header = ["Steps", "Median", "p95", "Usual: median", "p95", "Faster by: median", "p95", *tables.FLAWS]
    cases = [
        _compared(CASES[name].title, each["ours"], results[CASES[name].usual]["usual"])
        for name, each in results.items()
    ]
    ours, usual = results["base"]["ours"], results["base"]["usual"]
    kinds = [
        _compared(kind, *([step for step in steps if step["kind"] == kind] for steps in (ours, usual)))
        for kind in sorted({step["kind"] for step in usual})
    ]
    checks = [
        f"{CASES[name].title}: {len(each['usual'])} steps, {', '.join(each['usual_wrong_files']) or 'none'}"
        for name, each in results.items()
        if "usual" in each
    ]
    return [
        table(["Case", *header], cases),
        table(["Kind, in the base case", *header], kinds),
        "The usual stack leaves out the steps that need the Python language server or the live preview. "
        f"Files that it left wrong: {'; '.join(checks)}.",
    ]
