"""One episode, from its sandbox's start to its grade."""

import asyncio
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime

from pixelide.channel.replies import Gone
from pixelide.desk.marked import draw_marks
from pixelide.desk.scale import Scale
from pixelide.env.recording import Recording
from pixelide.env.turn import play_turn
from pixelide.grading import Grader, Submission
from pixelide.ide.ide import Ide, Wrecked
from pixelide.ide.settings import Settings, zoom_level
from pixelide.ide.settle import Settler, View
from pixelide.models.actions import Action
from pixelide.models.errors import ActionError, ChannelError, TaskError
from pixelide.models.files import Files
from pixelide.models.messages import Refusal, RunCommand
from pixelide.models.options import Options
from pixelide.models.results import Grade, Info, Observation, Outcome, Pixels
from pixelide.models.state import Mark
from pixelide.sandbox.base import WORK_ROOT, Backend, Sandbox, SiteSpec
from pixelide.sandbox.commands import run_script
from pixelide.sandbox.transfer import TooLarge, get_files, put_files, take_snapshot
from pixelide.tasks.task import Task
from pixelide.tools import StepContext
from pixelide.traces.format import Ending, Json

_SETUP_TIMEOUT = 600
_FIRST_VIEW_TIMEOUT = 30
_INTERRUPTED = "The IDE restarted during this step, so its actions may be incomplete."


async def _furnish(workspace: Sandbox, task: Task) -> Files:
    """Put in the task's files and run its setup. Returns the work root as the agent will find it."""
    await put_files(workspace, WORK_ROOT, task.workspace)
    if not task.spec.setup:
        return task.workspace
    result = await run_script(workspace, f"set -e\n{task.spec.setup}", timeout=_SETUP_TIMEOUT, cwd=WORK_ROOT)
    if result.exit_code != 0:
        raise TaskError(f"The setup of {task.id} failed: {result.stderr[-1000:] or 'no output'}")
    files = await get_files(workspace, WORK_ROOT)
    if missing := [path for path in task.spec.open if path not in files]:
        raise TaskError(f"{task.id} opens {missing[0]!r}, which is not there after its setup. Fix `open`.")
    return files


