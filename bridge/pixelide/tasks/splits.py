"""Named sets of tasks. Each takes a family's name and all its tasks."""

import logging
from collections.abc import Callable
from fnmatch import fnmatch
from hashlib import sha256

from pixelide.tasks.family import families
from pixelide.tasks.paper_lite import paper_lite
from pixelide.tasks.task import Task

_log = logging.getLogger(__name__)

_LITE_SIZE = 20
_LITE_SEED = 0
_TRAIN_SEEDS = range(1_000_000, 1_000_020)
# It is no part of the paper's benchmark.
_OUTSIDE_LITE = {"swt-bench"}


def _all(family: str, tasks: list[Task]) -> list[Task]:
    return [task for task in tasks if task.spec.split == "test"]


def _lite(family: str, tasks: list[Task]) -> list[Task]:
    """By a hash of the id, so that the draw depends on no order, machine or library."""
    drawn = sorted(_all(family, tasks), key=lambda task: sha256(f"lite {task.id}".encode()).digest())
    chosen = set() if family in _OUTSIDE_LITE else {task.id for task in drawn[:_LITE_SIZE]}
    return [task.pinned(_LITE_SEED) if task.spec.generator else task for task in tasks if task.id in chosen]


def _paper_lite(family: str, tasks: list[Task]) -> list[Task]:
    patterns = paper_lite().ids.get(family, [])
    found = [[task for task in tasks if fnmatch(task.folder.name.lower(), each.lower())] for each in patterns]
    if missing := sum(len(matches) != 1 for matches in found):
        _log.warning(
            "Warning: %d of the %d %s tasks in paper-lite are not imported.", missing, len(found), family
        )
    chosen = {matches[0].id for matches in found if len(matches) == 1}
    return [task for task in tasks if task.id in chosen]


def warn_of_missing(split: str, not_imported: list[str]) -> None:
    """A benchmark that lacks families must not pass for whole."""
    if split == "lite":
        missing = [name for name in not_imported if name not in _OUTSIDE_LITE]
    else:
        missing = [name for name in not_imported if split == "paper-lite" and name in paper_lite().ids]
    if missing:
        _log.warning(
            "Warning: %s lacks these families, which are not imported: %s.", split, ", ".join(missing)
        )


def _train(family: str, tasks: list[Task]) -> list[Task]:
    if family in families():
        return [task for task in tasks if task.spec.split == "train" and families()[family].trainable]
    return [each for task in tasks if task.spec.generator for each in _unlike_lite(task)]


def _unlike_lite(template: Task) -> list[Task]:
    lite, drawn = template.pinned(_LITE_SEED), map(template.pinned, _TRAIN_SEEDS)
    return [each.unread() for each in drawn if _differ(each, lite)]


def _differ(one: Task, other: Task) -> bool:
    """Another seed can draw the same instance."""
    return one.spec != other.spec or one.workspace != other.workspace


def is_for_training(instance: Task, seed: int) -> bool:
    """Whether this instance of one of our templates is outside `all` and `lite`, whose seeds start at 0."""
    return seed >= _TRAIN_SEEDS.start and _differ(instance, instance.pinned(_LITE_SEED))


SPLITS: dict[str, Callable[[str, list[Task]], list[Task]]] = {
    "all": _all,
    "lite": _lite,
    "paper-lite": _paper_lite,
    "train": _train,
}
