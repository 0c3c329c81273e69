"""A key binding's `when` clause."""

import re
from collections.abc import Mapping
from typing import Any

from pixelide.grading.configuration.disk import Unreadable
from pixelide.models.errors import quoted

Context = Mapping[str, Any]

_TOKEN = re.compile(r"&&|\|\||[=!]==?|=~|[!()]|'[^']*'|/(?:[^/\\]|\\.)*/[a-z]*|[^\s!=&|()']+|\S")
_NAME = re.compile(r"[^\s!=&|()']+|'[^']*'")
_MAX_LENGTH = 300
_MAX_PARENTHESES = 30
# Other patterns could take unbounded time to match.
_PLAIN_PATTERN = re.compile(r"/((?:[\w^$|()-]|\\?\.){0,100})/(i?)")


class _Malformed(Exception):
    pass


def holds(clause: Any, context: Context) -> bool:
    """A key that the context lacks is false. VS Code drops a clause that it cannot parse, so that holds."""
    if not isinstance(clause, str):
        return True
    if len(clause) > _MAX_LENGTH or clause.count("(") > _MAX_PARENTHESES:
        raise Unreadable(f"The clause {quoted(clause)} is too long to evaluate.")
    reader = _Reader(clause, context)
    try:
        return reader.either() or bool(reader.ahead)
    except _Malformed:
        return True


def terms(clause: Any) -> frozenset[str]:
    """For telling whether two clauses are the same, but for order and spacing."""
    text = re.sub(r"\s|'", "", clause) if isinstance(clause, str) else ""
    return frozenset(text.split("&&")) - {"", "true"}


class _Reader:
    def __init__(self, clause: str, context: Context) -> None:
        self.ahead: list[str] = _TOKEN.findall(clause)[::-1]
        self._context = context

    def _took(self, *tokens: str) -> str:
        return self.ahead.pop() if self.ahead and self.ahead[-1] in tokens else ""

    def _name(self) -> str:
        if not self.ahead or not _NAME.fullmatch(self.ahead[-1]):
            raise _Malformed
        return self.ahead.pop().strip("'")

    def either(self) -> bool:
        result = self._both()
        while self._took("||"):
            result |= self._both()
        return result

    def _both(self) -> bool:
        result = self._term()
        while self._took("&&"):
            result &= self._term()
        return result

    def _term(self) -> bool:
        negated = bool(self._took("!"))
        if self._took("("):
            result = self.either()
            if not self._took(")"):
                raise _Malformed
            return result != negated
        name = self._name()
        value: Any = {"true": True, "false": False}.get(name, self._context.get(name))
        if negated:
            return not value
        if operator := self._took("==", "===", "!=", "!=="):
            other = self._name()
            equal = bool(value) == (other == "true") if other in ("true", "false") else value == other
            return equal == operator.startswith("=")
        if self._took("=~") and self.ahead:
            return _matches(self.ahead.pop(), str(value))
        if operator := self._took("<", "<=", ">", ">=", "in", "not"):
            raise Unreadable(f"The operator {operator!r} in a key binding's clause is not evaluated.")
        return bool(value)


def _matches(pattern: str, text: str) -> bool:
    if not (plain := _PLAIN_PATTERN.fullmatch(pattern)) or pattern.count("|") > 10:
        raise Unreadable(f"The pattern {quoted(pattern)} in a key binding's clause is not evaluated.")
    try:
        return bool(re.search(plain[1], text, re.IGNORECASE if plain[2] else 0))
    except re.error:
        raise _Malformed from None
