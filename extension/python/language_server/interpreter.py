"""The task's interpreter: `python` on PATH. It is only asked questions."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import NamedTuple

# Run with -c, the path starts with the working folder, whose files could hide json.
_QUESTION = (
    "import sys; sys.path[:] = [p for p in sys.path if p]; import json;"
    "print(json.dumps([sys.version_info[1], sys.path]))"
)


class Interpreter(NamedTuple):
    executable: str | None
    minor_version: int
    path: list[str]


@cache
def interpreter() -> Interpreter:
    if executable := shutil.which("python") or shutil.which("python3"):
        with suppress(OSError, ValueError, IndexError, subprocess.SubprocessError):
            command = [executable, "-B", "-c", _QUESTION]
            answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
            return Interpreter(executable, *json.loads(answer.stdout.splitlines()[-1]))
    standard_library = [entry for entry in sys.path[:-1] if "site-packages" not in entry]
    return Interpreter(None, sys.version_info.minor, standard_library)
