"""What the extension reports about the IDE. It runs beside the agent, so every field is bounded."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

MAX_TEXT = 1_000_000

Name = Annotated[str, Field(max_length=4096)]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
Point = tuple[int, int]
FileChange = tuple[Name, Literal["added", "updated", "deleted"]]
Box = tuple[int, int, int, int]


class Report(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    pass


class Element(Report, frozen=True):
    """A control on the screen. `box` is left, top, right, bottom; a click at `point` reaches it."""

    role: Name
    name: Name
    box: Box
    point: Point


class Mark(Element, frozen=True):
    id: int


class Focus(Report, frozen=True):
    """Where key presses go."""

    area: Literal["editor", "terminal", "input", "other"]
    role: Name
    name: Name


class TypingPlace(Focus, frozen=True):
    takes_text: bool | None
    """None inside a page of another origin, whose focus cannot be read."""


class Spot(Report, frozen=True):
    """What lies under a point. An area such as an editor's gutter takes clicks but has no `element`."""

    area: Literal["editor", "terminal", "webview", "control", "nothing"]
    element: Element | None


class Typed(Report, frozen=True):
    typed_into: list[TypingPlace]


class Diagnostic(Report, frozen=True):
    path: Name
    line: int
    column: int
    severity: Literal["error", "warning", "information", "hint"]
    message: Name


class Buffer(Report, frozen=True):
    """An open document. `text` is given only where it differs from the disk."""

    path: Name
    dirty: bool
    text: Text | None


class Documents(Report, frozen=True):
    """The active editor and what else is open. Paths inside the workspace are relative to it."""

    path: Name | None = None
    language: Name | None = None
    text: Text = ""
    selection: Text = ""
    cursor: Point | None = None
    visible_lines: Point | None = None
    dirty: bool = False
    tabs: list[Name] = Field(default=[], max_length=1000)
    buffers: list[Buffer] = Field(default=[], max_length=1000)
    diagnostics: list[Diagnostic] = Field(default=[], max_length=1000)


class EditorState(Documents, frozen=True):
    focus: Focus | None = None
    terminal: Text = ""


class Command(Report, frozen=True):
    """An entry of the command palette."""

    id: Name
    title: Name
    keybinding: Name | None


class IdeEvent(Report, frozen=True):
    """Something that happened in the IDE, such as `edit` or `save`, and to what."""

    name: Name
    subject: Name