class Episode:
    ide: Ide
    workspace: Sandbox
    _settler: Settler
    _view: View
    _start: Files

    def __init__(self, task: Task, grader: Grader, backend: Backend, options: Options) -> None:
        self._task = task
        self._grader = grader
        self._backend = backend
        self._options = options
        self._scale = Scale(options.size, options.picture_size)
        self._cleanup = AsyncExitStack()
        self._recording: Recording | None = None
        self._steps = 0
        self._answer: str | None = None
        self._final_grade: Grade | None = None
        self.ending: Ending | None = None

    async def start(self, settings: Settings, seed: int | None, labels: Json) -> Outcome:
        spec, options = self._task.spec, self._options
        site = await self._backend.start(SiteSpec(spec.toolchain, ide=True))
        self._cleanup.push_async_callback(site.close)
        self.workspace = site.workspace
        self.ide = await Ide.boot(site, options.size, zoom_level(settings), self._cleanup)
        self._settler = Settler(self.ide, options.settle_timeout)

        self._start = await _furnish(self.workspace, self._task)
        await self.ide.load(settings, spec.open)
        self._view = await self._settler.view(elements=options.marks, timeout=_FIRST_VIEW_TIMEOUT)
        self.ide.channel.take_events()
        self.ide.take_restarts()

        if options.trace:
            self._recording = Recording(options.trace, self._task)
            self._cleanup.push_async_callback(asyncio.to_thread, self._recording.close)
        outcome = self._outcome("", "")
        if self._recording:
            self._recording.start(outcome, options, seed, labels, self.ide.browser.version)
        return outcome

    async def step(self, turn: object, annotations: Json) -> Outcome:
        began, clock = datetime.now(UTC), time.monotonic()
        marks = self._view.elements if self._options.marks else None
        context = StepContext(self.ide, self._settler, self._scale, marks)
        begun: list[Action] = []
        self._steps += 1
        try:
            error = await self._act(turn, context, begun)
            if await self._look():
                error = error or _INTERRUPTED
        except Wrecked as wreck:
            error, self.ending = str(wreck), "wrecked"
            self._view = replace(
                self._view, frame=self._settler.frame(), elements=[], waiting_for=["VS Code"]
            )
        except Exception:
            self.ide.display.require_alive()  # X libraries have errors of their own for this.
            raise
        if context.finished:
            self.ending, self._answer = "finished", context.answer
        elif self._steps == self._options.max_steps:
            self.ending = self.ending or "step_limit"

        outcome = self._outcome("\n".join(context.output), error, tuple(context.images))
        if self._recording:
            timing = (self._steps, began, time.monotonic() - clock)
            self._recording.step(timing, turn, begun, context.hit, annotations, outcome)
        if not self.ending:
            return outcome
        grade = await self.conclude()
        ended = {"terminated": self.ending == "finished", "truncated": self.ending != "finished"}
        info = outcome.info.model_copy(update={"grade": grade})
        return outcome.model_copy(update={"reward": grade.score, "info": info, **ended})

    async def _act(self, turn: object, context: StepContext, begun: list[Action]) -> str:
        """Returns the agent's error, if any."""
        if not await self.ide.is_responsive():
            await self._look()
        try:
            await play_turn(turn, self._options, context, begun)
        except (ActionError, Refusal) as error:
            return str(error).encode(errors="replace").decode()
        except ChannelError as error:
            if not isinstance(error, Gone):
                await self._recover()
            return _INTERRUPTED
        return ""

    async def _look(self, recoveries: int = 0) -> int:
        """Bring the view up to date. Returns how often the IDE had to be recovered for that."""
        try:
            self._view = await self._settler.view(elements=self._options.marks)
        except (ChannelError, Refusal) as error:
            if recoveries == 2:
                raise Wrecked(f"VS Code keeps failing. {error}") from error
            await self._recover()
            return await self._look(recoveries + 1)
        return recoveries

    async def run_command(self, call: RunCommand) -> None:
        with suppress(Gone):  # The command may reload the window.
            await self.ide.host(call)
        await self._settler.settle()

    async def _recover(self) -> None:
        editor = self._view.editor
        files = {buffer.path for buffer in editor.buffers if not buffer.path.startswith("Untitled-")}
        await self.ide.recover(
            [tab for tab in dict.fromkeys([editor.path, *editor.tabs]) if tab and tab in files]
        )

    def _outcome(self, text: str, error: str, images: tuple[Pixels, ...] = ()) -> Outcome:
        view = self._view
        screenshot = self._scale.shrink(view.frame)
        marks = marked = None
        if self._options.marks:
            elements = map(self._scale.element, view.elements)
            marks = tuple(Mark(id=number, **vars(element)) for number, element in enumerate(elements, 1))
            marked = draw_marks(screenshot, marks)
        instruction = self._task.spec.instruction
        return Outcome(
            obs=Observation(
                instruction=instruction,
                text=text,
                images=images,
                error=error,
                screenshot=screenshot,
                marks=marks,
                marked=marked,
            ),
            info=Info(
                settled=not view.waiting_for,
                waiting_for=view.waiting_for,
                recovered=self.ide.take_restarts(),
                editor=view.editor,
                events=self.ide.channel.take_events(),
                trace=self._recording and str(self._recording.folder),
            ),
        )

    async def grade(self) -> Grade:
        try:
            snapshot = await take_snapshot(self.workspace)
        except TooLarge as error:
            return Grade(score=0, explanation=f"The work cannot be graded: {error}")
        grade = await self._grader.grade(
            Submission(self._task, self._start, snapshot, self._answer, self._backend)
        )
        if unsaved := [buffer.path for buffer in self._view.editor.buffers if buffer.dirty]:
            note = f"Left unsaved, so graded without those edits: {', '.join(unsaved)}."
            grade = grade.model_copy(update={"explanation": f"{note}\n{grade.explanation}"})
        return grade

    async def conclude(self) -> Grade:
        """End the episode where it stands, and grade it."""
        if self._final_grade:
            return self._final_grade
        self.ending = self.ending or "stopped"
        if self._recording:
            self._recording.update(ending=self.ending, steps=self._steps, answer=self._answer)
        self._final_grade = await self.grade()
        if self._recording:
            self._recording.update(grade=self._final_grade)
        return self._final_grade

    async def close(self) -> None:
        await self._cleanup.aclose()
