"""The shape of the benchmarks' test scripts."""

import re
from collections.abc import Iterable

START = ">>>>> Start Test Output"
END = ">>>>> End Test Output"
SUCCESS_EXIT = re.compile(r"^(?P<indent>[ \t]*).*sys\.exit\((0|exit_code)\)", re.MULTILINE)
PYTHON_TESTS = r"(.*/)?((unit)?test[^/]*|[^/]*_tests?)\.py"

_TEST_PATCH = re.compile(r"^git apply [^\n]*<<'(\w+)'\n.*?^\1\n", re.MULTILINE | re.DOTALL)
_TESTS = re.compile(rf"^(?::|echo) .{START}.\n((?s:.*?))^(?::|echo) .{END}.", re.MULTILINE)
_RESET = re.compile(r"^(git checkout|rm -f) .*\n", re.MULTILINE)


def apply_command(patch: str) -> str:
    ending = "EOF_" + "0" * max(map(len, re.findall(r"EOF_0*", patch)), default=1)
    return f"git apply -v - <<'{ending}'\n{patch.removesuffix(chr(10))}\n{ending}\n"


def eval_script(preparation: str, command: str) -> str:
    return f"#!/bin/bash\nset -uxo pipefail\n{preparation}: '{START}'\n{command}\n: '{END}'\n"


def test_command(script: str) -> str:
    found = _TESTS.search(script)
    return found[1].strip() if found else ""


def before_tests(script: str, command: str) -> str:
    return _TESTS.sub(lambda found: f"{command}\n{found[0]}", script, count=1)


def after_test_patch(script: str, commands: str) -> str | None:
    """The script with these commands put in before anything is built. None if it applies no patch."""
    found = _TEST_PATCH.search(script)
    return found and f"{script[: found.end()]}{commands}\n{script[found.end() :]}"


def test_arguments(files: Iterable[str], modules_under: str | None) -> list[str]:
    """Django's runner takes the names of modules in its tests folder. Others take paths."""
    if modules_under is None:
        names = list(files)
    else:
        names = [
            name.removesuffix(".py").removeprefix(f"{modules_under}/").replace("/", ".") for name in files
        ]
    return [f"./{name}" if name.startswith(("-", "@")) else name for name in names]


def for_any_tests(script: str, own_arguments: Iterable[str]) -> str:
    """The script without its test patch, and running the tests that it is given as arguments."""
    preparation = _RESET.sub("", _TEST_PATCH.sub("", _TESTS.split(script)[0], count=1))
    own, words = set(own_arguments), test_command(script).split(" ")
    while words and words[-1] in own:
        words.pop()
    return f"""{preparation}: '{START}'\n{" ".join(words)} "$@"\n: '{END}'\n"""
