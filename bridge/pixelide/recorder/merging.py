"""Strokes, merged into the steps that an agent would take. This reads no clock and touches no IDE."""

from dataclasses import dataclass, field

from pixelide.models.actions import Action, Click, Drag, Key, MouseDown, MouseUp, Move, Scroll, TypeText
from pixelide.models.state import Point, Spot, Typed
from pixelide.recorder.strokes import Stroke, is_near, point_of

MASK = "********"
# After this long VS Code saves, which ends what one Undo takes back. So does the end of an agent's action.
PAUSE_SECONDS = 1
_MAX_RUN = 1000
# An agent's `repeat` does not wait between presses, so it is only for keys that open nothing.
_REPEATABLE = {"BackSpace", "Delete", "Left", "Right", "Up", "Down", "PageUp", "PageDown", "z", "y"}


@dataclass
class Gesture:
    """The actions of one step, each with where it went."""

    first: Stroke
    last: Stroke
    actions: list[Action] = field(default_factory=list)
    targets: list[Spot | Typed | None] = field(default_factory=list)
    masked: bool = False

    def append(self, action: Action, target: Spot | Typed | None) -> None:
        self.actions.append(action)
        self.targets.append(target)


class Merger:
    """Gestures are never reopened, so `add` can be followed by writing all but the last."""

    def __init__(self, max_actions: int) -> None:
        self._max_actions = max_actions
        self._open: Gesture | None = None
        self._buttons = 0
        self._stated: Point = (0, 0)
        """Where the actions so far leave the pointer."""
        self._dragged: Stroke | None = None

    def add(self, stroke: Stroke) -> list[Gesture]:
        """Returns the gestures that this stroke begins. They grow as later strokes join them."""
        action = stroke.action
        if isinstance(action, Move):
            if self._buttons:
                self._dragged = stroke
            matters = stroke.revealed and not self._buttons and not is_near(point_of(action), self._stated)
            return [self._begin(stroke)] if matters else []
        dragged, self._dragged = self._dragged, None
        self._buttons += isinstance(action, MouseDown) - isinstance(action, MouseUp)
        if dragged and not isinstance(action, MouseUp) and self._has_moved(dragged):
            return [self._begin(dragged), self._begin(stroke)]
        if self._open and self._join(self._open, stroke):
            self._open.last = stroke
            self._follow(stroke)
            return []
        return [self._begin(stroke)]

    def close(self) -> None:
        """Let no later stroke join the last gesture."""
        self._open = None

    def _has_moved(self, stroke: Stroke) -> bool:
        return isinstance(stroke.action, Move) and point_of(stroke.action) != self._stated

    def _follow(self, stroke: Stroke) -> None:
        if isinstance(stroke.action, Move | MouseDown | MouseUp | Scroll):
            self._stated = point_of(stroke.action)

    def _begin(self, stroke: Stroke) -> Gesture:
        self._open = Gesture(stroke, stroke, masked=stroke.masked)
        action = _mask_of(stroke) if stroke.masked else stroke.action
        target = stroke.target if isinstance(action, TypeText | MouseDown) else None
        is_new_line = stroke.is_key("Enter") and _in_editor(stroke)
        self._open.append(TypeText(text="\n") if is_new_line else action, target)
        self._follow(stroke)
        return self._open

    def _join(self, gesture: Gesture, stroke: Stroke) -> bool:
        action, last = stroke.action, gesture.actions[-1]
        if isinstance(action, MouseUp):
            return isinstance(last, MouseDown) and last.button == action.button and _release(gesture, action)
        has_room = len(gesture.actions) < self._max_actions
        if isinstance(action, MouseDown):
            if joins := stroke.again and isinstance(last, Click):
                gesture.append(action, stroke.target)
            return joins
        if stroke.masked and gesture.masked and last == TypeText(text=MASK):
            gesture.actions[-1] = _mask_of(stroke)
            return True  # However long it takes, or its rhythm would show.
        is_prompt = stroke.at - gesture.last.at < PAUSE_SECONDS
        if not is_prompt or stroke.pasted or gesture.first.pasted or stroke.masked:
            return False
        if isinstance(action, Scroll):
            return isinstance(last, Scroll) and _turn_further(gesture, last, action)
        if isinstance(action, Key) and isinstance(last, Key) and last.keys == action.keys:
            if joins := action.keys.rpartition("+")[2] in _REPEATABLE and last.repeat < _MAX_RUN:
                gesture.actions[-1] = last.model_copy(update={"repeat": last.repeat + 1})
            return joins
        return _type_on(gesture, stroke, has_room=has_room)


def _mask_of(stroke: Stroke) -> TypeText:
    is_submitted = isinstance(stroke.action, TypeText) and stroke.action.text.endswith("\n")
    return TypeText(text=MASK + "\n" * is_submitted)


def _in_editor(stroke: Stroke) -> bool:
    places = stroke.target.typed_into if isinstance(stroke.target, Typed) else []
    return bool(places) and all(place.area == "editor" for place in places)


def _release(gesture: Gesture, up: MouseUp) -> bool:
    """Turn the press at the gesture's end into a click or a drag."""
    down = gesture.actions[-1]
    assert isinstance(down, MouseDown)
    fields = down.model_dump(exclude={"type"})
    if point_of(up) != point_of(down):
        # A key pressed on the way, as Ctrl is to copy, decides what the drop does.
        fields["modifiers"] = tuple(dict.fromkeys([*down.modifiers, *up.modifiers]))
        gesture.actions[-1] = Drag(**fields, to_x=up.x, to_y=up.y)
    elif len(gesture.actions) > 1 and isinstance(click := gesture.actions[-2], Click):
        gesture.actions[-2:] = [click.model_copy(update={"count": click.count + 1})]
        gesture.targets.pop()
    else:
        gesture.actions[-1] = Click(**fields)
    return True


def _turn_further(gesture: Gesture, last: Scroll, notch: Scroll) -> bool:
    is_same_way = (last.direction, last.modifiers) == (notch.direction, notch.modifiers)
    if joins := is_same_way and is_near(point_of(last), point_of(notch)) and last.amount < _MAX_RUN:
        gesture.actions[-1] = last.model_copy(update={"amount": last.amount + 1})
    return joins


def _type_on(gesture: Gesture, stroke: Stroke, *, has_room: bool) -> bool:
    """Characters, Enter and corrections make one step.

    A correction stays an action of its own. Folded into the text it would replay differently: BackSpace can
    take a whole indent, and it changes what Undo takes back.
    """
    action, last = stroke.action, gesture.actions[-1]
    # Outside an editor, Enter sets something off that the person then looks at.
    was_submitted = gesture.last.is_key("Enter") and not _in_editor(gesture.last)
    if not isinstance(gesture.actions[0], TypeText) or was_submitted:
        return False
    text = action.text if isinstance(action, TypeText) else "\n" if stroke.is_key("Enter") else None
    if gesture.masked and text != "\n":
        return False
    if text and isinstance(last, TypeText) and len(last.text) < _MAX_RUN:
        gesture.actions[-1] = TypeText(text=last.text + text)
        if text != "\n":
            gesture.targets[-1] = _places_of(gesture.targets[-1], stroke.target)
        return True
    is_correction = stroke.is_key("BackSpace")
    if joins := has_room and (is_correction or bool(text and not isinstance(last, TypeText))):
        gesture.append(TypeText(text=text) if text else action, stroke.target if text else None)
    return joins


def _places_of(*targets: Spot | Typed | None) -> Typed | None:
    places = [place for target in targets if isinstance(target, Typed) for place in target.typed_into]
    return Typed(typed_into=list(dict.fromkeys(places))) if places else None
