"""The `configuration` grader: what VS Code would make of its files. It runs nothing."""

import asyncio
from collections.abc import Iterator
from itertools import islice
from typing import ClassVar

from pydantic import BaseModel

from pixelide.grading.base import Submission, register_grader
from pixelide.grading.configuration import extensions, keys, running, settings, snippets
from pixelide.grading.configuration.disk import Disk, Unreadable
from pixelide.models.errors import GraderError
from pixelide.models.results import Grade
from pixelide.sandbox.base import WORK_ROOT
from pixelide.tasks.task import Task

_MAX_FAULTS = 20


@register_grader("configuration")
class Configuration(BaseModel, frozen=True, extra="forbid"):
    compares_home: ClassVar[bool] = True

    setting: list[settings.Setting] = []
    may_change: list[str] = []
    press: list[keys.Press] = []
    built_in: list[keys.BuiltIn] = []
    snippet: list[snippets.WantedSnippet] = []
    launch: list[running.WantedEntry] = []
    task: list[running.WantedEntry] = []
    extension: list[extensions.WantedExtension] = []
    recommends: list[str] = []

    def check(self, task: Task) -> None:
        if task.work_root != WORK_ROOT:
            raise ValueError(f'It reads configuration in {WORK_ROOT} only. Set work_root = "{WORK_ROOT}".')
        asking = [name for name in Configuration.model_fields if name not in ("may_change", "built_in")]
        if not any(getattr(self, name) for name in asking):
            raise ValueError(f"It asks for nothing. Add one of: {', '.join(asking)}.")
        if any(each.languages and not each.body for each in self.snippet):
            raise ValueError("A snippet has languages and no body. Give its `body`.")

    async def grade(self, submission: Submission) -> Grade:
        if submission.start_home is None:
            raise GraderError("The configuration grader needs the home folder as the episode began.")
        if submission.snapshot.home is None:
            return Grade(score=0, explanation="The home folder is too large to be graded.")
        before = Disk(submission.start, submission.start_home)
        now = Disk(submission.snapshot.work, submission.snapshot.home)
        return await asyncio.to_thread(self._compare, before, now)

    def _compare(self, before: Disk, now: Disk) -> Grade:
        try:
            list(self._damage(before, before))
        except Unreadable as error:
            raise GraderError(f"The task's own configuration cannot be read. {error}") from None
        try:
            unmet = list(islice(self._unmet(before, now), _MAX_FAULTS))
            damage = list(islice(self._damage(before, now), _MAX_FAULTS))
        except Unreadable as error:
            return Grade(score=0, metrics={"done": 0, "rest_kept": 0}, explanation=str(error))
        return Grade(
            score=float(not unmet and not damage),
            metrics={"done": float(not unmet), "rest_kept": float(not damage)},
            explanation="\n".join([*unmet, *damage]) or "The configuration is as asked.",
        )

    def _unmet(self, before: Disk, now: Disk) -> Iterator[str]:
        for setting in self.setting:
            yield from settings.unmet(setting, settings.Settings(now))
        for press in self.press:
            yield from keys.unmet(press, self.built_in, keys.read_bindings(now))
        for snippet in self.snippet:
            yield from snippets.unmet(snippet, snippets.read_snippets(now))
        for launch in self.launch:
            yield from running.unmet("launch configuration", launch, running.read_launches(now))
        for task in self.task:
            yield from running.unmet("task", task, running.read_tasks(now))
        for extension in self.extension:
            yield from extensions.unmet(extension, before, now)
        if self.recommends:
            yield from extensions.unrecommended(self.recommends, before, now)

    def _damage(self, before: Disk, now: Disk) -> Iterator[str]:
        both = (before, now)
        # The `launch` setting is judged as launch configurations.
        yield from settings.damage(self.setting, [*self.may_change, "launch"], *map(settings.Settings, both))
        yield from keys.damage(self.press, self.built_in, *map(keys.read_bindings, both))
        yield from snippets.damage(self.snippet, *map(snippets.read_snippets, both))
        yield from running.damage("launch configuration", self.launch, *map(running.read_launches, both))
        yield from running.damage("task", self.task, *map(running.read_tasks, both))
        yield from extensions.damage(self.extension, before, now)
        if not self.recommends:
            yield from extensions.unrecommended([], before, now)
