"""Figures, and their Markdown."""

from dataclasses import dataclass

import numpy as np

FLAWS = ["Unsettled", "Wrong", "No change", "Waited for a command"]


@dataclass(frozen=True)
class Row:
    """A target, and what was reached."""

    measure: str
    ours: str
    usual: str
    target: str
    met: bool | None
    ratio: float | None = None
    """How many times better than the usual stack."""
    wanted_ratio: float | None = None


def verdict(met, *, full_size):
    """A sample that is smaller than the target's can miss it, but not meet it."""
    return None if met and not full_size else met


def against_usual(measure, ours, usual, wanted, show, *, wrong):
    """No speed meets a target if any result was `wrong`."""
    ratio = usual / ours
    met, note = not wrong and ratio >= wanted, f"; {wrong} wrong"
    return Row(measure, show(ours) + note, show(usual), f"{wanted:g}x", met, ratio, wanted)


def duration(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def times(ratio):
    # Rounded down, so that a miss never reads as its target.
    return "" if ratio is None else f"{np.floor(ratio * 10) / 10:.1f}x"


def table(header, rows):
    return "\n".join(f"|{'|'.join(map(str, row))}|" for row in (header, "-" * len(header), *rows))


def targets(rows):
    verdicts = {True: "met", False: "**missed**", None: ""}
    cells = [(r.measure, r.ours, r.usual, times(r.ratio), r.target, verdicts[r.met]) for r in rows]
    return table(["Measure", "pixelide", "Usual stack", "Better by", "Target", ""], cells)


def seconds_of(steps):
    return [step["seconds"] for step in steps if step["seconds"] is not None]


def percentile(steps, share):
    return float(np.percentile(seconds_of(steps) or [np.nan], share))


def count(steps, flaw):
    return sum(bool(step[flaw]) for step in steps)


def unsettled(steps):
    return len(steps) - count(steps, "settled")


def sound(steps):
    """An unsettled or wrong step is never stale, so a count of stale ones needs this beside it."""
    return unsettled(steps) <= 0.02 * len(steps) and not count(steps, "wrong")


def flaws(steps):
    """The columns of FLAWS."""
    return [
        unsettled(steps),
        count(steps, "wrong"),
        len(steps) - count(steps, "changed"),
        count(steps, "waited"),
    ]


def spread(steps):
    return [duration(percentile(steps, 50)), duration(percentile(steps, 95))]
