"""A person's gestures, each between two glances, as the steps of a trace."""

import asyncio
import math
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from pixelide.channel.host import MAX_EVENTS
from pixelide.env.recording import Recording, action_fields
from pixelide.models.actions import MouseDown, Move
from pixelide.models.results import Info, Observation
from pixelide.models.state import IdeEvent, Mark
from pixelide.recorder.glances import Moment
from pixelide.recorder.merging import Gesture, Merger
from pixelide.recorder.strokes import Stroke, point_of
from pixelide.traces.format import Json, Lag, Seen, Step


@dataclass
class _Draft:
    gesture: Gesture
    number: int
    moment: Moment
    before: Seen | None = None
    events: list[IdeEvent] = field(default_factory=list)
    note: str = ""


class Steps:
    """A step ends where the next begins. Until then it is a draft, which a reader takes as the last step."""

    def __init__(self, recording: Recording, max_actions: int, started: datetime, clock: float) -> None:
        """`clock` is the strokes' time at `started`."""
        self._recording = recording
        self._merger = Merger(max_actions)
        self._started, self._clock = started, clock
        self._drafts: list[_Draft] = []
        self._dragged: Moment | None = None
        self._recovered = False
        self._masked_at = -math.inf
        self._changed = False
        self.count = 0

    def add(self, stroke: Stroke, moment: Moment) -> None:
        self._recovered |= moment.recovered
        if moment.glance.at < self._masked_at:
            moment = replace(moment, missed=min(moment.missed, 1))  # The count would give a secret's length.
        if stroke.masked:
            self._masked_at = stroke.at
        for gesture in self._merger.add(stroke):
            self.count += 1
            # A movement with a button down becomes a step only once a key interrupts it.
            own = moment if gesture.first is stroke else self._dragged or moment
            if isinstance(action := gesture.first.action, Move | MouseDown):
                # What an earlier step's pointing opened is part of this step's screen.
                since = self._drafts[-1].gesture.last.at if self._drafts else -math.inf
                own = own.before_aiming(point_of(action), since)
            self._drafts.append(_Draft(gesture, self.count, replace(own, recovered=self._recovered)))
            self._recovered = False
        self._dragged = moment
        self._changed |= bool(self._drafts) and self._drafts[-1].gesture.last is stroke

    def interrupt(self) -> None:
        self._merger.close()

    def note_events(self, events: list[IdeEvent]) -> None:
        if not (self._drafts and events):
            return
        kept = self._drafts[-1].events
        for event in events:
            if len(kept) < MAX_EVENTS and (event.name == "feature" or kept[-1:] != [event]):
                kept.append(event)
                self._changed = True

    def note(self, text: str) -> None:
        if self._drafts:
            self._drafts[-1].note, self._changed = text, True

    async def write(self, end: Moment | None = None) -> None:
        """`end` is how the last step ended, once no other can follow."""
        if self._drafts and (self._changed or end):
            drafts, self._changed = list(self._drafts), False
            await asyncio.to_thread(self._write, drafts, end)
            del self._drafts[: len(drafts) - (end is None)]

    def _write(self, drafts: list[_Draft], end: Moment | None) -> None:
        for draft in drafts:
            draft.before = draft.before or self._store(draft.moment)
        afters = [*(draft.before for draft in drafts[1:]), self._store(end) if end else None]
        for draft, after in zip(drafts, afters, strict=True):
            if after:
                self._recording.add(self._step(draft, after))
            else:
                self._recording.keep_draft(self._step(draft, None))

    def _store(self, moment: Moment) -> Seen:
        view = moment.glance.view
        marks = tuple(Mark(id=number, **vars(element)) for number, element in enumerate(view.elements, 1))
        # A background job's arguments are as the shell expanded them, perhaps from a password.
        running = tuple(f"{each.split()[0]} &" if each.endswith(" &") else each for each in view.running)
        seen = Observation(
            instruction="", screenshot=view.frame, show_screenshot=True, running=running, marks=marks
        )
        settled = not (view.waiting_for or moment.missed)
        return self._recording.store(
            seen, Info(editor=view.editor, settled=settled, recovered=moment.recovered)
        )

    def _step(self, draft: _Draft, after: Seen | None) -> Step:
        gesture, before = draft.gesture, draft.before
        assert before is not None
        fields = action_fields(gesture.actions, gesture.targets)
        annotations: Json = {"note": draft.note} if draft.note else {}
        if gesture.masked:
            annotations["masked"] = True
        if gesture.first.pasted:
            annotations["pasted"] = True
        age = max(gesture.first.at - draft.moment.glance.at, 0)
        return Step(
            number=draft.number,
            time=self._started + timedelta(seconds=gesture.first.at - self._clock),
            seconds=0 if gesture.masked else round(gesture.last.at - gesture.first.at, 4),
            before=before,
            lag=Lag(seconds=round(age, 3), inputs=draft.moment.missed),
            given=fields["actions"],
            events=[event.model_dump() for event in draft.events],
            annotations=annotations,
            after=after or before.model_copy(update={"settled": False}),
            **fields,
        )
