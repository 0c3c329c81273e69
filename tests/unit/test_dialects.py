import json

import pytest

from pixelide.dialects import parse
from pixelide.models.errors import ActionError
from pixelide.models.keys import chord_keysyms
from tests.support import key, typed


def described(item):
    return [{"type": a.type, **a.model_dump(exclude_defaults=True)} for a in parse(item)]


def at(kind, x, y, **more):
    return {"type": kind, "x": x, "y": y, **more}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("xdotool key ctrl+s Return", [key("ctrl+s"), key("Return")]),
        ("xdotool key --delay 5 --repeat 3 Down", [{**key("Down"), "repeat": 3}]),
        ("xdotool key --repeat=2 a b", [key("a"), key("b")] * 2),
        ("xdotool key a type b ' c'", [key("a"), typed("b c")]),
        ("xdotool type --args 1 key key a", [typed("key"), key("a")]),
        ("xdotool type --terminator END a END key b", [typed("a"), key("b")]),
        (
            "xdotool type ';' && xdotool type 'a && b'; sleep 0.5",
            [typed(";"), typed("a && b"), {"type": "wait", "seconds": 0.5}],
        ),
        ("xdotool type -- '--flag'", [typed("--flag")]),
        ("xdotool type '-- a comment'", [typed("-- a comment")]),
        ("xdotool type 'it'\\''s\n  two'", [typed("it's\n  two")]),
        (r'xdotool type "\"\$HOME\" $(id) \n"', [typed('"$HOME" $(id) \\n')]),
        (r"xdotool type $'é\n\t\'\x41\u96ea'", [typed("é\n\t'A雪")]),
        ("# save\r\nDISPLAY=:1 xdotool key \\\n a # it's a\r\n", [key("a")]),
        ("xdotool type a#b", [typed("a#b")]),
        ("xdotool mousemove --sync 10 20 click --repeat 2 1", [at("click", 10, 20, count=2)]),
        ("xdotool mousemove 1 2\nxdotool click 5", [at("scroll", 1, 2, direction="down", amount=1)]),
        (
            "xdotool mousemove_relative -- -5 7 click 3",
            [at("move", -5, 7, relative=True), {"type": "click", "button": "right"}],
        ),
        (
            "xdotool mousedown 1 mousemove 5 6 mouseup 1",
            [{"type": "mouse_down"}, at("move", 5, 6), {"type": "mouse_up"}],
        ),
        ("```bash\nxdotool getmouselocation --shell\n```", [{"type": "cursor_position"}]),
        (
            "import pyautogui\npyautogui.click(10, 20); time.sleep(2)",
            [at("click", 10, 20), {"type": "wait", "seconds": 2}],
        ),
        ("pyautogui.rightClick((3.4, 4), duration=1)", [at("click", 3, 4, button="right")]),
        ("pyautogui.click(1, 2, 2, 0.1, 'middle')", [at("click", 1, 2, count=2, button="middle")]),
        ("pyautogui.scroll(-4, x=1, y=2)", [at("scroll", 1, 2, direction="down", amount=4)]),
        ("pyautogui.hscroll(2)", [{"type": "scroll", "direction": "right", "amount": 2}]),
        ("pyautogui.dragTo(7, 8)", [{"type": "drag", "to_x": 7, "to_y": 8}]),
        (
            "pyautogui.dragRel(7, 0)",
            [{"type": "mouse_down"}, at("move", 7, 0, relative=True), {"type": "mouse_up"}],
        ),
        ("pyautogui.write('a<b\\n', interval=0.1)", [typed("a<b\n")]),
        ("pyautogui.typewrite(['a', 'enter'])", [key("a"), key("enter")]),
        ("pyautogui.hotkey('ctrl', '+')", [key("ctrl++")]),
        ("pyautogui.hotkey(keys=['ctrl', 'c'])", [key("ctrl+c")]),
        ("pyautogui.PAUSE = 1\npyautogui.press('a')", [key("a")]),
        ("DONE", [{"type": "finish"}]),
        (json.dumps([key("a"), {"type": "click", "mark": 3}]), [key("a"), {"type": "click", "mark": 3}]),
    ],
)
def test_text_parses_to_actions(text, expected):
    assert described(text) == expected


@pytest.mark.parametrize(
    ("item", "named"),
    [
        ("xdotool key Entr", "'Entr'. Did you mean 'enter'"),
        ("xdotool key ctrl+", "lacks a key"),
        ("xdotool key", "lacks a key name"),
        ("xdotool exec rm -rf /", "'exec'"),
        ("xdotool type --file /etc/passwd", "'--file'"),
        ("xdotool key a; ls", "not 'ls'"),
        ("xdotool type a > b", "quote the symbol"),
        ("xdotool type 'open", "not closed"),
        ("xdotool click 9", "'9'"),
        ("xdotool mousemove ten 20", "'ten'"),
        ("xdotool sleep nan", "finite"),
        ("xdotool key " + "a " * 201, "201 actions"),
        ("pyautogui.clik(1, 2)", "Did you mean 'click'"),
        ("pyautogui.click(0.5, 0.25)", "pixels"),
        ("pyautogui.click(x=5)", "both x and y"),
        ("pyautogui.write(open('/etc/passwd').read())", "literal"),
        ("pyautogui.press(['a'], presses=10000000000)", "1,000"),
        ("import os; os.system('id')", "os.system"),
        ("(" * 10_000, "Cannot read"),
        ("[" * 100_000, "not valid JSON"),
        ("x" * 200_001, "200,000"),
        ("", "0 actions"),
        (None, "None"),
        ({"type": "clck"}, "Did you mean 'click'"),
        ({"type": "key", "key": "a"}, "Did you mean 'keys'"),
        ({"type": "click", "x": 1, "y": 2, "mark": 3}, "either"),
        ({"type": "drag", "x": 1, "y": 2}, "to_mark"),
        (typed("bell\x07"), "U+0007"),
        (typed("half \ud83d"), "text"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_mistake_is_an_error_that_names_it(item, named):
    with pytest.raises(ActionError) as raised:
        parse(item)
    assert named in str(raised.value)
    assert len(str(raised.value)) < 1000


@pytest.mark.parametrize(
    "spellings",
    [
        ["Return", "ENTER", "enter"],
        ["Page_Down", "pagedown", "pgdn", "Next"],
        ["ctrl+slash", "Control+/", "CTRL + /"],
        ["ctrl+minus", "ctrl+-"],
        ["ctrl+plus", "ctrl++"],
        ["ctrl+s", "Ctrl+S"],
        ["€", "U20AC"],
        ["super+a", "cmd+a", "win+a"],
    ],
)
def test_spellings_of_one_chord_agree(spellings):
    assert len({tuple(chord_keysyms(spelling)) for spelling in spellings}) == 1
