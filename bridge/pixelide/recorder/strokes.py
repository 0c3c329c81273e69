"""Raw input, turned into the smallest of the agents' actions.

The IDE gets these and not the raw input, so it gets nothing that a replay of the actions would leave out.
"""

import math
from dataclasses import dataclass

from pixelide.models.actions import (
    Button,
    Key,
    KeyDown,
    KeyUp,
    MouseDown,
    MouseUp,
    Move,
    Scroll,
    TypeText,
)
from pixelide.models.keys import chord_keysyms
from pixelide.models.options import Size
from pixelide.models.state import Point, Spot, Typed
from pixelide.recorder import events as raw

NEAR_PIXELS = 6
# A little under the browser's own half second, so that it agrees.
_DOUBLE_CLICK_SECONDS = 0.45
_MAX_CLICKS = 10
_MODIFIERS = ("ctrl", "alt", "super", "shift")
_NAMES = "Enter Tab BackSpace Delete Escape Left Right Up Down Home End PageUp PageDown space plus"
_SPELLINGS = {chord_keysyms(name)[0]: name for name in (*_MODIFIERS, *_NAMES.split())}
_SPELLINGS |= {
    chord_keysyms(right)[0]: name
    for right, name in zip(("controlr", "altr", "superr", "shiftr"), _MODIFIERS, strict=True)
}
# Characters arrive with their case, so the IDE's keyboard must not change it.
_LOCKS = {chord_keysyms(name)[0] for name in ("capslock", "numlock", "scrolllock")}
# With Ctrl still held, these step through a picker that acts when Ctrl is let go.
_SWITCHERS = ("p", "e", "r")

Elementary = TypeText | Key | KeyDown | KeyUp | Move | MouseDown | MouseUp | Scroll


@dataclass
class Stroke:
    """One character, chord, press, release, movement, notch or paste."""

    action: Elementary
    again: bool = False
    """A press that adds to the click before it."""
    pasted: bool = False
    # What is learnt once it has reached the IDE.
    at: float = 0
    target: Spot | Typed | None = None
    masked: bool = False
    revealed: bool = False
    """A movement that opened a menu or a hover."""

    @property
    def is_typing(self) -> bool:
        return isinstance(self.action, TypeText) or self.is_key("BackSpace")

    def is_key(self, keys: str) -> bool:
        return isinstance(self.action, Key) and self.action.keys == keys


def point_of(action: Move | MouseDown | MouseUp | Scroll) -> Point:
    return action.x or 0, action.y or 0


def is_near(one: Point, other: Point) -> bool:
    return math.dist(one, other) <= NEAR_PIXELS


