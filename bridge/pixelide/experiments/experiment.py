"""What one `pixelide run` asks for, checked before anything is played."""

import asyncio
import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pixelide.agents import make_player, uses_model
from pixelide.experiments.conditions import Setup, resolve
from pixelide.experiments.file import READY, Outline, Table, experiment_path, read_outline
from pixelide.experiments.plan import Plan, PlannedTask
from pixelide.experiments.venues import Venue
from pixelide.models.errors import TaskError, UsageError, unknown
from pixelide.tasks.catalog import find_tasks
from pixelide.tasks.task import Task

_MOST_EPISODES = 1_000_000


@dataclass(frozen=True)
class Experiment:
    tasks: dict[str, Task]
    setups: dict[str, Setup]
    """The conditions to play."""
    defined: list[Setup]
    """Those, and the ones that --condition left out."""
    outline: Outline
    out: Path
    notes: list[str]

    @classmethod
    def of(cls, names: Sequence[str], flags: Table, only: Sequence[str] = (), *, here: bool = True) -> Self:
        """`names` are tasks and at most one experiment file. `flags` has the keys of a file's top level.

        Unless it is played `here`, what this machine lacks for a task does not count against it.
        """
        files = [path for path in map(experiment_path, names) if path]
        if len(files) > 1:
            raise UsageError("A run takes one experiment file. Run them one after the other.")
        file = files[0] if files else None
        outline = read_outline(file) if file else Outline()
        if file and outline.out:
            outline = outline.model_copy(update={"out": file.parent / outline.out})
        given = Outline.checked(flags, "A flag")
        outline = outline.model_copy(
            update={key: getattr(given, key) for key in flags.keys() - given.defaults}
        )
        defined, notes = resolve(outline, given.defaults)
        setups = {setup.name: setup for setup in defined}
        for name in only:
            if name not in setups:
                raise UsageError(unknown("condition", name, setups, listed=40))
        setups = {name: setup for name, setup in setups.items() if name in only or not only}

        if named := [name for name in names if not experiment_path(name)]:
            tasks = _found(named)
        elif file and outline.tasks:
            with chdir(file.parent):
                tasks = _found(outline.tasks)
        else:
            raise UsageError("No tasks are named. Give some on the command line, or as `tasks` in the file.")
        backends = {setup.options.backend for setup in setups.values()}
        reasons = {
            name: max(map(task.unavailable_on, backends)) if here or task.spec.needs else ""
            for name, task in tasks.items()
        }
        if unavailable := list(filter(None, reasons.values())):
            tasks = {name: task for name, task in tasks.items() if not reasons[name]}
            if not (tasks and outline.runnable):
                remedy = f" Add --runnable to play the other {len(tasks):,} alone." if tasks else ""
                raise TaskError(
                    f"{len(unavailable):,} of the tasks cannot run here. {unavailable[0]}{remedy}"
                )
        if (count := len(tasks) * len(setups) * outline.repeats) > _MOST_EPISODES:
            raise UsageError(f"That is {count:,} episodes, and a run holds {_MOST_EPISODES:,}. Split it.")
        if file and file not in READY.values():
            sys.path.append(str(file.parent.absolute()))  # For an agent's module beside the file.
        return cls(tasks, setups, defined, outline, outline.out or _default_out(file, defined), notes)

    async def checked_plan(self, venue: Venue) -> Plan:
        """Try all that can be tried for free, so that a fault stops the run now and not hours in."""
        nearest = next(filter(os.path.lexists, (self.out, *self.out.absolute().parents)))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise UsageError(
                f"Cannot write to {self.out}: {nearest} is no writable folder. Choose another --out."
            )
        setups = self.setups.values()
        planned = []
        for number, name in enumerate(self.tasks):
            task = self.tasks[name].unread()
            planned.append(await asyncio.to_thread(PlannedTask.of, task))
            for setup in setups:
                await venue.check(task, setup)
                if number == 0 or not uses_model(setup.settings):  # Only scripted agents depend on the task.
                    await make_player(setup.settings, task, setup.options).close()
        conditions = [setup.stored for setup in setups]
        return Plan(
            tasks=planned, conditions=conditions, repeats=self.outline.repeats, seed=self.outline.seed
        )


def _found(names: Iterable[str]) -> dict[str, Task]:
    tasks: dict[str, Task] = {}
    for name in names:
        try:
            tasks |= {task.id: task for task in find_tasks(name)}
        except TaskError as error:
            hint = unknown("experiment", name, READY)
            raise TaskError(f"{error} {hint}" if "Did you mean" in hint else str(error)) from None
    return tasks


def _default_out(file: Path | None, setups: list[Setup]) -> Path:
    first = setups[0]
    name = f"{file.stem}-{first.settings.model or first.settings.agent}" if file else first.name
    return Path("runs", re.sub(r"[^\w.]+", "-", name).strip(".-"))
