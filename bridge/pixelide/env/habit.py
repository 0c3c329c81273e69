"""Telling from the resets so far whether the next will be of the same task."""

_MOST_TRUST = 12
# A wrong guess wastes a whole IDE, and a right one saves part of a start.
_MISS = 3


class Habit:
    """Rollouts come in groups of one size, so a task comes again unless its group is as long as the last."""

    def __init__(self) -> None:
        self._last: object = None
        self._streak = 0
        self._group = 1
        self._trust = 0

    def _goes_on(self) -> bool:
        return self._last is not None and self._streak != self._group

    def note(self, asked: object) -> None:
        """None is a request that no guess could serve."""
        is_again = asked is not None and asked == self._last
        if self._goes_on():
            self._trust = max(-_MOST_TRUST, min(self._trust + (1 if is_again else -_MISS), _MOST_TRUST))
        if not is_again:
            self._group, self._streak = self._streak or 1, 0
        self._last, self._streak = asked, self._streak + 1

    @property
    def repeats(self) -> bool:
        return self._goes_on() and self._trust >= 0
