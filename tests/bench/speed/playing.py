"""Playing a script's steps on an Env, and judging each."""

import time
from dataclasses import dataclass, replace

import numpy as np

import pixelide
from pixelide.sandbox.transfer import get_files
from tests.support import Driver, act

WAIT_FOR_COMMAND = act("wait", seconds=10)


@dataclass
class Played:
    kind: str
    action: dict | None
    """With the point of its control. None if it could not be played."""
    seconds: float | None
    settled: bool = True
    changed: bool = True
    wrong: str = ""
    """How the IDE's state differs from what the script expects."""
    waited: bool = False
    """The observation said that a command still ran, so the step includes a `wait` for it."""
    stale: bool = False
    looked_after: float | None = None
    """The seconds from its return to the look that decided `stale`."""


def unexpected(step, editor):
    def holds(name, wanted):
        if name == "terminal":
            return wanted in editor[name]
        return wanted == ((editor[name] or {}).get("area") if name == "focus" else editor[name])

    return "; ".join(
        f"{name} is {str(editor[name]).strip()[-80:]!r}"
        for name, wanted in step.expected.items()
        if not holds(name, wanted)
    )


def wrong_files(player, step):
    """The files on disk that are not as they should be after this step."""
    found = player.files(list(step.files))
    return [name for name, text in step.files.items() if found.get(name) != text.encode()]


def located(script, played):
    """The script with the points at which a play of it found its controls, for players that get no marks."""
    pairs = zip(script, played, strict=False)
    return [replace(step, action=each.action, control=None) for step, each in pairs if each.action]


def for_usual(script):
    return [step for step in script if not step.ours_alone]


class Player(Driver):
    """Its Env needs marks."""

    @property
    def frame(self):
        return self.obs["screenshot"]

    def differs(self, other):
        return not np.array_equal(self.frame, other)

    def _step(self, action):
        error = self.attempt(action)
        for picture in ("screenshot", "marked"):  # An agent needs the pixels, however late they are made.
            np.asarray(self.obs[picture])
        return error

    def play(self, step):
        action, before = step.action, self.frame
        if step.control:
            if not (found := self.marks(*step.control)):
                return Played(step.kind, None, None, wrong="no {} {!r}".format(*step.control))
            y, x = min(mark["point"][::-1] for mark in found)
            action = action | {"x": x, "y": y}
        started = time.perf_counter()
        try:
            error = self._step(action)
            settled = self.info["settled"]
            if waited := bool(self.obs.get("running")):
                self._step(WAIT_FOR_COMMAND)
        except pixelide.Error as fault:
            return Played(step.kind, None, None, wrong=repr(fault))
        self.returned = time.perf_counter()
        changed, wrong = self.differs(before), error or unexpected(step, self.editor)
        seconds = self.returned - started
        return Played(step.kind, action, seconds, settled and self.info["settled"], changed, wrong, waited)

    def files(self, names=(".",)):
        if not self.env.core.running:
            return {}
        found = self.run(get_files(self.episode.workspace, "/workspace", names))
        return {name: entry.content for name, entry in found.items() if entry.kind == "file"}
