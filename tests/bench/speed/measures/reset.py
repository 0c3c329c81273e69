"""Resets, beside the usual stack's cold start.

Ours last until the IDE has settled. The usual stack's ends when the file tree and one file show. A pool
has either been told which task comes next, or only of another of the same kind. In the second case, and with
no pool, the time includes making the Env and reading the task.
"""

import time
from contextlib import ExitStack
from statistics import median

import numpy as np

import pixelide
from tests.bench.speed import clients, gauges
from tests.bench.speed.bench import BASE, CASES, ONE_FILE
from tests.bench.speed.playing import Player
from tests.bench.speed.tables import against_usual, duration, table, times
from tests.bench.speed.usual import cold_start
from tests.serving import serve_command
from tests.support import typed

_WARM = {"expected": "the task expected", "unexpected": "the task not expected"}


def _timed(bench, make_env, frames):
    """Also a first step, which pays for any work that the reset put off."""
    bench.until_quiet()
    started = time.perf_counter()
    player = Player(make_env())
    np.asarray(player.obs["marked"])
    seconds, frame, settled = time.perf_counter() - started, player.frame, player.info["settled"]
    frames.append(frame)
    if (differs := player.differs(frames[0])) and bench.keep:
        bench.save(f"reset-{time.time():.0f}", first=frames[0], this=frame)
    started = time.perf_counter()
    typed_well = player.do(typed("imp"))["text"].startswith("imp")
    return {
        "seconds": seconds,
        "first_step": time.perf_counter() - started,
        "wrong": differs or not (settled and typed_well),
    }


def _with_new_env(bench, case, frames, **options):
    with ExitStack() as stack:
        return _timed(bench, lambda: stack.enter_context(bench.env(case, **options)), frames)


def _local(bench, case, rounds):
    task, options, frames = bench.task(case), bench.options(case), []
    results = {"cold": [_with_new_env(bench, case, frames) for _ in rounds], "expected": [], "unexpected": []}
    with pixelide.Pool(1, guess=False) as pool:
        for _ in rounds:
            pool.warm(bench.task(BASE if case is ONE_FILE else ONE_FILE), **options)
            results["unexpected"].append(_with_new_env(bench, case, frames, pool=pool))
        with bench.env(case, pool=pool) as env:
            for _ in rounds:
                pool.expect(task, seed=0, **options)
                pool.warm(task, **options)
                results["expected"].append(_timed(bench, lambda: env, frames))
    return results


def _remote(bench, case, rounds):
    with (
        serve_command("--warm=1") as (url, _),
        pixelide.connect(url, bench.task(case), **bench.options(case)) as env,
    ):
        frames, results = [], []
        # A server keeps the kind that it last had, and expects a task once it has had it twice running.
        for _ in range(len(rounds) + 2):
            gauges.until_quiet(patience=15)
            results.append(_timed(bench, lambda: env, frames))
    return {"unexpected": results[1:2], "expected": results[2:]}


def _usual(bench, case):
    bench.until_quiet()
    return {"seconds": cold_start(bench.task(case), case.size)[0]}


def _command(bench, case):
    bench.until_quiet()
    return {"seconds": clients.start_seconds(case.client, bench.task(case), bench.traces())}


def measure(bench):
    def in_case(name, _):
        case = CASES[name]
        rounds = range(bench.sizes.rounds if case is BASE else bench.sizes.case_rounds)
        if case.client in clients.CLIENTS:
            return {"cold": [_command(bench, case) for _ in rounds]}
        ours = (_remote if case.client == "remote" else _local)(bench, case, rounds)
        return ours | ({"usual": [_usual(bench, case) for _ in rounds]} if case.usual == name else {})

    return bench.each_case(in_case)


def _median(rounds, name="seconds"):
    return median(each[name] for each in rounds)


def rows(results):
    base = results["base"]
    for way, title in _WARM.items():
        wrong = sum(each["wrong"] for each in base[way])
        yield against_usual(
            f"Warm reset, {title}",
            _median(base[way]),
            _median(base["usual"]),
            15,
            duration,
            wrong=wrong,
        )


def details(results):
    cells = []
    for name, ways in results.items():
        usual = _median(results[CASES[name].usual]["usual"])
        for way, title in {"cold": "cold", **_WARM}.items():
            if rounds := ways.get(way):
                ours, checked = _median(rounds), ["", ""]
                if "wrong" in rounds[0]:
                    checked = [duration(_median(rounds, "first_step")), sum(each["wrong"] for each in rounds)]
                figures = [len(rounds), duration(ours), duration(usual), times(usual / ours)]
                cells.append([f"{CASES[name].title}: {title}", *figures, *checked])
    return [
        table(["Case", "Resets", "Median", "Usual stack", "Faster by", "First step", "Wrong"], cells),
        "A reset is wrong if it is unsettled, its frame differs from the case's first, or typing fails. "
        "The first step sets off completion. MCP and the shell commands have no pool, and their times "
        "include starting Python.",
    ]
