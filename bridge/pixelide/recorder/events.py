"""A person's raw input, as a browser gives it."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter, ValidationError

from pixelide.models.actions import Button, Direction, TypeText
from pixelide.models.actions.gui import MAX_TYPED_CHARACTERS
from pixelide.models.errors import ActionError, explain
from pixelide.models.keys import chord_keysyms


def _one_key(name: str) -> str:
    if len(chord_keysyms(name)) != 1:
        raise ValueError("Send each key of a chord as an event of its own.")
    return name


KeyName = Annotated[str, Field(min_length=1, max_length=30), AfterValidator(_one_key)]


class RawEvent(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    time: float
    """In seconds, on any clock of the sender's."""


class KeyPressed(RawEvent, frozen=True):
    """`key` is the character that the person's layout made, or a name such as "Enter". Repeats come again."""

    kind: Literal["key_down"] = "key_down"
    key: KeyName


class KeyReleased(RawEvent, frozen=True):
    kind: Literal["key_up"] = "key_up"
    key: KeyName


class PointerEvent(RawEvent, frozen=True):
    """In screen pixels. A point off the screen counts as the nearest one on it."""

    x: int
    y: int


class PointerMoved(PointerEvent, frozen=True):
    kind: Literal["move"] = "move"


class ButtonPressed(PointerEvent, frozen=True):
    kind: Literal["button_down"] = "button_down"
    button: Button = "left"


class ButtonReleased(PointerEvent, frozen=True):
    kind: Literal["button_up"] = "button_up"
    button: Button = "left"


class WheelTurned(PointerEvent, frozen=True):
    kind: Literal["wheel"] = "wheel"
    direction: Direction
    notches: int = Field(default=1, ge=1, le=100)


class Pasted(RawEvent, frozen=True):
    kind: Literal["paste"] = "paste"
    text: Annotated[
        str,
        Field(min_length=1, max_length=MAX_TYPED_CHARACTERS),
        AfterValidator(lambda text: TypeText(text=text).text),
    ]


class AllReleased(RawEvent, frozen=True):
    """Every key and button is up, as when the page loses the focus."""

    kind: Literal["release"] = "release"


Event = (
    KeyPressed
    | KeyReleased
    | PointerMoved
    | ButtonPressed
    | ButtonReleased
    | WheelTurned
    | Pasted
    | AllReleased
)
_events: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


def parse_event(fields: Mapping[str, Any]) -> Event:
    try:
        return _events.validate_python(fields)
    except ValidationError as error:
        raise ActionError(f"That input cannot be recorded. {explain(error)}") from None


class SenderClock:
    """Puts the sender's times on our clock. They keep their gaps, never decrease, and are never ahead."""

    _RESTART = 1  # A sender whose time goes back by more than this is a new one, such as a reloaded page.

    def __init__(self) -> None:
        self._offset = self._sent = float("inf")
        self._latest = 0.0

    def place(self, sent: float, arrived: float) -> float:
        restarted = sent < self._sent - self._RESTART
        self._offset = arrived - sent if restarted else min(self._offset, arrived - sent)
        self._sent = sent
        return self.stamp(min(sent + self._offset, arrived))

    def stamp(self, now: float) -> float:
        """The time for an event of our own."""
        self._latest = max(self._latest, now)
        return self._latest
