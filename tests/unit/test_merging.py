import random

import pytest

import pixelide
from pixelide.env.recording import action_fields
from pixelide.models.actions import build_action
from pixelide.models.state import Typed, TypingPlace
from pixelide.recorder.events import SenderClock, parse_event
from pixelide.recorder.masking import Censor
from pixelide.recorder.merging import Merger
from pixelide.recorder.strokes import Translator
from tests.scripted_person import Script
from tests.support import act, key, typed

HERE, THERE = (100, 100), (300, 200)
AT_HERE = {"x": 100, "y": 100}


class Bench(Script):
    """Raw input in, steps out, with no IDE."""

    def __init__(self):
        self.now, self.area, self.facts = 0, "editor", {}
        self.gestures, self.raw = [], []
        self._translator, self._merger, self._censor = Translator((1280, 800)), Merger(20), Censor()

    def send(self, kind, **fields):
        self.now += 0.02
        event, stroke = parse_event({"kind": kind, "time": self.now, **fields}), None
        place = TypingPlace(area=self.area, role="textbox", name="", takes_text=True)
        for stroke in self._translator.translate(event, self.now):
            vars(stroke).update(at=self.now, **self.facts)
            stroke.target = Typed(typed_into=[place]) if stroke.action.type in ("type", "key") else None
            self.gestures += self._merger.add(stroke)
        self.raw += self._censor.lines(event, stroke)

    def wait(self, seconds):
        self.now += seconds

    @property
    def steps(self):
        return [action_fields(gesture.actions, gesture.targets)["actions"] for gesture in self.gestures]


@pytest.fixture
def person():
    return Bench()


def test_characters_make_one_text_whatever_the_layout_until_a_pause(person):
    person.keys("a", "Shift+B", "Shift+/", " ", "+", "CapsLock", "é", "雪", "Enter", "c")
    person.wait(1)
    person.keys("Enter", "d", "Tab", "e")
    assert person.steps == [[typed("aB/ +é雪\nc")], [typed("\nd")], [key("Tab")], [typed("e")]]


def test_outside_an_editor_enter_ends_a_step(person):
    person.area = "terminal"
    person.keys(*"ls", "Enter", "Enter", "Enter", "x")
    assert person.steps == [[typed("ls\n")], [key("Enter")], [key("Enter")], [typed("x")]]


def test_corrections_stay_in_their_step_up_to_its_room(person):
    person.keys(*"teh", "Backspace", "Backspace", *"he")
    assert person.steps == [[typed("teh"), act("key", keys="BackSpace", repeat=2), typed("he")]]
    person.keys(*["Backspace", "x"] * 15)
    assert max(map(len, person.steps)) == 20
    assert sum(map(len, person.steps)) == 33


@pytest.mark.parametrize(
    ("pressed", "chord"),
    [
        ("Control+s", "ctrl+s"),
        ("Shift+Control+P", "ctrl+shift+p"),
        ("ctrl+S", "ctrl+s"),
        ("ctrl+shift+/", "ctrl+/"),
        ("ctrl+shift+ ", "ctrl+shift+space"),
        ("ctrl+plus", "ctrl+plus"),
        ("shift+ArrowLeft", "shift+Left"),
        ("F2", "F2"),
    ],
)
def test_a_chord_is_one_key_action(person, pressed, chord):
    person.keys(pressed)
    assert person.steps == [[key(chord)]]


def test_a_modifier_alone_and_a_wandering_pointer_are_no_step(person):
    person.keys("Alt", "Shift", "Control")
    person.move(HERE)
    person.release(HERE)
    assert person.steps == []


def test_auto_repeat_is_counted_only_for_keys_that_open_nothing(person):
    for name in ["ArrowDown"] * 30 + ["a"] * 3 + ["F10"] * 2:
        person.send("key_down", key=name)
    assert person.steps == [[act("key", keys="Down", repeat=30)], [typed("aaa")], [key("F10")], [key("F10")]]


def test_ctrl_stays_down_for_a_switcher_and_comes_up_with_everything_else(person):
    person.send("key_down", key="ctrl")
    person.keys("k", "Tab", "Tab")
    person.send("release")
    down, up = act("key_down", keys="ctrl"), act("key_up", keys="ctrl")
    assert person.steps == [[key("ctrl+k")], [down], [key("ctrl+Tab")], [key("ctrl+Tab")], [up]]


def test_a_shaky_hand_still_clicks_and_double_clicks(person):
    person.press(HERE)
    person.move((103, 102))
    person.release((104, 102))
    person.click((102, 99))
    person.wait(0.5)
    person.click(HERE)
    person.click(HERE, button="right")
    clicks = [{"count": 2}, {}, {"button": "right"}]
    assert person.steps == [[act("click", **AT_HERE, **fields)] for fields in clicks]


