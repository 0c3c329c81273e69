"""What a task may ask of a value in a configuration file."""

import json
import posixpath
import re
import shlex
from typing import Annotated, Any, Self

from pydantic import BaseModel, Discriminator, JsonValue, Tag, model_validator

from pixelide.models.errors import quoted
from pixelide.sandbox.base import WORK_ROOT

# Splitting takes quadratic time.
_MAX_COMMAND = 10_000
_ROOT_VARIABLE = re.compile(r"\$\{(workspaceFolder(:workspace)?|workspaceRoot)\}")
_SEPARATOR_VARIABLE = re.compile(r"\$\{(/|pathSeparator)\}")


class Rule(BaseModel, frozen=True, extra="forbid"):
    """One of these keys. docs/families/ide-config.md says what each accepts."""

    parsed: str | None = None
    one_of: "list[Wanted] | None" = None
    each: "list[Wanted] | None" = None
    has: "dict[str, Wanted] | None" = None
    color: str | None = None
    path: str | None = None
    words: str | None = None
    unset: bool | None = None

    @model_validator(mode="after")
    def _is_one_rule(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError(f"Give exactly one of: {', '.join(Rule.model_fields)}.")
        if self.color is not None and not _color(self.color):
            raise ValueError(f"{quoted(self.color)} is no colour. Give one such as '#1e90ff'.")
        if self.words is not None and _words(self.words) is None:
            raise ValueError(f"{quoted(self.words)} is no command line. Close its quotations, or shorten it.")
        try:
            json.loads("0" if self.parsed is None else self.parsed)
        except ValueError:
            raise ValueError(f"{quoted(str(self.parsed))} is not JSON. Give text such as '14'.") from None
        return self


Wanted = Annotated[
    Annotated[JsonValue, Tag("plain")] | Annotated[Rule, Tag("rule")],
    Discriminator(lambda value: "rule" if isinstance(value, dict | Rule) else "plain"),
]
Rule.model_rebuild()


def same(first: Any, second: Any) -> bool:
    """Equal as JSON, where true is not 1."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(first[key], second[key]) for key in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same, first, second))
    return isinstance(first, bool) == isinstance(second, bool) and bool(first == second)


def meets(value: Any, wanted: Wanted) -> bool:
    if not isinstance(wanted, Rule):
        return same(value, wanted)
    if wanted.parsed is not None:
        return same(value, json.loads(wanted.parsed))
    if wanted.one_of is not None:
        return any(meets(value, each) for each in wanted.one_of)
    if wanted.each is not None:
        items = value if isinstance(value, list) else [value]
        return all(any(meets(item, each) for item in items) for each in wanted.each) and all(
            any(meets(item, each) for each in wanted.each) for item in items
        )
    if wanted.has is not None:
        return isinstance(value, dict) and all(meets(value.get(k), each) for k, each in wanted.has.items())
    if wanted.color is not None:
        return _color(value) == _color(wanted.color)
    if wanted.path is not None:
        return isinstance(value, str) and _path(value) == _path(wanted.path)
    if wanted.words is not None:
        return _words(value) == _words(wanted.words)
    return (value is None) == wanted.unset


def shown(value: Any) -> str:
    if isinstance(value, Rule):
        value = value.model_dump(exclude_none=True)
    text = json.dumps(value)
    return "nothing" if value is None else text if len(text) <= 200 else f"{text[:200]}..."


def _color(value: Any) -> str | None:
    if not isinstance(value, str) or not re.fullmatch(
        r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", value.lower()
    ):
        return None
    digits = value[1:].lower()
    return ("".join(digit * 2 for digit in digits) if len(digits) < 6 else digits).ljust(8, "f")


def _expanded(text: str) -> str:
    return _SEPARATOR_VARIABLE.sub("/", _ROOT_VARIABLE.sub(WORK_ROOT, text))


def _path(text: str) -> str:
    return posixpath.normpath(posixpath.join(WORK_ROOT, _expanded(text)))


def _words(value: Any) -> list[str] | None:
    """A command line, from its text or its words. A path is the same however it reaches the work root."""
    if isinstance(value, str) and len(value) > _MAX_COMMAND:
        return None
    try:
        words = shlex.split(value) if isinstance(value, str) else value
    except ValueError:
        return None
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        return None
    return [_expanded(word).removeprefix(f"{WORK_ROOT}/").removeprefix("./") for word in words]
