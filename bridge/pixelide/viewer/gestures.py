"""Where on the frame a step's mouse actions happened."""

from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from pixelide.models.actions import Action, Drag, MouseUp, Move, PointerAction
from pixelide.models.state import Mark, Point
from pixelide.traces.format import Json, Seen, Step


class Gesture(NamedTuple):
    """`action` indexes the step's actions. `origin` is where a drag began."""

    action: int
    point: Point
    origin: Point | None = None


def _pointer_action(action: Json) -> PointerAction | None:
    kind = Action.registry.get(str(action.get("type")), Action)
    if issubclass(kind, PointerAction):
        with suppress(ValidationError):
            return kind.model_validate({name: action[name] for name in action if name in kind.model_fields})
    return None


def _marked_point(seen: Seen, number: int) -> Point | None:
    for mark in seen.marks or ():
        if mark.get("id") == number:
            with suppress(ValidationError):
                return Mark.model_validate(mark).point
    return None


class Pointer:
    """Follows the mouse from step to step, since an action that names no place acts where it was left."""

    def __init__(self) -> None:
        self._at: Point | None = None
        self._pressed_at: Point | None = None

    def follow(self, step: Step) -> list[Gesture]:
        gestures = []
        for index, stored in enumerate(step.actions):
            if not (action := _pointer_action(stored)):
                continue
            point, origin = self._place(step.before, action.x, action.y, action.mark), None
            if isinstance(action, Move) and action.relative and action.mark is None:
                point = point and self._at and (self._at[0] + point[0], self._at[1] + point[1])
            elif isinstance(action, Drag):
                point, origin = self._place(step.before, action.to_x, action.to_y, action.to_mark), point
            elif isinstance(action, MouseUp) and point != self._pressed_at:
                origin = self._pressed_at
            if point:
                gestures.append(Gesture(index, point, origin))
            # A step stops at its first error, and a refused action does not move the mouse.
            if not (step.after.error and index == len(step.actions) - 1):
                self._at = point
                if action.type in ("mouse_down", "mouse_up"):
                    self._pressed_at = point if action.type == "mouse_down" else None
        return gestures

    def _place(self, seen: Seen, x: int | None, y: int | None, mark: int | None) -> Point | None:
        if mark is not None:
            return _marked_point(seen, mark)
        return self._at if x is None or y is None else (x, y)
