"""The command palette."""

from typing import Literal

from pydantic import Field, JsonValue

from pixelide.models.actions.base import AssistedAction


class ListPalette(AssistedAction, frozen=True):
    """List up to 100 commands that the command palette offers now, each with its id and keys."""

    type: Literal["list_commands"] = "list_commands"
    query: str = Field(default="", max_length=200, description="Words that the title or the id must hold.")


class RunPalette(AssistedAction, frozen=True):
    """Run a command of the command palette. If it asks a question, answer on the screen."""

    type: Literal["run_command"] = "run_command"
    command: str = Field(min_length=1, max_length=500, description="Its id or its whole title.")
    arguments: list[JsonValue] = Field(default=[], max_length=20, description="For commands that take any.")