def test_a_drag_keeps_its_ends_its_modifiers_and_the_click_that_began_it(person):
    person.click(HERE)
    person.press(HERE)
    person.move((200, 150))
    person.send("key_down", key="ctrl")
    person.release((5000, -3))
    drag = act("drag", **AT_HERE, modifiers=["ctrl"], to_x=1279, to_y=0)
    assert person.steps == [[act("click", **AT_HERE), drag]]


def test_a_key_in_the_middle_of_a_drag_splits_it(person):
    person.press(HERE)
    person.move(THERE)
    person.keys("Escape")
    person.send("release")
    there = {"x": 300, "y": 200}
    expected = [act("mouse_down", **AT_HERE), act("move", **there), key("Escape"), act("mouse_up", **there)]
    assert person.steps == [[action] for action in expected]


def test_notches_add_up_while_they_go_one_way_in_one_place(person):
    for x, direction in [(100, "down"), (102, "down"), (102, "up"), (500, "up")]:
        person.send("wheel", x=x, y=100, direction=direction, notches=2)
    assert [(a["x"], a["direction"], a["amount"]) for (a,) in person.steps] == [
        (100, "down", 4),
        (102, "up", 2),
        (500, "up", 2),
    ]


def test_a_hover_is_a_step_if_it_opened_something_new(person):
    person.click(HERE)
    person.facts = {"revealed": True}
    person.move((101, 101))
    person.move(THERE)
    assert person.steps[1:] == [[act("move", x=300, y=200)]]


def test_a_paste_is_a_step_of_its_own(person):
    person.keys("a")
    person.send("paste", text="b\n\tc")
    person.keys("d")
    assert person.steps == [[typed("a")], [typed("b\n\tc")], [typed("d")]]


def test_a_secret_shows_neither_its_keys_nor_its_length(person):
    person.area, person.facts = "terminal", {"masked": True}
    person.keys("h", "Shift+U", "Backspace")
    person.wait(5)
    person.send("key_down", key="2")
    person.facts = {}
    person.keys("Enter")
    person.send("key_up", key="2")
    assert person.steps == [[typed("********\n")]]
    assert [event.get("key", event["kind"]) for event in person.raw] == ["masked", "Enter", "Enter"]


@pytest.mark.parametrize("seed", range(30))
def test_any_input_gives_valid_steps_that_lose_no_text_and_leave_nothing_down(person, seed):
    chance, characters = random.Random(seed), ""
    for _ in range(300):
        x, y, button = chance.choice([100, 103, 400]), 100, chance.choice(["left", "left", "right"])
        name = chance.choice(["ctrl", "shift", "alt", "Tab", "Backspace", "p", "F1"])
        kind, fields = chance.choice(
            [
                *((kind, {"key": name}) for kind in ("key_down", "key_up")),
                *((kind, {"x": x, "y": y, "button": button}) for kind in ("button_down", "button_up")),
                ("move", {"x": x, "y": y}),
                ("wheel", {"x": x, "y": y, "direction": "up"}),
                ("paste", {"text": chance.choice("éñ雪")}),
            ]
        )
        person.send(kind, **fields)
        person.wait(chance.choice([0, 0, 0, 2]))
        characters += fields.get("text", "")
    person.send("release")
    actions = [build_action(action) for step in person.steps for action in step]
    types = [action.type for action in actions]
    assert types.count("key_down") == types.count("key_up")
    assert types.count("mouse_down") == types.count("mouse_up")
    assert "".join(getattr(action, "text", "") for action in actions).replace("p", "") == characters
    assert all(len(gesture.actions) == len(gesture.targets) <= 20 for gesture in person.gestures)


def test_the_senders_times_keep_their_gaps_and_never_decrease():
    clock = SenderClock()
    late_burst, out_of_order, reloaded = [(1000, 5), (1000.5, 8), (1001, 8)], (1000.9, 8), (0, 9)
    assert [clock.place(*times) for times in [*late_burst, out_of_order, reloaded]] == [5, 5.5, 6, 6, 9]


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "key_down", "key": "Dead"},
        {"kind": "key_down", "key": "ctrl+s"},
        {"kind": "paste", "text": "bell\a"},
        {"kind": "paste", "text": "x" * 50_001},
        {"kind": "move", "x": 1, "y": 1, "time": float("nan")},
        {"kind": "shout"},
    ],
)
def test_input_that_cannot_be_played_is_refused(fields):
    with pytest.raises(pixelide.Error, match="cannot be recorded"):
        parse_event({"time": 0, **fields})
