"""Checks rules on the shape of Python files, and runs none of them. Exits with the first broken rule."""

import ast
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def defined(scope: Any) -> dict[str, ast.AST]:
    """Functions, classes and annotated fields. The last of a name counts, as when the code runs."""
    found: dict[str, ast.AST] = {}
    for node in getattr(scope, "body", []):
        if isinstance(node, DEFINITIONS):
            found[node.name] = node
        elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            found[node.target.id] = node
    return found


def spelled(scope: ast.AST) -> Iterator[str]:
    """Every identifier. Strings and comments are not code."""
    for node in ast.walk(scope):
        for field in ("id", "attr", "name", "asname", "arg"):
            if isinstance(name := getattr(node, field, None), str):
                yield name


def broken(rule: dict[str, Any]) -> Iterator[str]:
    where = rule["file"]
    try:
        scope: ast.AST = ast.parse(Path(where).read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
        yield f"{where} cannot be read as Python: {error}"
        return
    for part in filter(None, rule["scope"].split(".")):
        if part not in defined(scope):
            yield f"{where} does not define {part}."
            return
        scope, where = defined(scope)[part], f"{part} in {where}"
    names = set(spelled(scope))
    yield from (f"{where} does not define {name}." for name in rule["defines"] if name not in defined(scope))
    yield from (f"{where} does not use {name}." for name in rule["uses"] if name not in names)
    yield from (f"{where} still has {name}." for name in rule["lacks"] if name in names)


if __name__ == "__main__":
    sys.exit(next((fault for rule in json.loads(sys.argv[1]) for fault in broken(rule)), 0))
