"""Files and the shell."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pixelide.models.actions.base import FileAction, WorkPath

_MAX_TEXT = 10_000_000


class Read(FileAction, frozen=True):
    """Show a text file with line numbers (up to 15,000 characters), an image, or a folder's names."""

    type: Literal["read"] = "read"
    path: WorkPath
    start: int = Field(default=1, ge=1, description="The first line, counted from 1.")
    end: int | None = Field(default=None, ge=-1, description="The last line. -1 is the end of the file.")

    @model_validator(mode="after")
    def _runs_forwards(self) -> Self:
        if self.end not in (None, -1) and self.start > (self.end or 0):
            raise ValueError("`end` is before `start`. Give the first line and then the last.")
        return self


class Write(FileAction, frozen=True):
    """Make a file, with its folders, or replace all of one."""

    type: Literal["write"] = "write"
    path: WorkPath
    text: str = Field(max_length=_MAX_TEXT, description="The whole content.")


class Replace(FileAction, frozen=True):
    """Replace text that occurs exactly once in a file."""

    type: Literal["replace"] = "replace"
    path: WorkPath
    old: str = Field(min_length=1, max_length=100_000, description="The text, with its exact whitespace.")
    new: str = Field(max_length=_MAX_TEXT, description="What takes its place.")


class Insert(FileAction, frozen=True):
    """Add lines to a file."""

    type: Literal["insert"] = "insert"
    path: WorkPath
    line: int = Field(ge=0, description="The text goes after this line. 0 is the top.")
    text: str = Field(max_length=_MAX_TEXT, description="The lines.")


class Bash(FileAction, frozen=True):
    """Run a command in one lasting shell, with no input. Output keeps its first and last 7,000 bytes."""

    palette_commands = (
        "workbench.action.terminal.*",
        "workbench.action.*Terminal*",
        "workbench.action.tasks.*",
        "terminal.*",
        "openInIntegratedTerminal",
        "npm.*",
    )

    type: Literal["bash"] = "bash"
    command: str = Field(max_length=1_000_000, pattern=r"^[^\x00]*$", description="Bash text.")
    timeout: float = Field(default=120, gt=0, le=3600, description="Seconds until it is stopped.")
    restart: bool = Field(default=False, description="First end the shell and its jobs, and start anew.")
