"""images/runtime.toml, read."""

import tomllib
from functools import cache

from pydantic import BaseModel

from pixelide.runtime.places import asset


class Patch(BaseModel, frozen=True):
    file: str
    old: str
    new: str


class Environment(BaseModel, frozen=True):
    pins: dict[str, str]
    patches: list[Patch] = []


class Pins(BaseModel, frozen=True):
    system: dict[str, str]
    environments: dict[str, Environment]

    @property
    def toolchains(self) -> list[str]:
        return [name for name in self.environments if name != "ide"]


@cache
def pins() -> Pins:
    return Pins.model_validate(tomllib.loads(asset("images/runtime.toml").read_text(encoding="utf-8")))
