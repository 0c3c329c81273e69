"""One episode, from its sandbox's start to its grade."""

import asyncio
import time
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from functools import partial

from pixelide.env.machine import Machine
from pixelide.env.recording import Recording
from pixelide.env.screen import Screen
from pixelide.env.turn import play_turn
from pixelide.grading import Grader, Submission
from pixelide.grading.limited import grade_within_limits
from pixelide.ide.ide import Ide, Wrecked
from pixelide.ide.server import provide_settings
from pixelide.ide.settings import settings_file
from pixelide.models.actions import Action, FileAction
from pixelide.models.errors import ActionError, Error, TaskError, UsageError
from pixelide.models.files import Files
from pixelide.models.messages import Refusal
from pixelide.models.options import Options
from pixelide.models.pictures import SUFFIXES, decode_picture
from pixelide.models.results import Grade, Info, Observation, Outcome, Pixels
from pixelide.sandbox.base import HOME, Sandbox
from pixelide.sandbox.commands import run_script
from pixelide.sandbox.transfer import TooLarge, get_files, put_files, take_snapshot
from pixelide.tasks.task import Task
from pixelide.tools import StepContext
from pixelide.traces.changes import file_changes
from pixelide.traces.format import Ending, Json

_SETUP_TIMEOUT = 600


async def _furnish(workspace: Sandbox, task: Task) -> Files:
    """Put in the task's files and run its setup. Returns the work root as the agent will find it."""
    root = workspace.work_root
    await put_files(workspace, root, task.workspace)
    if task.spec.setup:
        result = await run_script(workspace, f"set -e\n{task.spec.setup}", timeout=_SETUP_TIMEOUT, cwd=root)
        if result.exit_code != 0:
            raise TaskError(f"The setup of {task.id} failed: {result.stderr[-1000:] or 'no output'}")
    elif not task.spec.image:
        return task.workspace
    files = await get_files(workspace, root)
    if missing := [path for path in task.spec.open if path not in files]:
        raise TaskError(f"{task.id} opens {missing[0]!r}, which is not there after its setup. Fix `open`.")
    return files


def _task_images(task: Task, files: Files) -> list[Pixels]:
    spec = task.spec
    opened = [path for path in spec.open if path.lower().endswith(SUFFIXES)]
    pictures = []
    for path in dict.fromkeys(filter(None, [spec.reference_image, *opened])):
        try:
            pictures.append(decode_picture(files[path].content))
        except (KeyError, ActionError):
            raise TaskError(f"The image {path} of {task.id} is missing or damaged. Replace it.") from None
    return pictures


async def _act(turn: object, context: StepContext, begun: list[Action]) -> str:
    """Returns the agent's error, if any."""
    try:
        await play_turn(turn, context, begun)
    except (ActionError, Refusal) as error:
        return str(error).encode(errors="replace").decode()
    return ""


