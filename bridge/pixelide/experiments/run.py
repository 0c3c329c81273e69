"""Playing one agent on many tasks, in parallel and resumably."""

import asyncio
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import psutil
from pydantic import BaseModel, computed_field

from pixelide.agents import make_player
from pixelide.agents.base import play
from pixelide.env.core import AsyncEnv
from pixelide.experiments.plan import Condition, Plan, PlannedTask
from pixelide.experiments.store import RunFolder
from pixelide.grading import grader_for
from pixelide.models.agents import AgentSettings
from pixelide.models.errors import Error, SetupError, TaskError, UsageError
from pixelide.models.options import Options
from pixelide.tasks.task import Task
from pixelide.traces.reader import Trace

_ATTEMPTS = 3
_BYTES_PER_ENVIRONMENT = 2**30


class Result(BaseModel, frozen=True):
    """One task's episode, or with `failure`, why there is none. A failure is never a score of 0."""

    task: str
    score: float | None = None
    steps: int | None = None
    trace: Path | None = None
    failure: str | None = None

    @classmethod
    def of(cls, trace: Trace) -> "Result":
        episode = trace.episode
        score = episode.grade.score if episode.grade else None
        return cls(task=episode.task, score=score, steps=episode.steps, trace=trace.folder.absolute())


class Summary(BaseModel, frozen=True):
    results: list[Result]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def graded(self) -> int:
        return sum(result.score is not None for result in self.results)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def solved(self) -> int:
        return sum(result.score == 1 for result in self.results)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def mean_score(self) -> float | None:
        return sum(result.score or 0 for result in self.results) / self.graded if self.graded else None


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0))
    return max(1, min(cores, 16, psutil.virtual_memory().available // _BYTES_PER_ENVIRONMENT))


async def run_tasks(
    tasks: Sequence[Task],
    agent: str,
    options: Options,
    out: Path,
    *,
    seed: int,
    jobs: int,
    on_result: Callable[[Result], None],
) -> Summary:
    """Play each task that has no graded episode in `out` yet. `on_result` hears of the earlier ones too."""
    for task in tasks:  # So that a broken one stops the run now, and not hours in.
        grader_for(task)
        make_player(AgentSettings(agent=agent), task, options)
    folder = RunFolder(out)
    stated = options.model_dump(mode="json", exclude={"trace"})
    condition = Condition(name=f"{agent}-{options.mode}", agent={"agent": agent}, options=stated)
    plan = Plan(tasks=[PlannedTask.of(task) for task in tasks], conditions=[condition], seed=seed)
    options = options.model_copy(update={"trace": folder.episodes})
    with folder.claimed():
        done = {}
        if folder.has_plan:
            stored = folder.plan()
            was = {"seed": stored.seed, **stored.conditions[0].agent, **stored.conditions[0].options}
            now = {"seed": seed, "agent": agent, **stated}
            if changed := [f"{k} was {was[k]!r}, not {now.get(k)!r}" for k in was if was[k] != now.get(k)]:
                raise UsageError(f"{out} holds a different run: {'; '.join(changed)}. Choose another --out.")
            done = {slot.task: trace for slot, trace in folder.each_graded()}
            every = {task.id: task for task in (*stored.tasks, *plan.tasks)}
            plan = plan.model_copy(update={"tasks": list(every.values())})
        for task in tasks:
            if task.id in done and done[task.id].episode.task_hash != task.hash:
                raise UsageError(f"{task.id} has changed since it was played in {out}. Choose another --out.")
        folder.save(plan)
        slots = asyncio.Semaphore(jobs)

        async def result_of(task: Task) -> Result:
            if task.id in done:
                result = Result.of(done[task.id])
            else:
                async with slots:
                    result = await _play(task, agent, options, seed)
            on_result(result)
            return result

        try:
            async with asyncio.TaskGroup() as group:
                playing = [group.create_task(result_of(task)) for task in tasks]
        except* Error as errors:
            raise errors.exceptions[0] from None
    return Summary(results=[each.result() for each in playing])


async def _play(task: Task, agent: str, options: Options, seed: int) -> Result:
    for _ in range(_ATTEMPTS):
        try:
            async with AsyncEnv(task, **dict(options)) as env:
                last = await play(
                    env,
                    make_player(AgentSettings(agent=agent), task, options),
                    seed=seed,
                    labels={"agent": agent},
                )
            return Result.of(Trace(str(last.info.trace)))
        except SetupError:
            raise
        except Error as error:
            failure = str(error)
            if isinstance(error, TaskError):
                break
    return Result(task=task.id, failure=failure)
