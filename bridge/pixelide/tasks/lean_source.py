"""The header of a Lean file."""

import re
from collections.abc import Iterator
from itertools import takewhile

_TOKEN = re.compile(r"/-|-/|--[^\n]*|(?:«[^»]*»|[\w.'!?])+|\S")
_BRACKET = re.compile(r"/-|-/")
_MODIFIERS = {"module", "prelude", "public", "meta", "all", "runtime"}


def _words(source: str) -> Iterator[str]:
    """Outside comments, which nest."""
    at = depth = 0
    while match := (_BRACKET if depth else _TOKEN).search(source, at):
        at = match.end()
        if match[0] == "/-" or depth:
            depth += 1 if match[0] == "/-" else -1
        elif not match[0].startswith("--"):
            yield match[0]


def is_module(source: str) -> bool:
    return next(_words(source), "") == "module"


def imports(source: str) -> list[str]:
    found: list[str] = []
    words = (word for word in _words(source) if word not in _MODIFIERS)
    for _ in takewhile("import".__eq__, words):
        found.append(re.sub("[«»]", "", next(words, "")))
    return found
