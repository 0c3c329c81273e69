"""One attempt at one task by a person: input goes to a live IDE, and a trace like an agent's comes out."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from pixelide.env.core import AsyncEnv
from pixelide.env.pool import Pool
from pixelide.ide.ide import Wrecked
from pixelide.models.actions import Finish, Move, TypeText, build_action
from pixelide.models.errors import ActionError, ChannelError, UsageError
from pixelide.models.messages import Refusal, Witness
from pixelide.models.options import Options, Size
from pixelide.models.results import Grade
from pixelide.recorder.events import AllReleased, Event, SenderClock
from pixelide.recorder.glances import Watcher
from pixelide.recorder.hands import Hands, is_typing
from pixelide.recorder.masking import Terminals
from pixelide.recorder.scribe import Entry, Scribe
from pixelide.recorder.steps import Moment, Steps
from pixelide.recorder.strokes import Stroke, Translator
from pixelide.sandbox.base import DeskSandbox
from pixelide.tasks.catalog import TaskName
from pixelide.tasks.task import Task
from pixelide.tools import StepContext
from pixelide.traces.format import Ending, Person

MAX_BACKLOG = 10_000
MAX_NOTE = 10_000
# Looking takes the page some milliseconds, which the next key of a word should not have to wait for.
_TYPING_GAP_SECONDS = 0.25
_LIMIT_POLL_SECONDS = 1
_CLOSING_SECONDS = 1


class Take:
    """Make one with `start`, and `close` it whatever happens."""

    def __init__(self, env: AsyncEnv, instruction: str, person: Person) -> None:
        self._env = env
        self._episode = episode = env.episode
        self.instruction = instruction
        self.size: Size = env.options.size
        self.desk: DeskSandbox = episode.ide.desk
        self.folder: Path = episode.recording.folder
        self.ending: Ending | None = None
        self.paused = False
        started = episode.recording.update(person=person).started
        self._began = time.monotonic() - (datetime.now(UTC) - started).total_seconds()
        self._limit: str | None = None
        self._clock = SenderClock()
        self._translator = Translator(self.size)
        self._hands = Hands(
            StepContext(env.options, episode.machine.files, episode.screen.settler, None, None)
        )
        self._terminals = Terminals(episode.workspace)
        self._watcher = Watcher(episode.screen, env.options.settle_timeout)
        self._steps = Steps(episode.recording, env.options.max_actions, started, self._began)
        self._scribe = Scribe(episode.ide, self._watcher, episode.recording, self._steps)
        self._queue: asyncio.Queue[Event | str] = asyncio.Queue()
        self._workers: list[asyncio.Task[None]] = []
        self._asked: asyncio.Future[tuple[Ending, Finish | None]] = asyncio.get_running_loop().create_future()
        self._life: asyncio.Task[Grade] | None = None
        self._last_write: asyncio.Future[None] | None = None

    @classmethod
    async def start(
        cls,
        task: TaskName | Task,
        options: Options,
        person: Person,
        *,
        seed: int | None = None,
        pool: Pool | None = None,
    ) -> Self:
        """Returns once input is being recorded. The trace goes under `options.trace`."""
        if not options.has_desk or not options.trace:
            raise UsageError(
                "Recording needs the IDE and a folder. Give `trace`, and a mode other than text."
            )
        if options.picture_size != options.size:
            raise UsageError(
                "A person sees the whole screen. Leave out screenshot_size, and scale on export."
            )
        env = AsyncEnv(task, pool=pool, **{**dict(options), "max_steps": None})
        try:
            self = cls(env, (await env.reset(seed=seed)).obs.instruction, person)
            await self._episode.ide.probe(Witness())
            await asyncio.gather(self._watcher.look([]), self._terminals.want_password())
        except BaseException:
            await env.close()
            raise
        self._life = asyncio.create_task(self._live())
        return self

    @property
    def steps(self) -> int:
        return self._steps.count

    def send(self, event: Event) -> None:
        """Give the IDE this input, after all that was sent before. Ignored while paused and once ended."""
        if self.paused or self.ending:
            return
        # Letting go is never refused, or a key could stay down.
        if self._queue.qsize() >= MAX_BACKLOG and not isinstance(event, AllReleased):
            raise ActionError(f"The IDE is {MAX_BACKLOG:,} inputs behind. Wait until it has caught up.")
        placed = self._clock.place(event.time, time.monotonic() - self._began)
        self._queue.put_nowait(event.model_copy(update={"time": round(placed, 4)}))

    def note(self, text: str) -> None:
        """Attach this to the latest step, in place of any earlier note."""
        if self.ending:
            raise UsageError("This attempt has ended, so it takes no more notes.")
        if self._queue.empty() and not (self.steps or self._watcher.inputs):
            raise UsageError("A note belongs to a step, and there is none yet. Do something first.")
        if len(text) > MAX_NOTE:
            raise UsageError(f"A note has at most {MAX_NOTE:,} characters, not {len(text):,}. Shorten it.")
        self._queue.put_nowait(text)

    async def pause(self) -> None:
        """Take no input from now on. Returns once all before it is in the trace, which then rests."""
        if self.paused or self.ending:
            return
        self._let_go()
        self.paused = True
        await self._caught_up()
        if self.paused and not self.ending:
            await self._scribe.write()
            self._steps.interrupt()
            self._watcher.paused = self.paused

    def resume(self) -> None:
        if self._watcher.paused:
            self._scribe.take_events()
        self.paused = self._watcher.paused = False
        self._watcher.wake()

    async def end(
        self, ending: Literal["finished", "redone", "skipped", "stopped"], answer: str | None = None
    ) -> Grade:
        """Finish the trace and grade the work. A person may be shown the score, never the explanation."""
        finish = build_action({"type": "finish", "answer": answer}) if ending == "finished" else None
        if not self.ending:
            self._let_go()
            self.ending = ending
            self._asked.set_result((ending, finish if isinstance(finish, Finish) else None))
        return await self.ended()

    async def ended(self) -> Grade:
        """Wait for the end, which a limit or a wrecked IDE brings unasked. Raises if recording failed."""
        assert self._life is not None
        return await asyncio.shield(self._life)

    async def close(self) -> None:
        """Stop everything. An attempt that has not ended is left as `stopped`, without a grade."""
        life, self.ending = self._life, self.ending or "stopped"
        try:
            if life:
                await self._caught_up(_CLOSING_SECONDS)
                life.cancel()
                await asyncio.gather(life, return_exceptions=True)
                await self._stop_workers()
            if self._env.running and not self._episode.ending:
                await self._write_last_step()
                self._episode.ending = "stopped"
                self._episode.recording.end(ending="stopped", steps=0)
        finally:
            await self._env.close()

    def _let_go(self) -> None:
        self._queue.put_nowait(AllReleased(time=round(self._clock.stamp(time.monotonic() - self._began), 4)))

    async def _caught_up(self, timeout: float | None = None) -> None:
        joined = asyncio.create_task(self._queue.join())
        try:
            await asyncio.wait([joined, *self._workers], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        finally:
            joined.cancel()

    async def _live(self) -> Grade:
        jobs = self._play(), self._scribe.run(), self._watcher.run(), self._await_limit()
        self._workers = [asyncio.create_task(job) for job in jobs]
        waited: list[asyncio.Future[Any]] = [self._asked, *self._workers]
        await asyncio.wait(waited, return_when=asyncio.FIRST_COMPLETED)
        ending, finish = self._asked.result() if self._asked.done() else ("stopped", None)
        self.ending = ending
        try:
            await self._caught_up()
            stopped = [worker for worker in self._workers if worker.done()]
            await self._stop_workers()
            for worker in stopped:
                worker.result()
            self.resume()
            await self._scribe.write()
            await self._watcher.settle()
        except Wrecked:
            ending, finish = "wrecked", None
        if self._limit:
            ending, finish = "limit", None
        self.ending = ending
        await self._write_last_step()
        if finish:
            await self._env.step(finish)
        self._episode.ending = self.ending = self._episode.ending or ending
        try:
            return await self._env.stop()
        finally:
            if self._limit:
                self._episode.recording.update(limit_reached=self._limit)

    async def _stop_workers(self) -> None:
        for worker in self._workers:
            worker.cancel()
        await asyncio.gather(*self._workers, return_exceptions=True)

    async def _write_last_step(self) -> None:
        """Once, and whole, whoever is cancelled meanwhile."""
        self._last_write = self._last_write or asyncio.ensure_future(self._scribe.write(self._moment()))
        await asyncio.shield(self._last_write)

    async def _await_limit(self) -> None:
        while not self._limit:
            await asyncio.sleep(_LIMIT_POLL_SECONDS)
            self._limit = await self._episode.machine.site.limit_reached()

    async def _play(self) -> None:
        while True:
            event = await self._queue.get()
            if isinstance(event, str):
                self._scribe.enter(Entry(None, note=event))
            elif strokes := self._translator.translate(event, time.monotonic()):
                for stroke in strokes:
                    await self._strike(stroke, event if stroke is strokes[-1] else None)
            else:
                self._scribe.enter(Entry(event))
            self._queue.task_done()

    def _moment(self) -> Moment:
        glance = self._watcher.latest
        return Moment(glance, self._watcher.inputs - glance.inputs, self._episode.ide.take_restarts())

    async def _strike(self, stroke: Stroke, event: Event | None) -> None:
        watcher = self._watcher
        # Where the IDE is restarting the input is lost, and the next step's observation says so.
        with suppress(ChannelError, Refusal):
            await self._hands.catch_up(stroke, watcher.latest.view.editor)
        # Asked first, since the prompt may be gone once it has its keys.
        wants_password = is_typing(stroke) and await self._terminals.want_password()
        entry = Entry(event, stroke, self._moment(), wants_password, self._scribe.take_events())
        stroke.at = time.monotonic()
        if not isinstance(stroke.action, Move):
            watcher.inputs += 1
            watcher.not_before = stroke.at + isinstance(stroke.action, TypeText) * _TYPING_GAP_SECONDS
        if stroke.pasted:  # That can take long, and a crash meanwhile should not lose it.
            self._scribe.enter(entry)
        with suppress(ChannelError, Refusal, ActionError):
            await self._hands.play(stroke)
        self._scribe.played = watcher.inputs
        if not stroke.pasted:
            self._scribe.enter(entry)
