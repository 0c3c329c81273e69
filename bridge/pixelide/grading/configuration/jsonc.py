"""JSON as VS Code reads its own files: with comments and trailing commas, and past any mistake.

Python's parsers refuse a file with a missing comma, or accept JSON5 that VS Code ignores. Either would
give a score that the IDE's behaviour contradicts.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

_SPACE = r" \t\v\f\r\n\xa0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff"
_TOKEN = re.compile(
    rf"""
    //[^\r\n\u2028\u2029]* | /\*.*?(?:\*/|\Z)
    | "(?P<string>(?:[^"\\\r\n]|\\.)*+)"?
    | (?P<number>-?(?:0|[1-9][0-9]*)(?:\.(?![0-9])|(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?))
    | (?P<mark>[][{{}}:,])
    | -
    | (?P<word>[^][{{}}:,"/{_SPACE}]+)
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r'(\\["\\/bfnrt]|(?:\\u[0-9a-fA-F]{4})+)|\\u[0-9a-fA-F]*|\\.', re.DOTALL)
_WORDS = {"true": True, "false": False, "null": None}
_MAX_DEPTH = 50
_NOTHING = object()


class TooDeep(ValueError):
    pass


def parse(text: str) -> Any:
    """The first value in the text, or None."""
    value = _Reader(text).value(0)
    return None if value is _NOTHING else value


def _tokens(text: str) -> Iterator[tuple[str, Any]]:
    for match in _TOKEN.finditer(text):
        if match["string"] is not None:
            yield "string", _ESCAPE.sub(lambda escape: json.loads(f'"{escape[1] or ""}"'), match["string"])
        elif match["number"]:
            number = float(match["number"])
            yield "literal", int(number) if number.is_integer() else number
        elif match["word"] in _WORDS:
            yield "literal", _WORDS[match["word"]]
        elif match["mark"]:
            yield match["mark"], None


class _Reader:
    def __init__(self, text: str) -> None:
        self._tokens = _tokens(text)
        self._kind = "end"
        self._content: Any = None
        self._take()

    def _take(self) -> Any:
        content = self._content
        self._kind, self._content = next(self._tokens, ("end", None))
        return content

    def value(self, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            raise TooDeep(f"it is nested more than {_MAX_DEPTH} deep")
        if self._kind in ("string", "literal"):
            return self._take()
        if self._kind not in ("{", "["):
            return _NOTHING
        closer = "}" if self._kind == "{" else "]"
        self._take()
        members = []
        while self._kind not in (closer, "end"):
            if self._kind == ",":
                self._take()
            member = self._property(depth + 1) if closer == "}" else self.value(depth + 1)
            if member is not _NOTHING:
                members.append(member)
            while member is _NOTHING and self._kind not in (closer, ",", "end"):
                self._take()
        self._take()
        return dict(members) if closer == "}" else members

    def _property(self, depth: int) -> Any:
        if self._kind != "string":
            return _NOTHING
        name = self._take()
        if self._kind != ":":
            return _NOTHING
        self._take()
        value = self.value(depth)
        return _NOTHING if value is _NOTHING else (name, value)
