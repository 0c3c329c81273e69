"""ChartMimic's low-level metric: F1 scores of two drawings' texts, layouts, chart types and colours."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from pixelide.grading.chart.tracing import Drawing
from pixelide.grading.colour import colour_similarity

_MANY_COLOURS = 10
_ALIKE = 0.7
# Hexadecimal colours thin out to a few dozen, but a script can name any number of colormaps.
_MOST_KEPT = 200

Colour = tuple[str, str]


def f1_scores(drawn: Drawing, expected: Drawing, *, count_axes: bool) -> dict[str, float | None]:
    """None for a part that neither has."""
    layouts: list[Sequence[Hashable]] = [
        ["axes"] * each.axes if count_axes else each.layout for each in (drawn, expected)
    ]
    return {
        "text": _overlap(drawn.texts, expected.texts),
        "layout": _overlap(*layouts),
        "type": _overlap(drawn.types, expected.types),
        "colour": _colour_f1(_thinned(drawn.colours), _thinned(expected.colours)),
    }


def _f1(matched: float, items: int) -> float | None:
    return 2 * matched / items if items else None


def _overlap(one: Sequence[Hashable], other: Sequence[Hashable]) -> float | None:
    return _f1((Counter(one) & Counter(other)).total(), len(one) + len(other))


def _colour_f1(one: list[Colour], other: list[Colour]) -> float | None:
    if not (one and other):
        return _f1(0, len(one) + len(other))
    same_function = np.array([[a == b for b, _ in other] for a, _ in one])
    similar = np.array([_similarity(colour, other) for colour in one]) * same_function
    return _f1(float(similar[linear_sum_assignment(similar, maximize=True)].sum()), len(one) + len(other))


def _similarity(colour: Colour, others: list[Colour]) -> NDArray[np.float64]:
    values = [value for _, value in (colour, *others)]
    is_hex = np.array([value.startswith("#") for value in values])
    rgb = [list(bytes.fromhex(value[1:])) if value.startswith("#") else [0, 0, 0] for value in values]
    near = colour_similarity(rgb[:1], rgb[1:])
    return np.where(is_hex[0] & is_hex[1:], near, [value == values[0] for value in values[1:]])


def _thinned(colours: list[Colour]) -> list[Colour]:
    """The official code walks a set, whose order changes from run to run. This order is fixed."""
    left = sorted(set(colours))
    if len(left) <= _MANY_COLOURS:
        return left
    kept: list[Colour] = []
    while left and len(kept) < _MOST_KEPT:
        kept.append(left[0])
        left = [each for each, near in zip(left, _similarity(left[0], left), strict=True) if near <= _ALIKE]
    return kept
