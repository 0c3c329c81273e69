"""Writes a script's steps, and keeps track of what each must leave in the IDE."""

import random
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.bench.speed.projects import WORDS
from tests.support import act, key, typed

# An editor's first character, when it is scrolled to the top, and the size of one. In pixels.
_ORIGIN, _CELL = (418, 92), (8.43, 19)


@dataclass
class Step:
    kind: str
    action: dict
    control: tuple[str, str] | None
    """The role of the mark that the action points at, and the start of its name. The topmost counts."""
    ours_alone: bool
    """It needs a feature that code-server does not ship, so the usual stack leaves it out."""
    files: dict[str, str]
    """What the files hold afterwards."""
    expected: dict = field(default_factory=dict)
    """Fields of the editor's state afterwards. `terminal` is a part of its text, and `focus` an area."""


class Author:
    """A scene is a function of one. It starts and ends with the task's tabs, and the keyboard in one."""

    def __init__(self, files, tabs, seed):
        self.random = random.Random(seed)
        self.steps = []
        self.files = dict(files)
        self.tabs = tabs
        self.path = tabs[0]
        self._behind = None
        self._kind = ""
        self._ours_alone = False
        # By file, "Home" or "End" if the cursor is there, since a step that changes nothing would be cheap.
        self._places = dict.fromkeys(files, "Home")

    def write(self, scene):
        self._kind = scene.__name__.partition("__")[0].replace("_", " ")
        scene(self)
        self.expect(path=self.path, text=self.text, tabs=self.tabs, focus="editor")

    def _add(self, action, control=None, **expected):
        self.steps.append(Step(self._kind, action, control, self._ours_alone, self.files, expected))

    def expect(self, **expected):
        self.steps[-1].expected |= expected

    @contextmanager
    def ours_alone(self):
        """These steps must leave the files and tabs as they found them."""
        self._ours_alone = True
        yield
        self._ours_alone = False

    @property
    def text(self):
        return self.files[self.path]

    def word(self):
        return self.random.choice(WORDS)

    def name(self):
        """One that the script has not used."""
        return f"{self.word()}_{len(self.steps)}"

    def key(self, keys, **expected):
        self._add(key(keys), **expected)

    def type(self, text, **expected):
        self._add(typed(text), **expected)

    def on(self, role, name, action="click", **fields):
        self._add(act(action, **fields), (role, name))

    def point(self, text, offset=0):
        """Where `text` first is, in an editor that shows its top. The point is just inside a character."""
        before = self.text[: self.text.index(text) + offset].split("\n")
        column, line = len(before[-1]) + 0.2, len(before) - 0.5
        return {"x": round(_ORIGIN[0] + column * _CELL[0]), "y": round(_ORIGIN[1] + line * _CELL[1])}

    def at(self, text, action="click", offset=0, **fields):
        self._add(act(action, **self.point(text, offset), **fields))
        self.moved()

    def drag(self, first, last):
        """Select from the start of one text to the start of another."""
        end = self.point(last)
        self.at(first, "drag", to_x=end["x"], to_y=end["y"])
        self.expect(selection=self.text[self.text.index(first) : self.text.index(last)])

    def scroll(self, direction, amount):
        self._add(act("scroll", x=800, y=400, direction=direction, amount=amount))
        self.moved()

    def moved(self):
        self._places[self.path] = None

    def go(self, place):
        if self._places[self.path] != place:
            self.key(f"ctrl+{place}")
        self._places[self.path] = place

    def changed(self, text, path=None):
        """The last step left this in a file, or with None removed it."""
        files = self.files | {path or self.path: text}
        self.steps[-1].files = self.files = {name: text for name, text in files.items() if text is not None}
        if path is None:
            self.expect(path=self.path, text=text)
        self._places[path or self.path] = None

    def append(self, text):
        self.go("End")
        self.type(text)
        self.changed(self.text + text)
        self._places[self.path] = "End"

    def switched(self, path):
        """The last step brought this file to the front."""
        if self.path in self.tabs:
            self._behind = self.path
        self.path = path
        self.expect(path=path)

    def show(self, path):
        if path != self.path:
            self.on("tab", path)
            self.switched(path)

    def quick_open(self, path, query=None):
        self.key("ctrl+p", focus="input")
        self.type(query or path)
        self.key("Return")
        self.switched(path)

    def close(self):
        """The tab of a file that the scene opened."""
        self.key("ctrl+w")
        self.path = self._behind
