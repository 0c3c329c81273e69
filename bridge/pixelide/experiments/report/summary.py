"""The report: `pixelide report --json` prints this, and every other form is drawn from it."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from pixelide.experiments.plan import PlannedTask
from pixelide.experiments.report.activity import Activity, activity_of
from pixelide.experiments.report.arms import Arm, by_family, folders_of, read_arms
from pixelide.experiments.report.comparability import reasons
from pixelide.experiments.report.paper import counted, in_order
from pixelide.experiments.report.scores import Score, score_of
from pixelide.models.agents import Usage
from pixelide.traces.format import Json

FORMAT = 1


class Group(Score, frozen=True):
    """A family, a category, or the tasks of the overall score."""

    activity: Activity


class ConditionReport(BaseModel, frozen=True):
    name: str
    run: Path
    agent: Json
    options: Json
    comparable: bool
    not_comparable_because: list[str]
    overall: Group
    categories: dict[str, Group]
    families: dict[str, Group]


class Report(BaseModel, frozen=True):
    format: int = FORMAT
    conditions: list[ConditionReport]
    spent: dict[str, Usage]
    """By run, with the attempts that were never graded."""
    left_out: list[str]
    """Traces that are damaged, doubled or another run's."""


def _group(arm: Arm, tasks: list[PlannedTask]) -> Group:
    return Group(**dict(score_of(arm, tasks)), activity=activity_of(arm.played(tasks)))


def summarise(arm: Arm) -> ConditionReport:
    overall = _group(arm, counted(arm.tasks))
    differences = reasons(arm, overall)
    return ConditionReport(
        name=arm.name,
        run=arm.run,
        agent=arm.condition.agent,
        options=arm.options,
        comparable=not differences,
        not_comparable_because=differences,
        overall=overall,
        categories={
            category: _group(arm, [task for task in arm.tasks if task.category == category])
            for category in in_order(task.category for task in arm.tasks if task.category)
        },
        families={family: _group(arm, tasks) for family, tasks in by_family(arm.tasks).items()},
    )


def report_on(paths: Sequence[Path]) -> Report:
    folders = folders_of(paths)
    return Report(
        conditions=list(map(summarise, read_arms(folders))),
        spent={str(folder.path): folder.spent() for folder in folders},
        left_out=[reason for folder in folders for reason in folder.left_out.values()],
    )
