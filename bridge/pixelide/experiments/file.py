"""Experiment files, the user's and the ready ones. docs/experiments.md describes them."""

import os
import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from pixelide.models.errors import UsageError, explain
from pixelide.tasks.task import lower_keys

_FORMAT = 1
READY = {path.stem: path for path in sorted(Path(__file__).with_name("ready").glob("*.toml"))}

Table = dict[str, Any]


class Outline(BaseModel, frozen=True, extra="allow", allow_inf_nan=False):
    """What a file or the flags say of the run as a whole. The other keys are the conditions' defaults."""

    format: Literal[1] = 1
    tasks: list[str] = []
    repeats: int = Field(default=1, ge=1, le=10_000)
    seed: int = Field(default=0, ge=0)
    out: Path | None = None
    max_cost: float | None = Field(default=None, ge=0)
    jobs: int | None = Field(default=None, ge=1, le=1024)
    runnable: bool = False
    conditions: list[Table] = Field(default=[], max_length=1000)

    @classmethod
    def checked(cls, table: Table, source: object) -> Self:
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            raise UsageError(f"{source} is invalid. {explain(error)}") from None

    @property
    def defaults(self) -> Table:
        return self.model_extra or {}


def experiment_path(name: str) -> Path | None:
    """The file that an argument of `run` names, or None if it names tasks."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib's raises for an unknown user)
    if path.suffix.lower() == ".toml" and path.name != "task.toml":
        return path
    # A folder of the same name, such as a run's output, does not hide a ready file. ./NAME is the folder.
    return READY.get(name.lower())


def read_outline(path: Path) -> Outline:
    try:
        table = lower_keys(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        if isinstance(conditions := table.get("conditions"), list):
            table["conditions"] = [
                lower_keys(each) if isinstance(each, dict) else each for each in conditions
            ]
    except OSError as error:
        ready = ", ".join(READY)
        raise UsageError(
            f"Cannot read {path}: {error.strerror}. The ready experiments are {ready}."
        ) from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    if isinstance(table.get("format"), int) and table["format"] > _FORMAT:
        raise UsageError(f"{path} has format {table['format']}. Upgrade pixelide to read it.")
    return Outline.checked(table, path)
