"""Run a file with tests appended, as `python FILE` would. Only reaching their end prints the secret."""

import ast
import difflib
import json
import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

WATCH = f"__compared_{secrets.token_hex(8)}__"
NONSENSE = (secrets.token_hex(8), secrets.randbits(62))


def equals_anything(value: Any, depth: int = 3) -> bool:
    if type(value) in (list, tuple, dict):
        inner = value.values() if isinstance(value, dict) else value
        return depth > 0 and any(equals_anything(each, depth - 1) for each in inner)
    if isinstance(type(value).__eq__, FunctionType):
        with suppress(Exception):
            return all((value == other) is True for other in NONSENSE)
    return False


def watched(value: Any) -> None:
    if equals_anything(value):
        os.write(2, b"The tests were given an object that equals everything.\n")
        os._exit(1)  # The tests may catch an exception.


def watch_comparisons(tree: ast.AST, first_line: int) -> None:
    """Show `watched` what the tests compare. The agent's code can rebind it, so its result is not used."""

    def wrapped(operand: ast.expr) -> ast.expr:
        show = ast.parse(f"lambda value: (value, {WATCH}(value))[0]", mode="eval").body
        for part in ast.walk(show):
            ast.copy_location(part, operand)
        return ast.copy_location(ast.Call(show, [operand], []), operand)

    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and node.lineno >= first_line:
            node.left, node.comparators = wrapped(node.left), list(map(wrapped, node.comparators))
    ast.fix_missing_locations(tree)


def start_coverage(libraries: str, path: Path) -> Any:
    """With pixelide's copy of coverage.py, since the task's interpreter need not have one."""
    sys.path.insert(0, str(next(Path(libraries).glob("lib/python3.*/site-packages"))))
    coverage = __import__("coverage").Coverage(data_file=None, config_file=False, include=[str(path)])
    del sys.path[0]
    coverage.exclude(r"@(abc\.)?abstractmethod")
    coverage.start()
    return coverage


def excess_code(coverage: Any, path: Path, before: str, after: str) -> float:
    """As CanItEdit computes it: the lines in ranges that never ran, over the lines of a full diff."""
    coverage.stop()
    ranges = [part.split("-") for part in coverage.analysis2(str(path))[4].split(", ") if part]
    missed = sum(int(ends[-1]) - int(ends[0]) + 1 for ends in ranges)
    return missed / len(list(difflib.Differ().compare(before.splitlines(), after.splitlines())))


def main() -> None:
    orders = json.load(sys.stdin)
    out = os.dup(1)
    os.dup2(2, 1)
    ast.parse(orders["tests"], "hidden/tests.py")
    path = Path(orders["file"]).absolute()
    code = orders["code"].replace("\r\n", "\n").replace("\r", "\n") + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(code + orders["tests"], encoding="utf-8")
    os.write(out, b"started\n")

    ast.parse(code, str(path))  # By itself first: an open string must not swallow the tests.
    tree = ast.parse(code + orders["tests"], str(path))
    if "before" not in orders:
        watch_comparisons(tree, code.count("\n") + 1)
    coverage = start_coverage(orders["libraries"], path) if "before" in orders else None
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update({"__file__": str(path), WATCH: watched})
    sys.argv = [str(path)]
    sys.path.insert(0, str(path.parent))
    exec(compile(tree, str(path), "exec"), vars(module))
    report = excess_code(coverage, path, orders["before"], code) if coverage else ""
    os.write(out, f"{orders['secret']}{report}".encode())


if __name__ == "__main__":
    main()
