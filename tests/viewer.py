"""Traces that are written step by step without an IDE, and a viewer to follow them with."""

import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime

import numpy as np

from pixelide import Grade, Observation
from pixelide.models.results import Info
from pixelide.models.state import EditorState, Mark
from pixelide.traces.format import Header, Person, Step
from pixelide.traces.writer import TraceWriter

MARKS = (Mark(id=1, role="button", name="Run", box=(40, 20, 80, 40), point=(60, 30)),)
PERSON = Person(name="p1", consent="I agree.", consented=datetime.now(UTC), attempt=1)


class Scripted:
    """Each frame is one grey, whose level is the number of steps so far."""

    def __init__(self, parent, task="demo/one", *, text="a = 1\n", **header):
        self._writer = TraceWriter(parent, task)
        self._steps = 0
        self._editor = EditorState(path="main.py", text=text)
        self._seen = self._observed()
        self.folder = self._writer.folder
        fields = {"task_hash": "h", "instruction": "Do it.", "seed": 0, "options": {"mode": "pure"}, **header}
        begun = Header(task=task, versions={}, started=datetime.now(UTC), first=self._seen, **fields)
        self._writer.begin(begun)

    def screen(self):
        return np.full((200, 320, 3), self._steps, np.uint8), MARKS

    def _observed(self, **said):
        screenshot, marks = self.screen()
        obs = Observation(instruction="", screenshot=screenshot, show_screenshot=True, marks=marks, **said)
        return self._writer.store(obs, Info(editor=self._editor))

    def step(self, *actions, editor=(), said=(), **fields):
        self._steps += 1
        self._editor = self._editor.model_copy(update=dict(editor))
        before, self._seen = self._seen, self._observed(**dict(said))
        timing = {"number": self._steps, "time": datetime.now(UTC), "seconds": 0.1}
        done = {"given": list(actions), "actions": actions, "before": before, "after": self._seen}
        self._writer.append(Step(**timing, **done, **fields))
        return self

    def draft(self, *actions):
        timing = {"number": self._steps + 1, "time": datetime.now(UTC), "seconds": 0}
        self._writer.keep_draft(
            Step(**timing, given=None, actions=actions, before=self._seen, after=self._seen)
        )

    def end(self, score=1, changes=(), **header):
        self._writer.keep_changes(list(changes))
        self._writer.end(
            **{"ending": "finished", "steps": self._steps, "grade": Grade(score=score), **header}
        )
        return self.folder


@contextmanager
def viewer_on(path, *flags):
    """Yields the link that `pixelide view` prints."""
    command = [sys.executable, "-m", "pixelide", "view", str(path), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
