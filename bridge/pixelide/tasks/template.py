"""Varying a task by seed. Templates are Jinja in its sandbox, so a task still runs no code on the host."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import count
from typing import Any

from jinja2 import StrictUndefined
from jinja2.sandbox import SandboxedEnvironment

from pixelide.models.errors import TaskError
from pixelide.models.files import Files

SUFFIX = ".jinja"


class Variant:
    """The variables that a generator sets for one seed, and the text that they fill in."""

    def __init__(self, generator: str, name: str, seed: int) -> None:
        # From a hash, since `random` may draw otherwise in another Python.
        self._draws = (int.from_bytes(sha256(f"{seed} {n} {generator}".encode()).digest()) for n in count())
        self._name = name
        self._jinja = SandboxedEnvironment(
            undefined=StrictUndefined,
            keep_trailing_newline=True,
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=["jinja2.ext.do"],
        )
        del self._jinja.filters["random"], self._jinja.globals["lipsum"]  # They ignore the seed.
        chance = {"seed": seed, "pick": self._pick, "number": self._number, "shuffled": self._shuffled}
        try:
            module = self._jinja.from_string(generator).make_module(chance)
        except Exception as error:
            raise self._error("The generator", error) from None
        self._variables = {name: value for name, value in vars(module).items() if not name.startswith("_")}

    def _number(self, low: int, high: int) -> int:
        return low + next(self._draws) % (high - low + 1)

    def _pick(self, choices: Sequence[Any]) -> Any:
        return choices[self._number(0, len(choices) - 1)]

    def _shuffled(self, items: Sequence[Any]) -> list[Any]:
        return sorted(items, key=lambda _: next(self._draws))

    def _error(self, where: str, error: Exception) -> TaskError:
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        return TaskError(f"{where} of {self._name}{line} is not a working template: {error}.")

    def text(self, template: str, where: str) -> str:
        if "{" not in template:
            return template
        try:
            return self._jinja.from_string(template).render(self._variables)
        except Exception as error:  # A template's expressions raise whatever Python does.
            raise self._error(where, error) from None

    def value(self, value: Any) -> Any:
        """Each string in a value of task.toml."""
        if isinstance(value, dict):
            return {self.value(name): self.value(each) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(self.value, value))
        return self.text(value, "task.toml") if isinstance(value, str) else value

    def files(self, files: Files) -> Files:
        """Every name, and the content of those that end in .jinja, which lose that ending."""
        filled = {}
        for name, entry in files.items():
            if name.endswith(SUFFIX) and entry.kind == "file":
                try:
                    entry = replace(
                        entry, content=self.text(entry.content.decode("utf-8-sig"), name).encode()
                    )
                except UnicodeError as error:
                    raise self._error(name, error) from None
            filled[self.text(name, name).removesuffix(SUFFIX)] = entry
        return filled
