"""Both ends of a function call between two sandboxes: one JSON line out, one back."""

import builtins
import inspect
import json
import os
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterator, KeysView
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import ModuleType
from typing import Any, TextIO

COLLECTIONS: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque, bytes)}
NUMBERS: dict[str, Any] = {kind.__name__: kind for kind in (complex, Decimal, Fraction)}
BUILDERS: dict[str, Callable[[Any], Any]] = {
    **COLLECTIONS,
    "dict": dict,
    "iterator": iter,
    "range": lambda bounds: range(*bounds),
    "keys": lambda keys: dict.fromkeys(keys).keys(),
}


def pack(value: Any) -> Any:
    """A subclass travels as its plain base, without its methods."""
    if value is None or isinstance(value, bool | int | float | str):
        return value
    for name, kind in NUMBERS.items():
        if isinstance(value, kind):
            return [name, str(value)]
    if isinstance(value, range):
        return ["range", [value.start, value.stop, value.step]]
    kinds = {**COLLECTIONS, "dict": dict, "iterator": Iterator, "keys": KeysView}
    for name, kind in kinds.items():
        if isinstance(value, kind):
            return [name, [pack(item) for item in (value.items() if name == "dict" else value)]]
    raise TypeError(f"A {type(value).__name__} is not plain data, so it cannot be checked.")


def unpack(packed: Any) -> Any:
    if not isinstance(packed, list):
        return packed
    name, content = packed
    return NUMBERS[name](content) if name in NUMBERS else BUILDERS[name]([unpack(item) for item in content])


def load(path: str) -> dict[str, Any]:
    module = sys.modules[Path(path).stem] = ModuleType(Path(path).stem)
    module.__file__ = str(Path(path).absolute())
    sys.path.insert(0, str(Path(module.__file__).parent))
    exec(compile(Path(path).read_bytes(), path, "exec"), vars(module))
    return vars(module)


def serve(path: str, name: str, calls: TextIO, replies: TextIO) -> None:
    print("started", file=replies, flush=True)
    function = None
    for line in calls:
        try:
            function = function or load(path)[name]
            arguments, keywords = unpack(json.loads(line))
            reply = {"value": pack(function(*arguments, **keywords))}
        except Exception as error:
            raised = [kind.__name__ for kind in type(error).__mro__] if function else []
            reply = {"raised": raised, "trace": traceback.format_exc()}
        print(json.dumps(reply), file=replies, flush=True)


def check(path: str, name: str, replies: TextIO, calls: TextIO) -> None:
    def candidate(*arguments: Any, **keywords: Any) -> Any:
        print(json.dumps(pack((arguments, keywords))), file=calls, flush=True)
        line = replies.readline()
        # SystemExit passes through a checker that expects an exception here.
        try:
            reply = json.loads(line)
            if "value" in reply:
                return unpack(reply["value"])
            kinds = [vars(builtins).get(kind) for kind in reply["raised"]]
            error = next(
                (kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Exception)), SystemExit
            )
            raised = error(str(reply["trace"]))
        except Exception:
            sys.exit("The program ended or garbled its answer before it returned.")
        raise raised

    checker = load(path)
    run_check = checker["check"]
    if inspect.isgeneratorfunction(run_check) or inspect.iscoroutinefunction(run_check):
        sys.exit("check() must be a plain function: calling one with yield or async runs none of it.")
    checker[name] = candidate
    print("started", file=calls, flush=True)
    run_check(candidate)


def main() -> None:
    role, path, name = sys.argv[1:]
    sys.set_int_max_str_digits(0)
    # Take the streams aside, so that a stray print or input cannot disturb them.
    incoming, outgoing = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    (check if role == "check" else serve)(path, name, incoming, outgoing)


if __name__ == "__main__":
    main()
