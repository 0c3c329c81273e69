"""The `reference` agent's plan: a task's solution, written with file actions or else typed."""

import math
from collections.abc import Iterator
from pathlib import PurePosixPath

from pydantic import ValidationError

from pixelide.models.actions import Action, Key, TypeText, Write
from pixelide.models.errors import TaskError
from pixelide.models.files import Files
from pixelide.models.options import Options
from pixelide.tasks.task import Task

# Files longer than this are typed in this many pieces. Shorter ones go line by line, to be easy to follow.
_MAX_PIECES = 8


def plan(task: Task, options: Options) -> list[list[Action]]:
    """The turns before `finish`, packed so that they fit the step limit."""
    actions = task.solution_actions()
    if actions is None:
        actions = list(_write_files(task) if "write" in options.actions else _enter_files(task))
    steps = (options.max_steps or len(actions) + 1) - 1
    per_turn = min(options.max_actions, math.ceil(len(actions) / max(1, steps)) or 1)
    return [actions[start : start + per_turn] for start in range(0, len(actions), per_turn)]


def _changed_files(task: Task) -> Files:
    if not task.solution:
        raise TaskError(f"The reference agent needs a solution folder or solution.jsonl in {task.folder}.")
    entries = task.solution.items()
    return {name: e for name, e in entries if e.kind != "folder" and e != task.workspace.get(name)}


def _write_files(task: Task) -> Iterator[Action]:
    for name, entry in _changed_files(task).items():
        try:
            yield Write(path=name, text=entry.content.decode())
        except (UnicodeDecodeError, ValidationError):
            raise TaskError(f"{name} of {task.id} is not text. Give the task a solution.jsonl.") from None


def _enter_files(task: Task) -> Iterator[Action]:
    if task.spec.image and (not task.work_root or task.solution.keys() - task.workspace.keys()):
        raise TaskError(
            f"The reference agent cannot type into the image of {task.id}, whose files it does not know. "
            "Give the task a solution.jsonl, or use a mode with file actions."
        )
    root = task.work_root
    folders = {".", *(name for name, entry in task.workspace.items() if entry.kind == "folder")}
    in_front = task.spec.open[0] if task.spec.open else None
    for name, entry in _changed_files(task).items():
        original = task.workspace.get(name)
        if original is None:
            parents = [str(parent) for parent in PurePosixPath(name).parents]
            yield from _create(f"{root}/{name}", new_folder=parents[0] not in folders)
            folders.update(parents)
        elif name != in_front:
            yield from (Key(keys="ctrl+p"), TypeText(text=f"{root}/{name}\n"))
        in_front = name
        try:
            yield from _rewrite(_text(original.content if original else b""), _text(entry.content))
        except (UnicodeDecodeError, ValidationError):
            raise TaskError(f"{name} of {task.id} cannot be typed. Give the task a solution.jsonl.") from None


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig").replace("\r\n", "\n")


def _create(path: str, *, new_folder: bool) -> Iterator[Action]:
    yield from (
        Key(keys="ctrl+n"),
        Key(keys="ctrl+s"),
        Key(keys="ctrl+a"),
        TypeText(text=f"{path}\n"),
    )
    if new_folder:
        yield Key(keys="Enter")  # Yes, make the folder.


def _rewrite(old: str, new: str) -> Iterator[Action]:
    if new.startswith(old):
        new = new.removeprefix(old)
        yield Key(keys="ctrl+End")
    else:
        yield from (Key(keys="ctrl+a"), Key(keys="BackSpace"))
    if "\t" in new:
        yield from (Key(keys="ctrl+shift+p"), TypeText(text="Indent Using Tabs\n\n"))
    lines = new.splitlines(keepends=True)
    per_piece = math.ceil(len(lines) / _MAX_PIECES) or 1
    for start in range(0, len(lines), per_piece):
        yield TypeText(text="".join(lines[start : start + per_piece]))
    yield Key(keys="ctrl+s")
