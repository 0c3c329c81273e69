"""Format 1 of run.json, which held one agent and its options, and no list of tasks."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from pydantic import BaseModel

from pixelide.experiments.plan import Condition, Plan, PlannedTask
from pixelide.models.errors import TaskError
from pixelide.tasks.catalog import find_task
from pixelide.traces.format import Json
from pixelide.traces.reader import Trace


class FirstFormat(BaseModel, frozen=True):
    agent: str
    seed: int
    options: Json

    def migrated(self, traces: Iterable[Trace]) -> Plan:
        hashes: dict[str, str] = {}
        for episode in (trace.episode for trace in traces):
            if episode.grade or episode.task not in hashes:
                hashes[episode.task] = episode.task_hash
        name = f"{self.agent}-{self.options.get('mode')}"
        return Plan(
            tasks=[_planned(*each) for each in hashes.items()],
            conditions=[Condition(name=name, agent={"agent": self.agent}, options=self.options)],
            seed=self.seed,
        )


def _planned(name: str, played_hash: str) -> PlannedTask:
    """A trace does not hold its task's category, so the task is asked if it is still the same."""
    with suppress(TaskError):
        if (task := find_task(name)).hash == played_hash:
            return PlannedTask.of(task)
    return PlannedTask(id=name, hash=played_hash, family=PurePosixPath(name).parent.name)
