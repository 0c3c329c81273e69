"""Clicks, moves, drags and the wheel."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pixelide.models.actions import (
    Click,
    CursorPosition,
    Drag,
    MouseDown,
    MouseUp,
    Move,
    PointerAction,
    Scroll,
)
from pixelide.models.errors import ActionError
from pixelide.models.keys import chord_keysyms
from pixelide.models.messages import AwaitWebviewScroll, ElementAt
from pixelide.models.state import Point, Spot
from pixelide.tools.context import StepContext, perform

# A page starts a drag only after some movement, and finds the drop target on a later one.
_DRAG_STOPS = (0.1, 0.5, 0.9, 1, 1)


def _on_screen(step: StepContext, x: int | None, y: int | None, mark: int | None) -> Point:
    if mark is not None:
        if step.marks is None:
            raise ActionError("Marks are off in this environment. Give x and y.")
        if not 1 <= mark <= len(step.marks):
            raise ActionError(f"There is no mark {mark}. The last screen had marks 1 to {len(step.marks)}.")
        return step.marks[mark - 1].point
    if x is None or y is None:
        return step.ide.pointer.position
    width, height = step.scale.picture
    if not (0 <= x < width and 0 <= y < height):
        raise ActionError(f"({x}, {y}) is off the screen, which is {width}x{height}.")
    return step.scale.to_screen((x, y))


@asynccontextmanager
async def _pointing(step: StepContext, action: PointerAction) -> AsyncIterator[Point]:
    """Bring the pointer to the action's place, and hold its modifiers meanwhile."""
    point = _on_screen(step, action.x, action.y, action.mark)
    keyboard = step.ide.keyboard
    held = await keyboard.press(keysym for chord in action.modifiers for keysym in chord_keysyms(chord))
    try:
        await _glide(step, point)
        yield point
    finally:
        keyboard.release_keycodes(held)
    await step.ide.delivered()


async def _glide(step: StepContext, end: Point) -> None:
    """Move to `end`: in one jump, or with a button down, in the stages that make a drag."""
    pointer = step.ide.pointer
    start = pointer.position
    if start == end:
        return
    for share in _DRAG_STOPS if pointer.pressed else (1,):
        pointer.move(
            (round(start[0] + (end[0] - start[0]) * share), round(start[1] + (end[1] - start[1]) * share))
        )
        await step.ide.delivered()


async def _note_hit(step: StepContext, point: Point) -> None:
    spot = await step.ide.probe(ElementAt(x=point[0], y=point[1]))
    step.targets[-1] = Spot(area=spot.area, element=spot.element and step.scale.element(spot.element))


@perform.register
async def _click(action: Click, step: StepContext) -> None:
    async with _pointing(step, action) as point:
        await _note_hit(step, point)
        for _ in range(action.count):
            await step.ide.pointer.press(action.button)
            step.ide.pointer.release(action.button)


@perform.register
async def _move(action: Move, step: StepContext) -> None:
    if action.relative and action.x is not None and action.y is not None:
        x, y = step.scale.to_picture(step.ide.pointer.position)
        action = action.model_copy(update={"x": x + action.x, "y": y + action.y})
    async with _pointing(step, action):
        pass


@perform.register
async def _drag(action: Drag, step: StepContext) -> None:
    end = _on_screen(step, action.to_x, action.to_y, action.to_mark)
    async with _pointing(step, action) as start:
        await _note_hit(step, start)
        await step.ide.pointer.press(action.button)
        try:
            await step.ide.delivered()
            await _glide(step, end)
        finally:
            step.ide.pointer.release(action.button)


@perform.register
async def _scroll(action: Scroll, step: StepContext) -> None:
    async with _pointing(step, action):
        for _ in range(action.amount):
            step.ide.pointer.turn_wheel(action.direction)
            # Notches that queue up are merged, and how far a merged one scrolls would depend on timing.
            await step.ide.delivered()
        # The browser would find what is now under the pointer only half a second after the last notch.
        if await step.ide.probe(AwaitWebviewScroll()):
            step.ide.pointer.move(step.ide.pointer.position)


@perform.register
async def _mouse_down(action: MouseDown, step: StepContext) -> None:
    async with _pointing(step, action) as point:
        await _note_hit(step, point)
        await step.ide.pointer.press(action.button)


@perform.register
async def _mouse_up(action: MouseUp, step: StepContext) -> None:
    async with _pointing(step, action):
        step.ide.pointer.release(action.button)


@perform.register
async def _cursor_position(action: CursorPosition, step: StepContext) -> None:
    step.output.append("x:{} y:{}".format(*step.scale.to_picture(step.ide.pointer.position)))
