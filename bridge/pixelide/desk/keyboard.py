"""Real key presses, for any keysym."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

from pixelide.desk.display import Display
from pixelide.models.keys import CAPS_LOCK, SHIFT, character_keysym

_PRESS, _RELEASE = 2, 3
_LOCK_MASK = 2
# Has no keysym, and reaches the page with the code F24.
_MARKER_KEYCODE = 202
# Shift, Control, Alt and Super, in the order in which the probe reads a token's bits.
_TOKEN_MASKS = (1, 4, 8, 64)
TOKENS = 2 ** len(_TOKEN_MASKS)


class Keyboard:
    def __init__(self, display: Display, delivered: Callable[[], Awaitable[object]]) -> None:
        """`delivered` returns once the page has handled all input so far."""
        self._display = display
        self._delivered = delivered
        keymap = display.keymap()
        # Keysym to keycode and whether it needs Shift. Above the main block, keys repeat its symbols
        # ('<' on the 102nd key, '(' on the keypad) under codes that VS Code would not recognise.
        self._layout: dict[int, tuple[int, bool]] = {}
        for keycode, keysyms in keymap.items():
            for shifted, keysym in zip((False, True), keysyms, strict=False):
                if keysym:
                    self._layout.setdefault(keysym, (keycode, shifted))
        # Chromium ignores keycode 8.
        self._spare = [
            code for code, keysyms in keymap.items() if not any(keysyms) and code not in (8, _MARKER_KEYCODE)
        ]
        self._borrowed: dict[int, int] = {}
        self._held: set[int] = set()

    async def prepare(self, keysyms: Sequence[int]) -> int:
        """Borrow spare keys for keysyms that the layout lacks. Returns how many in a row now have one."""
        wanted: set[int] = set()
        ready = 0
        for keysym in keysyms:
            if keysym not in self._layout:
                if len(wanted) == len(self._spare) and keysym not in wanted:
                    break
                wanted.add(keysym)
            ready += 1
        if missing := sorted(wanted - self._borrowed.keys()):
            # Chromium looks a key up when it gets to it, in a map that it refreshes when it gets to that.
            # So no press may be on its way while the map changes, and none may overtake the change.
            await self._delivered()
            if len(self._borrowed) + len(missing) > len(self._spare):
                self._borrowed = {keysym: self._borrowed[keysym] for keysym in wanted & self._borrowed.keys()}
            free = [keycode for keycode in self._spare if keycode not in self._borrowed.values()]
            for keysym, keycode in zip(missing, free, strict=False):
                self._borrowed[keysym] = keycode
                self._display.bind_key(keycode, keysym)
            await self._delivered()
        return ready

    async def _keycodes(self, keysym: int) -> list[int]:
        if keysym not in self._layout:
            await self.prepare([keysym])
            return [self._borrowed[keysym]]
        keycode, shifted = self._layout[keysym]
        return [self._layout[SHIFT][0], keycode] if shifted else [keycode]

    async def type(self, text: str) -> None:
        keysyms = [character_keysym(char) for char in text]
        while keysyms:
            ready = await self.prepare(keysyms)
            for keysym in keysyms[:ready]:
                await self.tap([keysym])
            del keysyms[:ready]

    async def press(self, keysyms: Iterable[int]) -> list[int]:
        """Put keys down. Returns the keycodes that were not down already."""
        pressed = []
        for keysym in keysyms:
            for keycode in await self._keycodes(keysym):
                if keycode not in self._held:
                    self._held.add(keycode)
                    self._display.inject(_PRESS, keycode)
                    pressed.append(keycode)
        return pressed

    def release_keycodes(self, keycodes: list[int]) -> None:
        for keycode in reversed(keycodes):
            self._held.discard(keycode)
            self._display.inject(_RELEASE, keycode)

    async def release(self, keysyms: Iterable[int]) -> None:
        self.release_keycodes([keycode for keysym in keysyms for keycode in await self._keycodes(keysym)])

    async def tap(self, keysyms: list[int]) -> None:
        # The last key must make a press even where an earlier action left it down.
        last = (await self._keycodes(keysyms[-1]))[-1]
        if last in self._held:
            self.release_keycodes([last])
        self.release_keycodes(await self.press(keysyms))

    @property
    def caps_lock(self) -> bool:
        return bool(self._display.pointer()[2] & _LOCK_MASK)

    async def toggle_caps_lock(self) -> None:
        await self.tap([CAPS_LOCK])

    def release_all(self) -> None:
        self.release_keycodes(list(self._held))

    def send_marker(self, token: int, *, insist: bool) -> None:
        """Follow the input so far with an event that only the probe sees.

        A release alone has no side effects. But once Chromium has kept a key for itself it drops releases
        until the next press, so `insist` sends one first.
        """
        state = sum(mask for bit, mask in enumerate(_TOKEN_MASKS) if token >> bit & 1)
        for down in (True, False) if insist else (False,):
            self._display.send_key(_MARKER_KEYCODE, state, down=down)
