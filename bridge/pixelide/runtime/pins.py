"""images/runtime.toml, read."""

import tomllib
from functools import cache

from pydantic import BaseModel

from pixelide.runtime.places import asset

IDE_ENVIRONMENTS = ("ide", "devtools")


class Patch(BaseModel, frozen=True):
    file: str
    old: str
    new: str


class Environment(BaseModel, frozen=True):
    pins: dict[str, str]
    patches: list[Patch] = []
    pip: dict[str, str] = {}
    optional: bool = False


class Pins(BaseModel, frozen=True):
    system: dict[str, str]
    environments: dict[str, Environment]

    @property
    def required(self) -> list[str]:
        return [name for name, environment in self.environments.items() if not environment.optional]

    @property
    def toolchains(self) -> list[str]:
        return [name for name in self.environments if name not in IDE_ENVIRONMENTS]


@cache
def pins() -> Pins:
    return Pins.model_validate(tomllib.loads(asset("images/runtime.toml").read_text(encoding="utf-8")))
