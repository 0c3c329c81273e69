"""Keys as the real xdotool and pyautogui spell them. Both skip a name that they do not know."""

from pixelide.models.keys import chord_keysyms

_ALIKE = "ctrl shift alt space"
_UNLIKE = {
    "Return": "enter", "Tab": "tab", "BackSpace": "backspace", "Escape": "esc", "Delete": "delete",
    "Insert": "insert", "Home": "home", "End": "end", "Left": "left", "Up": "up", "Right": "right",
    "Down": "down", "Page_Up": "pageup", "Page_Down": "pagedown", "Pause": "pause", "Menu": "apps",
    "Scroll_Lock": "scrolllock", "Print": "printscreen", "Num_Lock": "numlock", "Caps_Lock": "capslock",
    "KP_Enter": "kpenter", "KP_Multiply": "multiply", "KP_Add": "add", "KP_Subtract": "subtract",
    "KP_Divide": "divide", "ISO_Left_Tab": "isolefttab", "Shift_R": "shiftright", "Control_R": "ctrlright",
    "Alt_R": "altright", "super": "win", "Super_R": "winright",
    **{f"F{number}": f"f{number}" for number in range(1, 13)},
}  # fmt: skip
_PUNCTUATION = (
    "exclam quotedbl numbersign dollar percent ampersand apostrophe parenleft parenright asterisk plus comma "
    "minus period slash colon semicolon less equal greater question at bracketleft backslash bracketright "
    "asciicircum underscore grave braceleft bar braceright asciitilde"
)


def _by_keysym(*names: str) -> dict[int, str]:
    return {chord_keysyms(name)[0]: name for name in names}


_X11 = _by_keysym(*_ALIKE.split(), *_UNLIKE, *_PUNCTUATION.split())
_PLAIN = _by_keysym(*_ALIKE.split(), *_UNLIKE.values())


def _character(keysym: int) -> str:
    return chr(keysym & 0xFFFFFF)


def x11_chord(chord: str) -> str:
    return "+".join(
        _X11.get(keysym) or (chr(keysym) if keysym < 0x80 else f"U{ord(_character(keysym)):04X}")
        for keysym in chord_keysyms(chord)
    )


def plain_names(chord: str) -> list[str]:
    """pyautogui's, which the harnesses of UI-TARS and Qwen-VL use too."""
    return [_PLAIN.get(keysym) or _character(keysym) for keysym in chord_keysyms(chord)]
