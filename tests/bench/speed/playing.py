"""Playing a script's steps on an Env, and judging each."""

import time
from dataclasses import dataclass

import numpy as np

from pixelide.sandbox.transfer import get_files
from tests.support import Driver


@dataclass
class Played:
    kind: str
    action: dict | None
    """With the point of its control. None if that was not on the screen."""
    seconds: float
    settled: bool = True
    changed: bool = True
    wrong: str = ""
    """How the IDE's state differs from what the script expects."""
    stale: bool = False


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


class Player(Driver):
    """Its Env needs marks."""

    @property
    def frame(self):
        return self.obs["screenshot"]

    def play(self, step):
        action, before = step.action, self.frame
        if step.control:
            if not (found := self.marks(*step.control)):
                return Played(step.kind, None, float("nan"), wrong="no {} {!r}".format(*step.control))
            action = action | dict(zip("xy", found[0]["point"], strict=True))
        started = time.perf_counter()
        error = self.attempt(action)
        for picture in ("screenshot", "marked"):  # An agent needs the pixels, however late they are made.
            np.asarray(self.obs[picture])
        seconds = time.perf_counter() - started
        changed, wrong = not np.array_equal(self.frame, before), error or unexpected(step, self.editor)
        return Played(step.kind, action, seconds, self.info["settled"], changed, wrong)

    def files(self, names=(".",)):
        found = self.run(get_files(self.episode.workspace, "/workspace", names))
        return {name: entry.content for name, entry in found.items() if entry.kind == "file"}
