"""Key names, as xdotool, pyautogui and models spell them, resolved to X keysyms."""

import re
import unicodedata

from pixelide.models.errors import quoted, unknown

RETURN, TAB, SHIFT, CAPS_LOCK = 0xFF0D, 0xFF09, 0xFFE1, 0xFFE5

_SPELLINGS = {
    "return enter": RETURN,
    "tab": TAB,
    "backspace": 0xFF08,
    "escape esc": 0xFF1B,
    "delete del": 0xFFFF,
    "insert ins": 0xFF63,
    "home": 0xFF50,
    "left arrowleft": 0xFF51,
    "up arrowup": 0xFF52,
    "right arrowright": 0xFF53,
    "down arrowdown": 0xFF54,
    "pageup pgup prior": 0xFF55,
    "pagedown pgdn next": 0xFF56,
    "end": 0xFF57,
    "pause break": 0xFF13,
    "scrolllock": 0xFF14,
    "print printscreen prtsc prntscrn prtscr": 0xFF61,
    "menu apps contextmenu": 0xFF67,
    "numlock": 0xFF7F,
    "capslock": CAPS_LOCK,
    "kpenter": 0xFF8D,
    "kpmultiply multiply": 0xFFAA,
    "kpadd add": 0xFFAB,
    "kpsubtract subtract": 0xFFAD,
    "kpdecimal decimal": ord("."),
    "kpdivide divide": 0xFFAF,
    "isolefttab": 0xFE20,
    "shift shiftl shiftleft": SHIFT,
    "shiftr shiftright": 0xFFE2,
    "ctrl control controll ctrlleft": 0xFFE3,
    "controlr ctrlright": 0xFFE4,
    "alt altl altleft option": 0xFFE9,
    "altr altright": 0xFFEA,
    "super superl meta metal win winleft cmd command": 0xFFEB,
    "superr metar winright": 0xFFEC,
}
_PUNCTUATION = {
    "space": " ", "exclam": "!", "quotedbl": '"', "numbersign": "#", "dollar": "$", "percent": "%",
    "ampersand": "&", "apostrophe quote quoteright": "'", "parenleft": "(", "parenright": ")",
    "asterisk": "*", "plus": "+", "comma": ",", "minus": "-", "period": ".", "slash": "/", "colon": ":",
    "semicolon": ";", "less": "<", "equal": "=", "greater": ">", "question": "?", "at": "@",
    "bracketleft": "[", "backslash": "\\", "bracketright": "]", "asciicircum": "^", "underscore": "_",
    "grave backtick backquote quoteleft": "`", "braceleft": "{", "bar": "|", "braceright": "}",
    "asciitilde": "~",
}  # fmt: skip
_NAMED = {
    **{name: keysym for names, keysym in _SPELLINGS.items() for name in names.split()},
    **{name: ord(char) for names, char in _PUNCTUATION.items() for name in names.split()},
    **{f"f{number}": 0xFFBD + number for number in range(1, 13)},
    # The keypad's digits would be arrows unless Num Lock were on.
    **{f"{pad}{digit}": ord(str(digit)) for pad in ("kp", "num") for digit in range(10)},
}


def character_keysym(char: str) -> int:
    """The keysym that types `char`."""
    if char in "\n\r":
        return RETURN
    if char == "\t":
        return TAB
    if unicodedata.category(char) in ("Cc", "Cs"):
        raise ValueError(
            f"No key types the character U+{ord(char):04X}. Use the key action for control keys."
        )
    return ord(char) if ord(char) < 0x100 else 0x1000000 + ord(char)


def chord_keysyms(chord: str) -> list[int]:
    """The keys of a chord such as `ctrl+shift+p`, in the order in which they go down."""
    # A plus sign is the key itself where it ends the chord and follows a separator, or stands alone.
    names = re.split(r"(?<=[^+])\+", chord)
    if "" in names:
        raise ValueError(f"The chord {quoted(chord)} lacks a key. Join key names with '+', as in 'ctrl+s'.")
    return [_keysym(name.strip() or name, alone=len(names) == 1) for name in names]


def _keysym(name: str, *, alone: bool) -> int:
    if len(name) == 1:
        # Models write Ctrl+S for Save; they name Shift when they mean it.
        return character_keysym(name.lower() if name.isascii() and not alone else name)
    if re.fullmatch(r"U[0-9A-Fa-f]{4,5}", name):
        return character_keysym(chr(int(name[1:], 16)))
    try:
        return _NAMED[re.sub(r"[_ ]", "", name.lower())]
    except KeyError:
        raise ValueError(unknown("key", name, _NAMED)) from None
