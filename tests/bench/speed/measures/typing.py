"""Typing 1,000 characters of Python.

Ours is a whole settled step. The usual stack's is `xdotool type` alone, with no wait and no screenshot.
"""

import time
from statistics import median

from tests.bench.speed.bench import ONE_FILE
from tests.bench.speed.playing import Player
from tests.bench.speed.scripts import HALVES
from tests.bench.speed.tables import against_usual, duration, table
from tests.support import key, typed


def _rounds(bench, player, send):
    for number in range(bench.sizes.rounds):
        text = f"# {number}\n{HALVES[bench.half].CODE}"[:1000]
        assert len(text) == 1000
        send(key("ctrl+a"))
        bench.until_quiet()
        started = time.perf_counter()
        send(typed(text))
        seconds = time.perf_counter() - started
        yield {"seconds": seconds, "exact": player.files(["main.py"])["main.py"] == text.encode()}


def measure(bench):
    with bench.env(ONE_FILE) as env:
        player = Player(env)
        ours = list(_rounds(bench, player, player.do))
    with bench.usual(ONE_FILE) as usual:
        yield {"ours": ours, "usual": list(_rounds(bench, usual, usual.send))}


def _median(rounds):
    return median(each["seconds"] for each in rounds)


def rows(results):
    wrong = sum(not each["exact"] for each in results["ours"])
    ours, usual = _median(results["ours"]), _median(results["usual"])
    return [against_usual("Typing 1,000 characters", ours, usual, 5, duration, wrong=wrong)]


def details(results):
    cells = [
        [
            title,
            ", ".join(duration(each["seconds"]) for each in rounds),
            sum(not each["exact"] for each in rounds),
        ]
        for title, rounds in (("pixelide", results["ours"]), ("Usual stack", results["usual"]))
    ]
    return [table(["", "Each round", "Wrong texts"], cells)]
