"""The same task and actions, many times, compared by the hashes of their frames and files.

Ours are played as many at a time as there are cores, so their timing varies. Git's own folder and Python's
bytecode hold dates, and are left out. Frames that differ are saved among the pictures.
"""

from collections import Counter, defaultdict
from hashlib import sha256
from pathlib import PurePosixPath

import numpy as np

from tests.bench.speed import tables
from tests.bench.speed.bench import at_once
from tests.bench.speed.gauges import CORES
from tests.bench.speed.playing import Player, for_usual, located
from tests.bench.speed.tables import Row, table, verdict

_DATED = {".git", "__pycache__"}
_USUAL_PLAYS = 2


def _digest(content):
    return sha256(content).hexdigest()[:16]


class _Plays:
    def __init__(self, bench, name):
        self._bench, self._name = bench, name
        self._frames = defaultdict(dict)

    def play(self, player, script, *names):
        hashes, steps = [], []

        def note():
            frame = np.ascontiguousarray(player.frame)
            hashes.append(_digest(frame))
            self._frames[len(steps)].setdefault(hashes[-1], frame)

        if isinstance(player, Player):
            note()
        for step in script:
            steps += self._bench.play(player, [step], f"{self._name}-{len(steps)}")
            note()
        files = {
            name: _digest(content)
            for name, content in sorted(player.files(*names).items())
            if _DATED.isdisjoint(PurePosixPath(name).parts)
        }
        return {"frames": hashes, "files": files, "steps": steps}

    def save_differences(self):
        for number, frames in self._frames.items():
            if len(frames) > 1:
                self._bench.save(f"{self._name}-after-{number}", **dict(list(frames.items())[:3]))


def measure(bench):
    script = bench.script(bench.sizes.play_steps)
    ours, usual = _Plays(bench, "repeat"), _Plays(bench, "repeat-usual")

    def play_ours(_):
        with bench.env() as env:
            return ours.play(Player(env), script)

    def play_usual():
        with bench.usual() as stack:
            bench.until_quiet()
            return usual.play(stack, replayed, list(replayed[-1].files))

    results = {"ours": at_once(play_ours, range(bench.sizes.plays), CORES)}
    ours.save_differences()
    yield results
    if replayed := for_usual(located(script, results["ours"][0]["steps"]))[: bench.sizes.usual_play_steps]:
        results["usual"] = [play_usual() for _ in range(_USUAL_PLAYS)]
        yield results


def _agreeing(values):
    """How many others equal the commonest."""
    return max(Counter(values).values()) - 1


def _figures(plays):
    """The number of plays with the commonest files, and the share of repeated frames that are identical."""
    moments = list(zip(*(play["frames"] for play in plays), strict=True))
    frames = sum(map(_agreeing, moments)) / (len(moments) * (len(plays) - 1))
    return _agreeing(str(play["files"]) for play in plays) + 1, frames


def _summary(plays):
    files, frames = _figures(plays)
    return f"same files in {files} of {len(plays)}; {frames:.2%} of frames"


def rows(results):
    plays = results["ours"]
    files, frames = _figures(plays)
    usual = _summary(results["usual"]) if "usual" in results else ""
    wrong = sum(tables.count(play["steps"], "wrong") for play in plays)
    met = verdict(not wrong and files == len(plays) and frames >= 0.99, full_size=len(plays) >= 20)
    return [
        Row(
            "The same actions again",
            f"{_summary(plays)}; {wrong} wrong",
            usual,
            "20 of 20; 99% of frames",
            met,
        )
    ]


def details(results):
    plays = results["ours"]
    steps = [step for play in plays for step in play["steps"]]
    kinds = ["reset", *(step["kind"] for step in plays[0]["steps"])]
    differing = Counter()
    for kind, *hashes in zip(kinds, *(play["frames"] for play in plays), strict=True):
        differing[kind] += len(plays) - 1 - _agreeing(hashes)
    where = ", ".join(f"{kind} {number}" for kind, number in (+differing).most_common()) or "0"
    cells = [len(plays), len(kinds) - 1, *tables.flaws(steps)[:2], where]
    return [table(["Plays", "Steps in each", *tables.FLAWS[:2], "Frames that differ"], [cells])]
