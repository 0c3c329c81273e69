"""As sitecustomize, count how often each line of the files in wanted.json runs. It keeps to old Python."""

import atexit
import dis
import json
import os
import sys
import threading
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

FOLDER = Path(__file__).parent


def executable(code: CodeType) -> "set[int]":
    lines = {line for _, line in dis.findlinestarts(code) if line}
    return lines.union(*(executable(inner) for inner in code.co_consts if hasattr(inner, "co_code")))


def main() -> None:
    counts = {}
    for name in json.loads((FOLDER / "wanted.json").read_text()):
        if Path(name).is_file():
            counts[name] = dict.fromkeys(executable(compile(Path(name).read_bytes(), name, "exec")), 0)

    def on_line(frame: FrameType, event: str, _: object) -> Any:
        if event == "line":
            lines = counts[frame.f_code.co_filename]
            lines[frame.f_lineno] = lines.get(frame.f_lineno, 0) + 1
        return on_line

    def on_call(frame: FrameType, event: str, _: object) -> Any:
        return on_line if frame.f_code.co_filename in counts else None

    def save() -> None:
        (FOLDER / (str(os.getpid()) + ".counts")).write_text(json.dumps(counts) + "\n")

    atexit.register(save)
    threading.settrace(on_call)
    sys.settrace(on_call)


if __name__ == "sitecustomize":
    main()
