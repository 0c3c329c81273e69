"""Playing a trace again in a fresh environment, and comparing the two. docs/export.md gives the rules."""

import asyncio
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel, computed_field

from pixelide.dialects import MAX_ACTIONS_PER_TEXT, mistake
from pixelide.env import background
from pixelide.env.core import AsyncEnv
from pixelide.experiments import divergence
from pixelide.experiments.divergence import Divergence, differing
from pixelide.models.errors import TaskError
from pixelide.models.results import Grade
from pixelide.tasks.catalog import TaskName, find_task
from pixelide.traces.format import Json, Seen, Step
from pixelide.traces.reader import Trace

_LOOK = {"type": "wait", "seconds": 0.2}
# How long the IDE is given to catch up, at least and at most, where the trace shows that it had the time.
_PATIENCE = (2, 30)
_EXACT = {"read", "write", "replace", "insert"}
# Their output is measurements, or the page's own counters.
_NEVER_ALIKE = {"profile", "dom"}
_LISTED = 8


class Replay(BaseModel):
    """`steps` counts those that were played. `notes` say what was not compared, or has changed since."""

    trace: str
    task: str
    task_changed: bool = False
    steps: int = 0
    divergences: list[Divergence] = []
    files_compared: bool = False
    recorded_grade: Grade | None
    grade: Grade | None = None
    notes: list[str] = []
    replay_trace: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def diverged(self) -> bool:
        return bool(self.divergences)

    def lines(self) -> list[str]:
        """The first step that diverged, then the final files and the grade."""
        steps = list(dict.fromkeys(each.step for each in self.divergences if each.step is not None))
        shown = [each for each in self.divergences if each.step in (*steps[:1], None)]
        scores = [f"{grade.score:g}" if grade else "none" for grade in (self.grade, self.recorded_grade)]
        files = ", and the final files" * self.files_compared
        return [
            f"{self.task} diverged."
            if shown
            else f"{self.task} did not diverge in {self.steps} steps{files}.",
            *(line for each in shown[:_LISTED] for line in each.lines()),
            *[f"And {len(shown) - _LISTED} more. --json lists them."] * (len(shown) > _LISTED),
            *[f"Later steps that differ: {_numbers(steps[1:])}."] * (len(steps) > 1),
            f"Score: {scores[0]} (recorded: {scores[1]})",
            *(f"Note: {note}" for note in self.notes),
            *[f"Trace: {self.replay_trace}"] * bool(self.replay_trace),
        ]


def _numbers(steps: list[int]) -> str:
    rest = f" and {len(steps) - _LISTED} more" * (len(steps) > _LISTED)
    return ", ".join(map(str, steps[:_LISTED])) + rest


def replay(trace: Trace | str | os.PathLike[str], **choices: Any) -> Replay:
    """As `replay_async`, for code that does not await."""
    return background.run(replay_async(trace, **choices))


async def replay_async(
    trace: Trace | str | os.PathLike[str],
    *,
    task: TaskName | None = None,
    backend: str | None = None,
    paced: bool = False,
    out: str | os.PathLike[str] | None = None,
) -> Replay:
    """`task` and `backend` replace the stored ones. `paced` keeps the pauses, and `out` the new trace."""
    trace = trace if isinstance(trace, Trace) else Trace(trace)
    episode = trace.episode
    try:
        found = find_task(task or episode.task)
    except TaskError as error:
        raise TaskError(f"{error} If the trace's task has moved, name it with --task.") from None
    with ExitStack() as stack:
        # Looking again takes steps of its own, so the recorded limit must not end the replay.
        options: dict[str, Any] = {**episode.options, "max_steps": None}
        options["backend"] = backend or options.get("backend")
        options["trace"] = out or stack.enter_context(tempfile.TemporaryDirectory(prefix="pixelide-replay-"))
        async with AsyncEnv(found, **options) as env:
            result = await _Replayer(trace, env, paced=paced).play()
    return result if out else result.model_copy(update={"replay_trace": None})


def _turn(step: Step) -> Any:
    """`given` makes the same mistake again. Otherwise `actions` is surer, as JSON may not hold `given`."""
    if step.after.error:
        return step.given if step.actions else mistake(step.after.error)
    starts = range(0, len(step.actions), MAX_ACTIONS_PER_TEXT)
    return [step.actions[start : start + MAX_ACTIONS_PER_TEXT] for start in starts]


def _text_of(step: Step, *kinds: str) -> str:
    given = (
        action.get("command") or action.get("text") for action in step.actions if action["type"] in kinds
    )
    return "\n".join(map(str, given))


