"""Real pointer events."""

import asyncio
import math
import time

from pixelide.desk.display import Display
from pixelide.models.actions import Button, Direction
from pixelide.models.state import Point

_PRESS, _RELEASE, _MOTION = 4, 5, 6
_BUTTONS = {"left": 1, "middle": 2, "right": 3, "up": 4, "down": 5, "wheel-left": 6, "wheel-right": 7}
_BUTTON_MASKS = 0x700
# Chromium counts presses this close, in time and place, as one double click.
_DOUBLE_CLICK_SECONDS = 0.52
_DOUBLE_CLICK_PIXELS = 6
# X stamps events in milliseconds, and two presses with one stamp are not counted as two.
_TIMESTAMP_GAP = 0.003


class Pointer:
    def __init__(self, display: Display) -> None:
        self._display = display
        self._last_press: tuple[Point, float] = ((0, 0), -math.inf)
        self._earlier_step = True

    @property
    def position(self) -> Point:
        return self._display.pointer()[:2]

    @property
    def pressed(self) -> bool:
        return bool(self._display.pointer()[2] & _BUTTON_MASKS)

    def move(self, point: Point) -> None:
        self._display.inject(_MOTION, 0, *point)

    def begin_step(self) -> None:
        self._earlier_step = True

    async def press(self, button: Button) -> None:
        here = self.position
        place, moment = self._last_press
        # Steps are quicker than a double click, yet clicks in two steps are two clicks.
        if self._earlier_step and math.dist(here, place) <= _DOUBLE_CLICK_PIXELS:
            await asyncio.sleep(moment + _DOUBLE_CLICK_SECONDS - time.monotonic())
        elif not self._earlier_step:
            await asyncio.sleep(_TIMESTAMP_GAP)
        self._display.inject(_PRESS, _BUTTONS[button])
        self._last_press, self._earlier_step = (here, time.monotonic()), False

    def release(self, button: Button) -> None:
        self._display.inject(_RELEASE, _BUTTONS[button])

    def turn_wheel(self, direction: Direction) -> None:
        button = _BUTTONS[f"wheel-{direction}" if direction in ("left", "right") else direction]
        self._display.inject(_PRESS, button)
        self._display.inject(_RELEASE, button)
