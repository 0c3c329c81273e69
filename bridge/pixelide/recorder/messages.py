"""What the page and the server say to each other."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from pixelide.models.actions.control import MAX_ANSWER
from pixelide.traces.format import Ending

MAX_NOTE = 2000

Phase = Literal["consent", "ready", "starting", "recording", "paused", "grading", "scored", "failed", "done"]


class Input(BaseModel, frozen=True):
    type: Literal["input"]
    event: dict[str, JsonValue]


class Note(BaseModel, frozen=True):
    type: Literal["note"]
    text: str = Field(max_length=MAX_NOTE)


class Submit(BaseModel, frozen=True):
    type: Literal["submit"]
    answer: str | None = Field(default=None, max_length=MAX_ANSWER)


class Press(BaseModel, frozen=True):
    type: Literal["agree", "next", "pause", "resume", "redo", "skip"]


Request = Input | Note | Submit | Press


class Message(BaseModel, frozen=True):
    number: int
    """Counts one page's messages, so that those which it sends again after a drop are not doubled."""
    scene: str
    """What the page showed, so that a late key or a second click never acts on the next task."""
    request: Annotated[Request, Field(discriminator="type")]


class Shown(BaseModel, frozen=True):
    name: str
    attempt: int
    instruction: str
    takes_answer: bool
    has_picture: bool


class Result(BaseModel, frozen=True):
    task: str
    ending: Ending | None
    score: float | None


class State(BaseModel, frozen=True):
    """All that a person is told. Of a grade that is the score alone, since the rest may give answers away."""

    phase: Phase
    scene: str
    person: str
    consent: str
    task: Shown | None
    score: float | None
    problem: str
    results: list[Result]
    waiting: int


class News(BaseModel, frozen=True):
    received: int
    state: State | None
    """Only when it has changed."""
    notices: list[str]
