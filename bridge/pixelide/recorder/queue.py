"""Who records which task. The traces are the only record of that, so a restart resumes."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pixelide.env.core import AsyncEnv
from pixelide.models.errors import TraceError
from pixelide.models.options import Options
from pixelide.tasks.catalog import find_tasks
from pixelide.tasks.task import Task
from pixelide.traces.finding import find_traces
from pixelide.traces.format import Ending
from pixelide.traces.reader import Trace
from pixelide.traces.review import read_review


def playable_tasks(names: Sequence[str], options: Options) -> list[Task]:
    """A fault in a task should stop the lab now, and not a person later."""
    tasks = {task.id: task for name in names for task in find_tasks(name)}
    for task in tasks.values():
        AsyncEnv(task.unread(), **dict(options))
    return list(tasks.values())


@dataclass(frozen=True)
class Attempt:
    person: str
    task: str
    seed: int | None
    number: int
    ending: Ending | None
    score: float | None
    rejected: bool = False

    @property
    def is_open(self) -> bool:
        """Whether the person still means to do the task."""
        return self.ending in (None, "stopped", "redone")

    @property
    def counts(self) -> bool:
        return self.ending == "finished" and not self.rejected


class Queue:
    def __init__(self, tasks: Sequence[Task], folder: Path, *, per_task: int, seed: int) -> None:
        self._tasks = {task.id: task for task in tasks}
        self._folder, self._per_task, self._seed = folder, per_task, seed
        self._graded: dict[Path, Attempt] = {}
        self._latest: dict[str, dict[str, Attempt]] = {}
        """By task, then by person."""
        self._claims: dict[str, str] = {}
        self._passed: set[tuple[str, str]] = set()
        self._reading = asyncio.Lock()

    async def refresh(self) -> None:
        """Read the folder again, where a reviewer may have rejected or deleted a trace."""
        async with self._reading:
            self._latest = await asyncio.to_thread(self._read)

    def _read(self) -> dict[str, dict[str, Attempt]]:
        latest: dict[str, dict[str, Attempt]] = defaultdict(dict)
        for folder in find_traces(self._folder):
            with suppress(TraceError):  # A damaged trace counts for nothing, so its task is offered again.
                if (attempt := self._attempt(folder)) and attempt.seed == self._seed:
                    known = latest[attempt.task].get(attempt.person)
                    if not known or known.number <= attempt.number:
                        latest[attempt.task][attempt.person] = attempt
        return latest

    def _attempt(self, folder: Path) -> Attempt | None:
        if not (attempt := self._graded.get(folder)):
            episode = Trace(folder).episode
            if not (person := episode.person):
                return None
            score = episode.grade.score if episode.grade else None
            attempt = Attempt(person.name, episode.task, episode.seed, person.attempt, episode.ending, score)
            if episode.grade:
                self._graded[folder] = attempt
        return replace(attempt, rejected=read_review(folder) == "rejected")

    def _own(self, person: str, task: str) -> Attempt | None:
        return self._latest.get(task, {}).get(person)

    def _needs(self, person: str, task: str) -> bool:
        if (person, task) in self._passed or ((own := self._own(person, task)) and not own.is_open):
            return False
        others = {name for name, attempt in self._latest.get(task, {}).items() if attempt.counts}
        others |= {name for name, claimed in self._claims.items() if claimed == task}
        return len(others - {person}) < self._per_task

    def waiting(self, person: str) -> list[str]:
        """The tasks that are left for this person, with those that they began first."""
        left = [task for task in self._tasks if self._needs(person, task)]
        return sorted(left, key=lambda task: self._own(person, task) is None)

    def closed(self, person: str) -> list[Attempt]:
        attempts = (self._own(person, task) for task in self._tasks)
        return [attempt for attempt in attempts if attempt and not attempt.is_open]

    def claim(self, person: str) -> Task | None:
        """Hold the person's next task for them, in place of the last."""
        self.release(person)
        if not (left := self.waiting(person)):
            return None
        self._claims[person] = left[0]
        return self._tasks[left[0]].at(self._seed).unread()

    def release(self, person: str) -> None:
        self._claims.pop(person, None)

    def pass_over(self, person: str, task: str) -> None:
        """For a task that would not start, and so left no trace. It is offered again after a restart."""
        self._passed.add((person, task))

    def next_number(self, person: str, task: str) -> int:
        return own.number + 1 if (own := self._own(person, task)) else 1
