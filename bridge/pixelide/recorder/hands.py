"""Giving a person's strokes to the IDE, without the waits that an agent's actions have."""

from pixelide.models.actions import Key, KeyDown, KeyUp, MouseDown, MouseUp, Move, Scroll, TypeText
from pixelide.models.keys import chord_keysyms
from pixelide.recorder.strokes import Stroke, point_of
from pixelide.tools import StepContext, perform


class Hands:
    def __init__(self, context: StepContext) -> None:
        self._context = context
        self._ide = context.ide
        self._pointer_keys: dict[str, list[int]] = {}
        self._was_turning = False

    async def play(self, stroke: Stroke) -> None:
        action, keyboard, pointer = stroke.action, self._ide.keyboard, self._ide.pointer
        if isinstance(action, Scroll) and self._was_turning:
            await self._ide.delivered()  # Notches that queue up are merged, and scroll less far.
        self._was_turning = isinstance(action, Scroll)
        if isinstance(action, Move | MouseDown | MouseUp | Scroll):
            await self._hold(action.modifiers)
            pointer.move(point_of(action))
        else:
            await self._hold(())
        match action:
            case TypeText() if stroke.pasted:
                self._context.targets[:] = [None]
                await perform(action, self._context)
            case TypeText(text=text):
                await keyboard.type(text)
            case Key(keys=keys):
                await keyboard.tap(chord_keysyms(keys))
            case KeyDown(keys=keys):
                await keyboard.press(chord_keysyms(keys))
            case KeyUp(keys=keys):
                await keyboard.release(chord_keysyms(keys))
            case MouseDown(button=button):
                if not stroke.again:
                    pointer.begin_step()
                await pointer.press(button)
            case MouseUp(button=button):
                pointer.release(button)
            case Scroll(direction=direction):
                pointer.turn_wheel(direction)
        self._ide.display.flush()

    async def _hold(self, modifiers: tuple[str, ...]) -> None:
        keyboard = self._ide.keyboard
        for name in self._pointer_keys.keys() - modifiers:
            keyboard.release_keycodes(self._pointer_keys.pop(name))
        for name in modifiers:
            if name not in self._pointer_keys:
                self._pointer_keys[name] = await keyboard.press(chord_keysyms(name))
