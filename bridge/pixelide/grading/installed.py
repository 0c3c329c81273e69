"""What an image has installed inside its work root, where an agent could swap the checker's programs."""

import posixpath
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Self

from pixelide.models.errors import SandboxError
from pixelide.models.files import Files, overlay
from pixelide.sandbox import variables
from pixelide.sandbox.base import Sandbox
from pixelide.sandbox.commands import run
from pixelide.tasks.task import Task

_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
# Python runs these as it starts, from any folder that the image has put on its path.
_HOOKS = ("sitecustomize", "usercustomize")


class Installed:
    """Environments on PATH, new programs on PATH, new start-up hooks of Python, and the dot files of $HOME.

    What the task's solution or hidden files write is not among them.
    """

    def __init__(self, task: Task, start: Files, root: str, environment: Mapping[str, str]) -> None:
        def inside(path: str) -> PurePosixPath | None:
            whole = PurePosixPath(posixpath.normpath(posixpath.join(root, path)))
            return whole.relative_to(root) if whole.is_relative_to(root) else None

        self._start = start
        written = {**task.solution, **task.hidden}
        self._written = {name for name, entry in written.items() if entry.kind != "folder"}
        self._home = inside(environment.get("HOME", "/"))
        self._on_path = set(filter(None, map(inside, environment.get("PATH", "/").split(":"))))
        self._environments = {
            parent
            for folder in self._on_path
            if (parent := folder.parent).name == "node_modules"
            or (parent.name and any(str(parent / mark) in start for mark in _MARKS_OF_AN_ENVIRONMENT))
        }

    @classmethod
    async def find(cls, task: Task, start: Files, untouched: Sandbox) -> Self:
        listed = await run(untouched, ["env", "-0"], timeout=60)
        if listed.exit_code != 0:
            raise SandboxError(f"Could not read the variables of {task.spec.image}: {listed.stderr}")
        return cls(task, start, untouched.work_root, variables.parse(listed.stdout.decode(errors="replace")))

    def covers(self, name: str, files: Files) -> bool:
        if name in self._written:
            return False
        path = PurePosixPath(name)
        if any(map(path.is_relative_to, self._environments)):
            return True
        if name not in self._start and any(part.partition(".")[0] in _HOOKS for part in path.parts):
            return True
        if self._home and self._home in path.parents:
            top = path.relative_to(self._home).parts[0]
            if top.startswith(".") and top != ".git":
                return True
        if not (entry := files.get(name)) or entry == self._start.get(name):
            return False
        if entry.kind == "link" and any(folder.is_relative_to(path) for folder in self._on_path):
            return True
        is_program = entry.kind == "link" or (entry.kind == "file" and bool(entry.mode & 0o111))
        return is_program and path.parent in self._on_path and name not in self._start

    def restored(self, files: Files) -> Files:
        """`files`, with these as the agent found them."""
        theirs = {name: entry for name, entry in files.items() if not self.covers(name, files)}
        return overlay(theirs, {name: e for name, e in self._start.items() if self.covers(name, files)})