class _Replayer:
    _own: Trace
    _own_steps: Iterator[Step]

    def __init__(self, trace: Trace, env: AsyncEnv, *, paced: bool) -> None:
        self._trace, self._env, self._paced = trace, env, paced
        episode = trace.episode
        self._result = Replay(trace=str(trace.folder), task=episode.task, recorded_grade=episode.grade)
        self._typed = ""
        self._noted: dict[str, list[int]] = {}

    async def play(self) -> Replay:
        episode, result = self._trace.episode, self._result
        labels: Json = {"agent": "replay", "replay_of": self._trace.folder.resolve().name}
        outcome = await self._env.reset(seed=episode.seed, labels=labels)
        self._own = Trace(Path(str(outcome.info.trace)))
        self._own_steps = self._own.steps()
        self._note_changes()
        result.divergences += differing(0, "the instruction", episode.instruction, outcome.obs.instruction)
        await self._compare_ide(0, episode.first, self._own.episode.first, _PATIENCE[0])

        earlier, began = episode.started, time.monotonic()
        for step, following in pairwise(chain(self._trace.steps(), [None])):
            assert step
            if ending := self._env.episode.ending:
                result.divergences += differing(step.number - 1, "the episode", "went on", f"ended: {ending}")
                break
            if self._paced:
                await asyncio.sleep((step.time - earlier).total_seconds() - (time.monotonic() - began))
            began = time.monotonic()
            await self._step(step, step.seconds + ((following or step).time - earlier).total_seconds())
            earlier = step.time
            result.steps += 1
        await self._compare_end()
        result.notes += [f"{note} (step {_numbers(steps)})." for note, steps in self._noted.items()]
        return result

    async def _act(self, turn: Any) -> Step:
        """The step as this replay's own trace holds it, so that like is compared with like."""
        await self._env.step(turn)
        return next(self._own_steps)

    async def _step(self, step: Step, seconds: float) -> None:
        number, found = step.number, self._result.divergences
        if step.annotations.get("masked"):
            self._note("Keys were masked, so the mask was typed in their place", number)
        if not (turn := _turn(step)):
            return
        own = await self._act(turn)
        self._typed = f"{self._typed}{_text_of(step, 'type')}"[-10_000:]
        kinds = {str(action["type"]) for action in step.actions}
        after = step.after
        if kinds & _NEVER_ALIKE:
            self._note("A profile's or the DOM's text is not compared", number)
            after = after.model_copy(update={"text": own.after.text})
        commands = None if kinds <= _EXACT else _text_of(step, "bash")
        found += (results := list(divergence.in_results(number, after, own.after, commands)))
        if not results and after.text != own.after.text:
            self._note("The output differs in times, ids or the like", number)
        if step.before.settled:
            found += divergence.in_targets(number, step.targets or [], own.targets or [])
        await self._compare_ide(number, step.after, own.after, min(max(seconds, _PATIENCE[0]), _PATIENCE[1]))

    async def _compare_ide(self, number: int, recorded: Seen, own: Seen, patience: float) -> None:
        if self._trace.episode.person:
            recorded = divergence.without_hover(recorded)
        if recorded.editor is None:
            return
        deadline = time.monotonic() + patience
        while found := list(divergence.in_editor(number, recorded.editor, own.editor or {}, self._typed)):
            if not recorded.settled:
                self._note("The IDE differs where the trace did not see it at rest", number)
                return
            may_look = "wait" in self._env.options.actions and not self._env.episode.ending
            if not may_look or self._result.diverged or time.monotonic() > deadline:
                self._result.divergences += found
                return
            own = (await self._act(_LOOK)).after
        if recorded.frame != own.frame:
            self._note("The state is the same, but not every pixel", number)

    async def _compare_end(self) -> None:
        result = self._result
        result.grade = await self._env.stop()
        result.replay_trace = str(self._own.folder)
        recorded, own = self._trace.changes(), self._own.changes()
        if recorded is None:
            result.notes.append("The trace holds no final files, so they were not compared.")
        elif own is None:
            result.divergences += differing(None, "the files", "stored", "too large to store")
        else:
            result.files_compared = True
            result.divergences += divergence.in_files(recorded, own)
        if result.recorded_grade:
            result.divergences += divergence.in_grade(result.recorded_grade, result.grade)
        else:
            result.notes.append("The trace has no grade to compare with.")

    def _note(self, note: str, number: int) -> None:
        self._noted.setdefault(note, []).append(number)

    def _note_changes(self) -> None:
        then, now, result = self._trace.episode, self._own.episode, self._result
        if then.task_hash != now.task_hash:
            result.task_changed = True
            hashes = f"its hash was {then.task_hash[:12]} and is {now.task_hash[:12]}"
            result.notes.append(f"The task has changed since the trace was made: {hashes}.")
        if changed := [name for name, was in then.versions.items() if now.versions.get(name) != was]:
            result.notes.append(f"These have other versions than the trace names: {', '.join(changed)}.")
