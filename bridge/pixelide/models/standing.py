"""Whether a task may be trained on."""

from typing import Literal

from pydantic import BaseModel


class Standing(BaseModel, frozen=True):
    """`split` is "own" for a user's task that names none, and `trainable` is its family's licence."""

    family: str | None
    split: Literal["train", "dev", "test", "own", "unknown"]
    trainable: bool
