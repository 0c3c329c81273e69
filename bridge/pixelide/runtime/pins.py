"""images/runtime.toml, read."""

import tomllib
from functools import cache
from pathlib import Path

from pydantic import BaseModel, Field, JsonValue, ValidationError

from pixelide.models.errors import TaskError, explain
from pixelide.runtime.places import asset

IDE_ENVIRONMENTS = ("ide", "devtools")


class Patch(BaseModel, frozen=True):
    file: str
    old: str
    new: str


class LanguageServer(BaseModel, frozen=True, extra="forbid"):
    languages: list[str] = Field(min_length=1)
    command: list[str] = Field(min_length=1)
    initialization_options: JsonValue = None


class Environment(BaseModel, frozen=True):
    pins: dict[str, str]
    patches: list[Patch] = []
    pip: dict[str, str] = {}
    optional: bool = False
    servers: list[LanguageServer] = []


class Pins(BaseModel, frozen=True):
    system: dict[str, str]
    npm: dict[str, str]
    environments: dict[str, Environment]

    @property
    def required(self) -> list[str]:
        return [name for name, environment in self.environments.items() if not environment.optional]

    @property
    def toolchains(self) -> list[str]:
        return [name for name in self.environments if name not in IDE_ENVIRONMENTS]


@cache
def environment(name: str) -> Environment:
    """One of ours, or with a path, a task's own toolchain."""
    if not name.endswith(".toml"):
        return pins().environments[name]
    try:
        return Environment.model_validate(tomllib.loads(Path(name).read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise TaskError(
            f"The toolchain {name} is invalid. {explain(error, Environment.model_fields)}"
        ) from None
    except (OSError, ValueError) as error:
        raise TaskError(f"Cannot read the toolchain {name}: {error}.") from None


@cache
def pins() -> Pins:
    return Pins.model_validate(tomllib.loads(asset("images/runtime.toml").read_text(encoding="utf-8")))