class Translator:
    def __init__(self, size: Size) -> None:
        self._size = size
        self._modifiers: set[str] = set()
        self._switching = False
        self._last_chord = ""
        self._point: Point = (0, 0)
        self._hover_modifiers: tuple[str, ...] = ()
        self._buttons: list[Button] = []
        # The latest press, while all since has been part of one click or several.
        self._press: MouseDown | None = None
        self._pressed_at = -math.inf
        self._clicks = 0

    def translate(self, event: raw.Event, now: float) -> list[Stroke]:
        if isinstance(event, raw.PointerEvent):
            width, height = self._size
            point = min(max(event.x, 0), width - 1), min(max(event.y, 0), height - 1)
        match event:
            case raw.KeyPressed(key=key):
                return self._key_down(key)
            case raw.KeyReleased(key=key):
                return self._let_go({_spelled(key)})
            case raw.PointerMoved():
                return self._move(point)
            case raw.ButtonPressed(button=button):
                return self._button_down(point, button, now)
            case raw.ButtonReleased(button=button):
                return self._button_up(point, button)
            case raw.WheelTurned(direction=direction, notches=notches):
                self._press, self._point, self._hover_modifiers = None, point, self._held()
                notch = Scroll(x=point[0], y=point[1], modifiers=self._held(), direction=direction, amount=1)
                return [Stroke(notch) for _ in range(notches)]
            case raw.Pasted(text=text):
                self._press = None
                return [*self._stop_switching(), Stroke(TypeText(text=text), pasted=True)]
            case raw.AllReleased():
                ups = [up for button in list(self._buttons) for up in self._button_up(self._point, button)]
                return [*ups, *self._let_go(set(_MODIFIERS))]

    def _held(self) -> tuple[str, ...]:
        return tuple(name for name in _MODIFIERS if name in self._modifiers)

    def _key_down(self, key: str) -> list[Stroke]:
        name, held = _spelled(key), self._held()
        if name in _MODIFIERS:
            self._modifiers.add(name)
            return []
        if chord_keysyms(key)[0] in _LOCKS:
            return []
        self._press = None
        char = {"space": " ", "plus": "+"}.get(name, name)
        if len(char) == 1 and held in ((), ("shift",)):
            return [Stroke(TypeText(text=char))]
        if len(name) == 1 and name.isascii() and name.isalpha():
            name = name.lower()
        elif len(char) == 1 and char != " ":
            # Whether a symbol takes Shift depends on the layout, and the IDE's keyboard knows its own.
            held = tuple(modifier for modifier in held if modifier != "shift")
        chord, earlier = "+".join([*held, name]), self._last_chord
        self._last_chord = chord
        strokes = [Stroke(Key(keys=chord))]
        switches = name == "Tab" or (name in _SWITCHERS and chord == earlier)
        if "ctrl" in held and switches and not self._switching:
            self._switching = True
            strokes.insert(0, Stroke(KeyDown(keys="ctrl")))
        return strokes

    def _let_go(self, names: set[str]) -> list[Stroke]:
        self._modifiers -= names
        strokes = self._stop_switching() if "ctrl" in names else []
        if names.intersection(self._hover_modifiers):
            strokes += self._move(self._point)
        return strokes

    def _stop_switching(self) -> list[Stroke]:
        was_switching, self._switching, self._last_chord = self._switching, False, ""
        return [Stroke(KeyUp(keys="ctrl"))] if was_switching else []

    def _steadied(self, point: Point) -> Point:
        """A hand shakes as it clicks, which is no drag."""
        if self._press and self._buttons and is_near(point, point_of(self._press)):
            return point_of(self._press)
        return point

    def _move(self, point: Point) -> list[Stroke]:
        self._point = self._steadied(point)
        if self._press and not is_near(point, point_of(self._press)):
            self._press = None
        # Alt, pressed and released with nothing between, would give the focus to the menu bar.
        self._hover_modifiers = tuple(name for name in self._held() if self._buttons or name != "alt")
        return [Stroke(Move(x=self._point[0], y=self._point[1], modifiers=self._hover_modifiers))]

    def _button_down(self, point: Point, button: Button, now: float) -> list[Stroke]:
        if button in self._buttons:
            return []
        press, earlier = MouseDown(x=point[0], y=point[1], button=button, modifiers=self._held()), self._press
        again = False
        if earlier and (earlier.button, earlier.modifiers) == (button, press.modifiers):
            is_soon = now - self._pressed_at <= _DOUBLE_CLICK_SECONDS and self._clicks < _MAX_CLICKS
            if again := is_soon and is_near(point, point_of(earlier)):
                press = earlier
        self._clicks = self._clicks + 1 if again else 1
        self._press, self._pressed_at, self._point = press, now, point_of(press)
        self._hover_modifiers = press.modifiers
        self._buttons.append(button)
        return [Stroke(press, again=again)]

    def _button_up(self, point: Point, button: Button) -> list[Stroke]:
        if button not in self._buttons:
            return []
        moves = [] if self._steadied(point) == self._point else self._move(point)
        self._buttons.remove(button)
        self._hover_modifiers = self._held()
        x, y = self._point
        return [*moves, Stroke(MouseUp(x=x, y=y, button=button, modifiers=self._held()))]


def _spelled(key: str) -> str:
    """One name for a key that has several."""
    return _SPELLINGS.get(chord_keysyms(key)[0], key)
