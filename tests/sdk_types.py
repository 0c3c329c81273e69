"""Checking JSON against an SDK's TypedDicts. Pydantic would let unknown keys by, and checks lists lazily."""

from collections.abc import Iterable
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict


@cache
def _fields(kind):
    hints = get_type_hints(kind, include_extras=True)
    return hints, {name for name, hint in hints.items() if _is_required(hint)}


def _is_required(hint):
    return get_origin(hint) is Required or (get_origin(hint) is Annotated and _is_required(get_args(hint)[0]))


def faults(value, kind, where="request"):
    """Each way in which `value` is no `kind`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in (Any, object):
        return
    if origin in (Required, NotRequired, Annotated):
        yield from faults(value, arguments[0], where)
    elif origin in (Union, UnionType):
        if all(any(faults(value, choice)) for choice in arguments):
            found = [list(faults(value, choice, where)) for choice in arguments]
            yield from min(
                found,
                key=lambda each: (any(f"{where}.type " in f or f"{where} is" in f for f in each), len(each)),
            )
    elif origin is Literal:
        if value not in arguments:
            yield f"{where} is not one of {arguments}"
    elif not isinstance(value, _container(kind, origin)) or (isinstance(value, bool) and kind is not bool):
        yield f"{where} is no {kind}"
    elif is_typeddict(kind):
        hints, required = _fields(kind)
        yield from (f"{where} lacks {name}" for name in required - value.keys())
        yield from (f"{where} has the unknown key {name}" for name in value.keys() - hints.keys())
        for name in sorted(value.keys() & hints.keys(), key=lambda name: name != "type"):
            yield from faults(value[name], hints[name], f"{where}.{name}")
    elif origin:
        for place, each in value.items() if origin is dict else enumerate(value):
            yield from faults(each, arguments[-1], f"{where}.{place}")


def _container(kind, origin):
    if is_typeddict(kind) or origin is dict:
        return dict
    if origin:
        assert issubclass(origin, Iterable), kind
        return list
    return (int, float) if kind is float else kind


def check_type(value, kind):
    assert not (fault := next(faults(value, kind), None)), fault
