"""Whether a short answer is the expected one, however it is written. It must hold nothing else."""

import json
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

_LEAD = re.compile(r"^(?:(?:the |my )?(?:final |correct )?answer(?: is\b ?:?| ?[:=])|option\b|choice\b) ?")
_NUMBER = re.compile(r"(-?)[$£€]? ?(-?)(\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(\.\d+)? ?(%|k|m|bn)?")
_SCALES: dict[str, Decimal | int] = {"": 1, "%": Decimal("0.01"), "k": 10**3, "m": 10**6, "bn": 10**9}
_DATES = ("%Y-%m-%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
_OPTION = re.compile(r"\(?([a-z])(?:[.):] ?(.*))?")
# A comma between thousands separates nothing.
_COMMA = re.compile(r"(?<!\d),|,(?!\d{3}(?!\d))")


def matches(given: str, expected: str, question: str) -> bool:
    if (fields := _fields(expected)) is not None:
        found = _fields(given) or {}
        return found.keys() == fields.keys() and all(_same(found[name], fields[name]) for name in fields)
    given, expected = _plain(given), _plain(expected)
    if re.fullmatch("[a-z]", expected):
        choice = _OPTION.fullmatch(given)
        allowed = (None, "", _option_text(expected, question))
        return choice is not None and choice[1] == expected and choice[2] in allowed
    parts, wanted = _COMMA.split(given), _COMMA.split(expected)
    return _same(given, expected) or (len(parts) == len(wanted) and all(map(_same, parts, wanted)))


def _option_text(letter: str, question: str) -> str:
    """Options are on lines of their own, or run together on one."""
    following = re.escape(chr(ord(letter) + 1))
    texts = re.findall(rf"(?:^| )\(?{letter}[.):] ?(.*?)(?= \(?{following}[.):]|$)", _plain(question))
    return _plain(texts[-1]) if texts else ""


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    text = _LEAD.sub("", " ".join(re.sub(r"[*`]", "", text).split()))
    return text.rstrip(". ").strip("\"' ").removeprefix("=").removesuffix("()")


def _fields(text: str) -> dict[str, str] | None:
    with suppress(ValueError, RecursionError):
        pairs = json.loads(text, object_pairs_hook=tuple)
        if isinstance(pairs, tuple):
            fields = {_plain(name): str(value) for name, value in pairs}
            return fields if len(fields) == len(pairs) else None
    return None


def _same(given: str, expected: str) -> bool:
    given, expected = _plain(given), _plain(expected)
    if (number := _number(expected)) and (found := _number(given)):
        # The question names the unit, so an answer may leave it out.
        unit_left_out = found[0] == number[0] and not found[1]
        return unit_left_out or found[0] * _SCALES[found[1]] == number[0] * _SCALES[number[1]]
    if day := _date(expected):
        return _date(given) == day
    return re.sub(r"(?<!\d) | (?!\d)", "", given) == re.sub(r"(?<!\d) | (?!\d)", "", expected)


def _number(text: str) -> tuple[Decimal, str] | None:
    if not (match := _NUMBER.fullmatch(text)):
        return None
    before, after, whole, fraction, unit = match.groups("")
    return Decimal(f"{before or after}{whole.replace(',', '')}{fraction}"), unit


def _date(text: str) -> date | None:
    for form in _DATES:
        with suppress(ValueError):
            return datetime.strptime(text, form).date()
    return None
