"""A named episode that outlives the shell command which started it: its folder and its calls."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from pixelide.models.errors import UsageError, quoted
from pixelide.models.messages import Call
from pixelide.models.options import Options
from pixelide.models.state import Mark
from pixelide.runtime.places import state_dir


class Shown(BaseModel, frozen=True):
    """An observation with its pictures in files. It holds nothing that is only the researcher's."""

    instruction: str
    text: str
    error: str
    images: list[Path]
    screenshot: Path | None
    marks: tuple[Mark, ...] | None
    marked: Path | None
    done: bool


class Ended(BaseModel, frozen=True):
    score: float
    trace: Path


class Start(Call[Shown], frozen=True):
    method: Literal["start"] = "start"
    task: str
    options: Options
    seed: int


class Step(Call[Shown], frozen=True):
    method: Literal["step"] = "step"
    actions: list[str]


class Stop(Call[Ended], frozen=True):
    method: Literal["stop"] = "stop"


SessionCall = Annotated[Start | Step | Stop, Field(discriminator="method")]


def session_folder(name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise UsageError(f"{quoted(name)} cannot name an episode. Use letters, digits, '.', '-' and '_'.")
    folder = state_dir() / "shell" / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def socket_path(folder: Path) -> Iterator[str]:
    """A path to the folder's socket that fits a socket address, however long the folder's own is."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/socket"
    finally:
        os.close(descriptor)