class Episode:
    _start: Files

    def __init__(self, task: Task, grader: Grader, machine: Machine, options: Options) -> None:
        self._task = task
        self._grader = grader
        self.machine = machine
        self.workspace = machine.site.workspace
        self._files = machine.files
        self._options = options
        self._screen = Screen(machine.ide, options) if machine.ide else None
        self._cleanup = AsyncExitStack()
        self._cleanup.push_async_callback(machine.close)
        self._recording: Recording | None = None
        self._steps = 0
        self._start_home: Files | None = None
        self._limit_reached: str | None = None
        self._answer: str | None = None
        self._final_grade: Grade | None = None
        self.ending: Ending | None = None

    @property
    def screen(self) -> Screen:
        if self._screen is None:
            raise UsageError("Text mode has no IDE. Choose another mode for this.")
        return self._screen

    @property
    def recording(self) -> Recording:
        if self._recording is None:
            raise UsageError("This episode leaves no trace. Give `trace` a folder.")
        return self._recording

    @property
    def ide(self) -> Ide:
        return self.screen.ide

    async def start(self, seed: int | None, labels: Json) -> Outcome:
        spec, options, settings = self._task.spec, self._options, self.machine.blueprint.settings
        self._start = await _furnish(self.workspace, self._task)
        kinds = [Action.registry[name] for name in sorted(options.actions)]
        if any(issubclass(kind, FileAction) for kind in kinds):
            await self._files.start()
        if self._screen:
            await self.machine.show(spec.open)
            await self._screen.first_look()
        if getattr(self._grader, "compares_home", False):
            await provide_settings(self.workspace, settings_file(settings))  # Text mode has none yet.
            self._start_home = await get_files(self.workspace, HOME)

        if options.trace:
            self._recording = Recording(options.trace, self._task)
            self._cleanup.push_async_callback(asyncio.to_thread, self._recording.close)
        context = self._context()
        if not self._screen:  # With a screen, they are opened there.
            context.images += _task_images(self._task, self._start)
        outcome = self._outcome(context, "", [])
        if self._recording:
            browser = self.ide.browser.version if self._screen else None
            self._recording.start(
                outcome,
                options,
                seed,
                labels,
                browser,
                limits=self.machine.blueprint.site.limits.model_dump(),
                unenforced=self.machine.site.unenforced,
            )
        return outcome

    def _context(self) -> StepContext:
        screen = self._screen
        marks = screen.view.elements if screen and self._options.marks else None
        desk = screen.settler if screen else None
        return StepContext(self._options, self._files, desk, marks, self._task.spec.reference_image)

    async def step(self, turn: object, annotations: Json) -> Outcome:
        began, clock = datetime.now(UTC), time.monotonic()
        context = self._context()
        begun: list[Action] = []
        self._steps += 1
        act = partial(_act, turn, context, begun)
        try:
            error = await (self._screen.around(act) if self._screen else act())
        except Wrecked as wreck:
            error, self.ending = str(wreck), "wrecked"
        except Error as failure:
            # With no room in the workspace, the helper or the IDE may fail to restart.
            if not await self.machine.site.limit_reached():
                raise
            error = str(failure)
        self._limit_reached = await self.machine.site.limit_reached()
        if self._limit_reached:
            error, self.ending = self._limit_reached, "limit"
        if context.finished:
            self.ending, self._answer = "finished", context.answer
        elif self._steps == self._options.max_steps:
            self.ending = self.ending or "step_limit"

        outcome = self._outcome(context, error, begun)
        if self._recording:
            timing = (self._steps, began, time.monotonic() - clock)
            self._recording.step(timing, turn, begun, context.targets, annotations, outcome)
        if not self.ending:
            return outcome
        grade = await self.conclude()
        ended = {"terminated": self.ending == "finished", "truncated": self.ending != "finished"}
        info = outcome.info.model_copy(update={"grade": grade})
        return outcome.model_copy(update={"reward": grade.score, "info": info, **ended})

    def _outcome(self, context: StepContext, error: str, begun: list[Action]) -> Outcome:
        seen, known = {}, {}
        if self._screen:
            files_alone = begun and all(isinstance(action, FileAction) for action in begun)
            seen = {**self._screen.observed(), "show_screenshot": not files_alone}
            known = self._screen.take_info()
        said = {"text": context.text, "images": tuple(context.images), "error": error}
        instruction = self._task.instruction(self._options.hint, self.workspace.work_root)
        trace = self._recording and str(self._recording.folder)
        return Outcome(
            obs=Observation(instruction=instruction, outputs=context.outputs, **said, **seen),
            info=Info(exit_code=context.exit_code, trace=trace, limit_reached=self._limit_reached, **known),
        )

    async def grade(self, *, final: bool = False) -> Grade:
        reads = getattr(self._grader, "reads", None)
        try:
            snapshot = await take_snapshot(self.workspace, reads)
        except TooLarge as error:
            return Grade(score=0, explanation=f"The work cannot be graded: {error}")
        if final and self._recording:
            start = {path: entry for path, entry in self._start.items() if reads is None or path in reads}
            self._recording.keep_changes(await asyncio.to_thread(file_changes, start, snapshot.work))
        grade = await grade_within_limits(
            self._grader,
            Submission(
                self._task, self._start, snapshot, self._answer, self.machine.backend, self._start_home
            ),
        )
        buffers = self._screen.view.editor.buffers if self._screen else []
        if unsaved := [buffer.path for buffer in buffers if buffer.dirty]:
            note = f"Left unsaved, so graded without those edits: {', '.join(unsaved)}."
            grade = grade.model_copy(update={"explanation": f"{note}\n{grade.explanation}"})
        return grade

    async def conclude(self, agent_error: str | None = None) -> Grade:
        """End the episode where it stands, and grade it."""
        if self._final_grade:
            return self._final_grade
        self.ending = self.ending or "stopped"
        if self._recording:
            self._recording.end(
                ending=self.ending,
                limit_reached=self._limit_reached,
                steps=self._steps,
                answer=self._answer,
                agent_error=agent_error,
            )
        self._final_grade = await self.grade(final=True)
        if self._recording:
            self._recording.update(grade=self._final_grade)
        return self._final_grade

    async def close(self) -> None:
        await self._cleanup.aclose()
