"""Actions that every mode has."""

from typing import Literal

from pydantic import Field

from pixelide.models.actions.base import ControlAction

MAX_ANSWER = 100_000


class Wait(ControlAction, frozen=True):
    """Let time pass. It ends early if a command that is running in the terminal finishes."""

    type: Literal["wait"] = "wait"
    seconds: float = Field(default=1, ge=0, le=60, description="How long.")


class Finish(ControlAction, frozen=True):
    """End the episode and have the work graded."""

    type: Literal["finish"] = "finish"
    answer: str | None = Field(
        default=None, max_length=MAX_ANSWER, description="For tasks that ask a question."
    )
