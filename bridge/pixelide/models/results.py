"""What an environment gives back. Each of these serialises to JSON, with pictures as PNG."""

from base64 import b64decode, b64encode
from typing import Annotated, Any

from pydantic import BaseModel, Field, PlainSerializer, PlainValidator

from pixelide.models.png import Pixels as Pixels
from pixelide.models.png import from_png
from pixelide.models.png import to_png as to_png
from pixelide.models.state import EditorState, IdeEvent, Mark


def _decoded(value: Any) -> Any:
    return from_png(b64decode(value)) if isinstance(value, str) else value


Picture = Annotated[
    Pixels,
    PlainValidator(_decoded),
    PlainSerializer(lambda pixels: b64encode(to_png(pixels)).decode(), return_type=str, when_used="json"),
]


class Output(BaseModel, frozen=True):
    """One item's share of a step's text, and how many of the step's images are its own."""

    text: str = ""
    images: int = 0


class Observation(BaseModel, frozen=True):
    """All that the agent sees. Text mode has no screenshot."""

    instruction: str
    text: str = ""
    images: tuple[Picture, ...] = ()
    error: str = ""
    outputs: tuple[Output, ...] = ()
    """One for each item that was begun, if the step had several."""
    screenshot: Picture | None = None
    show_screenshot: bool | None = None
    running: tuple[str, ...] | None = None
    """The commands that are still at work in terminals, and so may yet change the screen."""
    marks: tuple[Mark, ...] | None = None
    marked: Picture | None = None


class Grade(BaseModel, frozen=True):
    score: float = Field(ge=0, le=1)
    metrics: dict[str, float] = {}
    explanation: str = ""
    caveats: list[str] = []
    """How this score differs from the benchmark's own, such as a metric computed without its model."""


class Info(BaseModel, frozen=True):
    """What only the researcher sees."""

    settled: bool = True
    waiting_for: list[str] = []
    recovered: bool = False
    limit_reached: str | None = None
    exit_code: int | None = None
    editor: EditorState | None = None
    events: list[IdeEvent] = []
    trace: str | None = None
    grade: Grade | None = None


class Outcome(BaseModel, frozen=True):
    """The result of a reset or a step."""

    obs: Observation
    reward: float = 0
    terminated: bool = False
    truncated: bool = False
    info: Info

    @property
    def done(self) -> bool:
        return self.terminated or self.truncated
