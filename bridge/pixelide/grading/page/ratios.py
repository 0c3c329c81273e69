"""difflib's ratio for many pairs of texts, within a budget.

The budget counts work and not time, so that a busy machine gives the same score.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pixelide.models.errors import needs_extra

# In about nanoseconds.
_BUDGET = 4e9
_PER_PAIR = 2500
_PER_CHARACTER = 40
_PER_CHARACTER_PAIR = 8
_PER_CELL = 30


class Exhausted(Exception):
    """The budget does not cover the work that was asked for."""


class Ratios:
    def __init__(self) -> None:
        self._known: dict[str, dict[str, float]] = {}
        self._left = _BUDGET

    def table(self, rows: Sequence[str], columns: Sequence[str]) -> NDArray[np.float64]:
        with needs_extra("benchmarks", "Comparing pages"):
            from cydifflib import SequenceMatcher
        distinct = set(rows)
        missing = {column: distinct.difference(self._known.setdefault(column, {})) for column in columns}
        self._spend(sum(_cost(texts, column) for column, texts in missing.items()))
        for column, texts in missing.items():
            if texts:
                matcher, known = SequenceMatcher(None, "", column), self._known[column]
                for text in texts:
                    matcher.set_seq1(text)
                    known[text] = 1.0 if text == column else matcher.ratio()
        by_column = [list(map(self._known[column].__getitem__, rows)) for column in columns]
        return np.array(by_column, float).reshape(len(columns), len(rows)).T

    def spend_on_assignment(self, shape: tuple[int, ...]) -> None:
        self._spend(_PER_CELL * shape[0] * shape[1])

    def _spend(self, work: float) -> None:
        if work > self._left:
            raise Exhausted
        self._left -= work


def _cost(texts: set[str], column: str) -> float:
    characters = sum(len(text) for text in texts if text != column)
    return _PER_PAIR * len(texts) + characters * (_PER_CHARACTER + _PER_CHARACTER_PAIR * len(column))
