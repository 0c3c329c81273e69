"""Intervals and tests for a mean of family means. Each task gives one number, however often it was played."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum, sqrt
from statistics import fmean
from typing import NamedTuple

from scipy.special import ndtri, stdtr, stdtrit

ALPHA = 0.05
POWER = 0.8
_ROUNDING = 1e-9

Strata = Sequence[Sequence[float]]
"""For each family, a number for each of its tasks. None is empty."""


class Interval(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class Sample:
    """`variance` is that of the mean. `size` is the count of equally weighted tasks that would be as good."""

    mean: float
    variance: float
    freedom: float
    size: float

    def unseen(self, alpha: float) -> float:
        """The largest share of tasks that a sample of this size could well have missed altogether."""
        return float(1 - (alpha / 2) ** (1 / self.size))


def mean_of_means(strata: Strata) -> float:
    return fmean(map(fmean, strata))


def _sample(strata: Strata) -> Sample:
    mean, weight = mean_of_means(strata), 1 / len(strata)
    size = 1 / fsum(weight**2 / len(tasks) for tasks in strata)
    parts = [
        (weight**2 * _mean_square(tasks, fmean(tasks)) / (len(tasks) - 1), len(tasks) - 1.0)
        for tasks in strata
        if len(tasks) > 1
    ]
    if size > 1 and (alone := len(strata) - len(parts)):
        # A family of one task shows no spread, so it takes that of all tasks, the gaps between families too.
        spread = fmean(_mean_square(tasks, mean) for tasks in strata) * size / (size - 1)
        parts.append((alone * weight**2 * spread, size - 1))
    variance, freedom = fsum(part for part, _ in parts), 1.0
    if variance > _ROUNDING**2:
        freedom = variance**2 / fsum(part**2 / degrees for part, degrees in parts)  # Satterthwaite's.
    else:
        variance = 0
    return Sample(mean, variance, freedom, size)


def _critical(freedom: float, alpha: float) -> float:
    return float(stdtrit(freedom, 1 - alpha / 2))


def _mean_square(values: Sequence[float], centre: float) -> float:
    return fsum((value - centre) ** 2 for value in values) / len(values)


def score_interval(strata: Strata) -> Interval:
    """Wilson's interval, at the number of coin flips that would give the variance that was found."""
    sample = _sample(strata)
    mean = low = high = sample.mean
    if sample.variance and 0 < mean < 1:
        flips = mean * (1 - mean) / sample.variance
        # The nearer scores are to all-or-nothing, the more their mean alone says of their variance.
        doubt = max(1 - (sample.size - 1) / flips, _ROUNDING)
        pull = _critical(sample.freedom / doubt, ALPHA) ** 2 / flips
        centre, half = mean + pull / 2, sqrt(pull * mean * (1 - mean) + pull**2 / 4)
        low, high = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
    least, most = min(map(min, strata)), max(map(max, strata))
    if most - least < _ROUNDING:
        least, most = 0, 1
    unseen = sample.unseen(ALPHA)
    low, high = min(low, mean - unseen * (mean - least)), max(high, mean + unseen * (most - mean))
    return Interval(max(low, 0), min(high, 1))


class PairedTest:
    """Student's t on each task's difference, held back where the tasks are too few to trust their spread."""

    def __init__(self, differences: Strata) -> None:
        self._sample = sample = _sample(differences)
        self.difference = sample.mean
        gaps = [abs(each) for tasks in differences for each in tasks if abs(each) > _ROUNDING]
        # How far from the mean a task that the sample missed is taken to lie.
        self._reach = abs(sample.mean) + (fmean(gaps) if gaps and sample.size > 1 else 1)

    def _margin(self, alpha: float) -> float:
        sample = self._sample
        return max(
            _critical(sample.freedom, alpha) * sqrt(sample.variance), sample.unseen(alpha) * self._reach
        )

    @property
    def interval(self) -> Interval:
        margin = self._margin(ALPHA)
        return Interval(max(self.difference - margin, -1), min(self.difference + margin, 1))

    @property
    def p_value(self) -> float:
        """The level at which the interval would just reach 0."""
        sample, gap = self._sample, abs(self.difference)
        student = stdtr(sample.freedom, -gap / sqrt(sample.variance)) if sample.variance else 0
        return float(min(1, 2 * max(student, (1 - gap / self._reach) ** sample.size)))

    def detectable(self, comparisons: int = 1) -> float:
        """About the smallest true difference that such a sample finds four times in five."""
        alpha = ALPHA / comparisons
        return float(self._margin(alpha) * (1 + ndtri(POWER) / ndtri(1 - alpha / 2)))


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = max(highest, min(1, (len(p_values) - rank) * p_values[index]))
    return adjusted
