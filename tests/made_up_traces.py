"""Traces written without an IDE."""

from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np

from pixelide import Grade, Observation, Trace
from pixelide.models.options import Options
from pixelide.models.results import Info
from pixelide.models.standing import Standing
from pixelide.traces.format import Branch, Header, Person, Step
from pixelide.traces.writer import TraceWriter

SECRET = "The hidden test expects 8."
SIZE = (640, 480)
TAB = {"role": "tab", "name": "main.py", "box": [64, 48, 128, 96], "point": [96, 72]}
MARKS = [
    {"id": 1, **TAB},
    {"id": 2, "role": "button", "name": "Run", "box": [0, 0, 20, 20], "point": [9, 9]},
    *({"id": n, "role": "button", "name": "Close", "box": [n, 0, 9, 9], "point": [n, n]} for n in (3, 4)),
]
_minutes = count()


def person(name="ada", attempt=1):
    return Person(name=name, consent="Scripted.", consented=datetime.now(UTC), attempt=attempt)


def back_to(trace, step):
    return Branch(trace=trace, step=step, checkpoint=f"{trace}-{step}")


def made_up(parent, *steps, score=1, options=(), split="own", family=None, **header):
    """A step is its actions, or `Step`'s fields. After step n every pixel is n. `back` restores a step."""
    writer = TraceWriter(parent, "made/up")

    def seen(number, **more):
        frame = np.full((SIZE[1], SIZE[0], 3), number % 256, np.uint8)
        return writer.store(
            Observation(instruction="", screenshot=frame, show_screenshot=True), Info()
        ).model_copy(update={"marks": MARKS, **more})

    now, last = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(minutes=next(_minutes)), seen(0)
    fields = {
        "task": "made/up",
        "task_hash": "0",
        "standing": Standing(family=family, split=split, trainable=True),
        "instruction": "Do it.",
        "seed": 0,
        "options": Options(size=SIZE, **dict(options)).model_dump(mode="json"),
        "versions": {"pixelide": "0.1.0"},
        "ending": "finished",
        "grade": None if score is None else Grade(score=score, explanation=SECRET),
    }
    writer.begin(Header(started=now, first=last, **fields | header))
    for number, step in enumerate(steps, 1):
        step = {"actions": step} if isinstance(step, list) else dict(step)
        if "back" in step:
            step["restored"], last = back_to(writer.folder.name, back := step.pop("back")), seen(back)
        before, last = last.model_copy(update=step.pop("before", {})), seen(number, **step.pop("after", {}))
        step = {"given": step["actions"], **step}
        writer.append(Step(number=number, time=now, seconds=0, before=before, after=last, **step))
    return Trace(writer.folder)
