"""The keyboard, the mouse and the screen."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from pixelide.models.actions.base import GuiAction
from pixelide.models.keys import character_keysym, chord_keysyms

MAX_TYPED_CHARACTERS = 50_000


def _pressable(chord: str) -> str:
    chord_keysyms(chord)
    return chord


def _typeable(text: str) -> str:
    for char in set(text):
        character_keysym(char)
    return text


Chord = Annotated[str, Field(max_length=100), AfterValidator(_pressable)]
Button = Literal["left", "middle", "right"]
Direction = Literal["up", "down", "left", "right"]


class Key(GuiAction, frozen=True):
    """Press and release a key or chord."""

    type: Literal["key"] = "key"
    keys: Chord = Field(description="Key names joined by '+', such as 'ctrl+s' or 'Enter'.")
    repeat: int = Field(default=1, ge=1, le=1000, description="How many times.")


class KeyDown(GuiAction, frozen=True):
    """Hold keys down until key_up."""

    type: Literal["key_down"] = "key_down"
    keys: Chord = Field(description="Key names joined by '+'.")


class KeyUp(GuiAction, frozen=True):
    """Release held keys."""

    type: Literal["key_up"] = "key_up"
    keys: Chord = Field(description="Key names joined by '+'.")


class TypeText(GuiAction, frozen=True):
    """Type text as key presses. A line break presses Enter, and a tab presses Tab."""

    type: Literal["type"] = "type"
    text: Annotated[str, Field(max_length=MAX_TYPED_CHARACTERS), AfterValidator(_typeable)] = Field(
        description="Any Unicode text."
    )


class PointerAction(GuiAction, frozen=True):
    """An action at a point, at a mark, or with neither, where the pointer is."""

    x: int | None = Field(default=None, description="Screenshot pixels from the left edge.")
    y: int | None = Field(default=None, description="Screenshot pixels from the top edge.")
    mark: int | None = Field(default=None, description="A mark's id, in place of x and y.")
    modifiers: tuple[Chord, ...] = Field(default=(), max_length=8, description="Keys to hold meanwhile.")

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        _check_place(self.x, self.y, self.mark, "", required=False)
        return self


def _check_place(x: int | None, y: int | None, mark: int | None, prefix: str, *, required: bool) -> None:
    given = (x is not None, y is not None, mark is not None)
    if given not in ((True, True, False), (False, False, True)) and (required or any(given)):
        raise ValueError(f"Give either both {prefix}x and {prefix}y, or {prefix}mark.")


class Click(PointerAction, frozen=True):
    """Click a mouse button."""

    type: Literal["click"] = "click"
    button: Button = Field(default="left", description="Which button.")
    count: int = Field(default=1, ge=1, le=10, description="2 for a double click, 3 for a triple click.")


class Move(PointerAction, frozen=True):
    """Move the pointer."""

    type: Literal["move"] = "move"
    relative: bool = Field(default=False, description="Count x and y from where the pointer is.")

    @model_validator(mode="after")
    def _names_a_place(self) -> Self:
        _check_place(self.x, self.y, self.mark, "", required=True)
        return self


class Drag(PointerAction, frozen=True):
    """Press a button, move to another place, and release it."""

    type: Literal["drag"] = "drag"
    to_x: int | None = Field(default=None, description="Where the drag ends, from the left edge.")
    to_y: int | None = Field(default=None, description="Where the drag ends, from the top edge.")
    to_mark: int | None = Field(default=None, description="A mark's id, in place of to_x and to_y.")
    button: Button = Field(default="left", description="Which button.")

    @model_validator(mode="after")
    def _names_an_end(self) -> Self:
        _check_place(self.to_x, self.to_y, self.to_mark, "to_", required=True)
        return self


class Scroll(PointerAction, frozen=True):
    """Turn the mouse wheel."""

    type: Literal["scroll"] = "scroll"
    direction: Direction = Field(description="Which way the view moves.")
    amount: int = Field(default=3, ge=0, le=1000, description="Wheel notches.")


class MouseDown(PointerAction, frozen=True):
    """Hold a mouse button down until mouse_up."""

    type: Literal["mouse_down"] = "mouse_down"
    button: Button = Field(default="left", description="Which button.")


class MouseUp(PointerAction, frozen=True):
    """Release a held mouse button."""

    type: Literal["mouse_up"] = "mouse_up"
    button: Button = Field(default="left", description="Which button.")


class CursorPosition(GuiAction, frozen=True):
    """Report where the pointer is, as 'x:1 y:2'."""

    type: Literal["cursor_position"] = "cursor_position"


class Screenshot(GuiAction, frozen=True):
    """Look at the screen without acting."""

    type: Literal["screenshot"] = "screenshot"
