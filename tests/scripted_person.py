"""Raw input as a person at the recorder's page would give it, from a script."""

import asyncio
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import numpy as np

from pixelide import Trace
from pixelide.models.options import Options
from pixelide.recorder.events import parse_event
from pixelide.recorder.take import Take
from pixelide.sandbox.transfer import get_files
from pixelide.traces.format import Person

PERSON = Person(name="scripted", consent="I agree.", consented=datetime(2027, 1, 1, tzinfo=UTC), attempt=1)


async def files_of(workspace):
    return {path: entry.content for path, entry in (await get_files(workspace, workspace.work_root)).items()}


class Script:
    """Makes events for `send`, which takes a kind and its fields."""

    def keys(self, *chords):
        for chord in chords:
            names = chord.split("+") if len(chord) > 1 else [chord]
            for name in names:
                self.send("key_down", key=name)
            for name in reversed(names):
                self.send("key_up", key=name)

    def move(self, point):
        self.send("move", x=point[0], y=point[1])

    def press(self, point, **fields):
        self.move(point)
        self.send("button_down", x=point[0], y=point[1], **fields)

    def release(self, point, **fields):
        self.send("button_up", x=point[0], y=point[1], **fields)

    def click(self, point, **fields):
        self.press(point, **fields)
        self.release(point, **fields)


class Visitor(Script):
    def __init__(self, take):
        self.take = take

    def send(self, kind, **fields):
        self.take.send(parse_event({"kind": kind, "time": time.monotonic(), **fields}))

    async def type(self, text, gap=0):
        for char in text:
            self.keys({"\n": "Enter", "\b": "Backspace", "\t": "Tab"}.get(char, char))
            await asyncio.sleep(gap)

    async def glide(self, start, end, stops=25):
        for point in np.linspace(start, end, stops).round().astype(int).tolist():
            self.move(point)
            await asyncio.sleep(1 / 60)

    @property
    def ide(self):
        return self.take._episode.ide

    @property
    def view(self):
        return self.take._watcher.latest.view

    async def until(self, condition=lambda view: True):
        """Wait, as a person does, until the screen shows what they did and `condition` holds of it."""
        watcher = self.take._watcher
        try:
            async with asyncio.timeout(30):
                await self.take._feed.queue.join()
                while watcher.latest.inputs < watcher.inputs or not (found := condition(self.view)):
                    await asyncio.sleep(0.02)
        except TimeoutError:
            raise AssertionError(f"Still not so: {self.view.editor}, {self.view.elements}") from None
        return found

    async def find(self, role, name):
        def point(view):
            return next((e.point for e in view.elements if e.role == role and e.name.startswith(name)), None)

        return await self.until(point)

    async def files(self):
        return await files_of(self.take._episode.workspace)

    @property
    def trace(self):
        return Trace(self.take.folder)


@asynccontextmanager
async def visiting(task, traces, **options):
    take = await Take.start(task, Options(trace=traces, **options), PERSON, seed=0)
    try:
        yield Visitor(take)
    finally:
        await take.close()
