"""The paper's set-up, and where a task falls in its tables."""

import tomllib
from collections.abc import Iterable
from importlib.resources import files

from pydantic import BaseModel

from pixelide.experiments.plan import PlannedTask


class Paper(BaseModel, frozen=True):
    tasks_per_family: int
    size: tuple[int, int]
    max_steps: int
    outside: list[str]
    categories: dict[str, list[str]]

    @property
    def families(self) -> list[str]:
        return [family for families in self.categories.values() for family in families]


PAPER = Paper.model_validate(tomllib.loads(files(__package__).joinpath("paper.toml").read_text("utf-8")))
_FAMILIES = [*PAPER.families, *PAPER.outside]
_CATEGORY_OF = {family: category for category, families in PAPER.categories.items() for family in families}


def placed(task: PlannedTask) -> PlannedTask:
    """With the paper's spelling of its family and category, and the paper's category if it names none."""
    family = _respelled(task.family, _FAMILIES) or "(no family)"
    category = _respelled(task.category or "", PAPER.categories) or _CATEGORY_OF.get(family)
    return task.model_copy(
        update={"family": family, "category": None if family in PAPER.outside else category}
    )


def _respelled(name: str, known: Iterable[str]) -> str:
    return next((each for each in known if each.casefold() == name.strip().casefold()), name.strip())


def counted(tasks: list[PlannedTask]) -> list[PlannedTask]:
    """Those of the overall score. A run of nothing but outside families has them for its score."""
    return [task for task in tasks if task.family not in PAPER.outside] or tasks


def in_order(names: Iterable[str]) -> list[str]:
    """Families or categories, once each: the paper's in its order, then others by name."""
    present = set(names)
    known = [name for name in (*PAPER.categories, *_FAMILIES) if name in present]
    return known + sorted(present.difference(known))
