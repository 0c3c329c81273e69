"""An arm's score on some tasks: the mean over families, of the mean over tasks, of the mean over repeats."""

from collections import Counter
from collections.abc import Callable, Iterable
from statistics import fmean

from pydantic import BaseModel

from pixelide.experiments.plan import PlannedTask
from pixelide.experiments.report.arms import Arm, by_family
from pixelide.experiments.report.intervals import Interval, Strata, mean_of_means, score_interval


class Score(BaseModel, frozen=True):
    """`score` and `interval` are of the graded episodes, and null if there are none."""

    score: float | None
    interval: Interval | None
    bounds: Interval
    """The score with each missing episode counted as 0, and as 1."""
    families: int
    tasks: int
    """Families and tasks with a graded episode."""
    graded: int
    planned: int
    missing: dict[str, int]
    """Episodes that are "not_played", or that the "harness", "grader" or "provider" failed."""
    replayed: dict[str, int]
    """Graded episodes that took the place of a failed try, by the kind of the last failure."""


def strata(tasks: Iterable[PlannedTask], value: Callable[[PlannedTask], float]) -> Strata:
    return [list(map(value, members)) for members in by_family(tasks).values()]


def score_of(arm: Arm, tasks: list[PlannedTask]) -> Score:
    found = strata(filter(arm.scores, tasks), lambda task: fmean(arm.scores(task)))
    graded, planned = len(arm.played(tasks)), len(tasks) * arm.repeats
    missing = Counter(kind for task in tasks for kind in arm.failures.get(task.id, []))
    missing["not_played"] = planned - graded - missing.total()
    return Score(
        score=mean_of_means(found) if found else None,
        interval=score_interval(found) if found else None,
        bounds=Interval(
            mean_of_means(strata(tasks, lambda task: arm.filled(task, 0))),
            mean_of_means(strata(tasks, lambda task: arm.filled(task, 1))),
        ),
        families=len(found),
        tasks=sum(map(len, found)),
        graded=graded,
        planned=planned,
        missing=+missing,
        replayed=Counter(kind for task in tasks for kind in arm.replayed.get(task.id, [])),
    )
