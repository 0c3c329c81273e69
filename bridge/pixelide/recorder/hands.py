"""Giving a person's strokes to the IDE, without the waits that an agent's actions have."""

import math
import time

from pixelide.ide.ide import Ide
from pixelide.models.actions import Key, KeyDown, KeyUp, MouseDown, MouseUp, Move, Scroll, TypeText
from pixelide.models.keys import chord_keysyms
from pixelide.models.messages import AwaitRest, GetFocus, TypingIsLiteral
from pixelide.models.state import EditorState
from pixelide.recorder.strokes import Stroke, point_of
from pixelide.tools import StepContext, perform

# What these do depends on whether suggestions or a picker's results have arrived.
_LIST_KEYS = {"Tab", "shift+Tab", "Enter", "Escape", "Up", "Down", "PageUp", "PageDown"}
_CATCH_UP_SECONDS = 2


def is_typing(stroke: Stroke) -> bool:
    return isinstance(stroke.action, TypeText) or stroke.action == Key(keys="BackSpace")


class Hands:
    def __init__(self, context: StepContext) -> None:
        self._context = context
        self._ide: Ide = context.ide
        self._pointer_keys: dict[str, list[int]] = {}
        self._typed_at = -math.inf
        self._was_turning = False

    async def catch_up(self, stroke: Stroke, editor: EditorState) -> None:
        """Let the IDE reach the state in which a replay will find it, for a key that would differ otherwise.

        Tab straight after `imp` indents or completes, as the suggestions are late or not. In a replay they
        are never late.
        """
        action, ide = stroke.action, self._ide
        if is_typing(stroke):
            self._typed_at = time.monotonic()
        if not (isinstance(action, Key) and action.keys in _LIST_KEYS):
            return
        if time.monotonic() - self._typed_at > _CATCH_UP_SECONDS:
            return
        area = (await ide.probe(GetFocus())).area
        if area == "editor" and action.keys == "Enter" and await ide.host(TypingIsLiteral()):
            return
        # A shell keeps its keys in order, but its command must find the files saved.
        was_in_terminal = editor.focus is not None and editor.focus.area == "terminal"
        if area == "terminal" and was_in_terminal and not any(buffer.dirty for buffer in editor.buffers):
            return
        self._typed_at = -math.inf
        await ide.delivered()
        await ide.probe(AwaitRest(seconds=_CATCH_UP_SECONDS))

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
