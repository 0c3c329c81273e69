"""images/runtime.toml, read."""

import tomllib
from functools import cache

from pydantic import BaseModel, Field, JsonValue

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
    agent: bool = False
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
        return [name for name in self.environments if name not in (*IDE_ENVIRONMENTS, *self.agents)]

    @property
    def agents(self) -> list[str]:
        return [name for name, environment in self.environments.items() if environment.agent]


@cache
def pins() -> Pins:
    return Pins.model_validate(tomllib.loads(asset("images/runtime.toml").read_text(encoding="utf-8")))
