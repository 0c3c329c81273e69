"""Reading and writing the folders that a checkpoint holds. A key is a root's name, then a path in it."""

# Paths are plain strings, as making a Path costs more than the call that it is for.
# ruff: noqa: PTH101, PTH102, PTH115, PTH123, PTH211
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

Result = TypeVar("Result")
KINDS = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "folder",
    stat.S_IFLNK: "link",
    stat.S_IFIFO: "pipe",
    stat.S_IFSOCK: "socket",
}
# An image may hold files of other users.
_OUT_OF_REACH = (FileNotFoundError, NotADirectoryError, PermissionError)
_TYPES = {kind: number for number, kind in KINDS.items()}


class Trees:
    """The agent may close its own files with chmod. They are opened as needed, until `close_again`."""

    def __init__(self, roots: dict[str, str]) -> None:
        self.roots = roots
        self._opened: dict[str, int] = {}

    def path(self, key: str) -> str:
        root, slash, rest = key.partition("/")
        return self.roots[root] + slash + rest

    def _insisting(self, key: str, act: Callable[[str], Result]) -> Result:
        try:
            return act(self.path(key))
        except PermissionError:
            parts = key.split("/")
            for depth in range(1, len(parts) + 1):
                with suppress(OSError):
                    self._open("/".join(parts[:depth]))
            return act(self.path(key))

    def _open(self, key: str) -> None:
        mode = os.lstat(self.path(key)).st_mode
        needed = stat.S_IRWXU if stat.S_ISDIR(mode) else stat.S_IRUSR
        if mode & needed != needed:
            os.chmod(self.path(key), mode | needed)
            self._opened[key] = mode

    def close_again(self) -> None:
        for key in sorted(self._opened, reverse=True):
            with suppress(OSError):
                os.chmod(self.path(key), self._opened[key])
        self._opened.clear()

    def facts(self, key: str) -> os.stat_result | None:
        try:
            return self._insisting(key, os.lstat)
        except _OUT_OF_REACH:
            return None

    def mode(self, key: str, facts: os.stat_result) -> int:
        return stat.S_IMODE(self._opened.get(key, facts.st_mode))

    def names(self, key: str) -> list[str]:
        try:
            return self._insisting(key, os.listdir)
        except _OUT_OF_REACH:
            return []

    def content(self, key: str, facts: os.stat_result) -> bytes:
        """A file's bytes, or where a link points."""

        def read(path: str) -> bytes:
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
                return file.read(facts.st_size) or b""

        if stat.S_ISLNK(facts.st_mode):
            return os.fsencode(os.readlink(self.path(key)))
        return self._insisting(key, read) if stat.S_ISREG(facts.st_mode) else b""

    def remove(self, key: str) -> None:
        pending = [key]
        while pending:
            facts = self.facts(pending[-1])
            if facts and stat.S_ISDIR(facts.st_mode) and (names := self.names(pending[-1])):
                pending += [f"{pending[-1]}/{name}" for name in names]
            elif facts:
                self._insisting(pending[-1], os.rmdir if stat.S_ISDIR(facts.st_mode) else os.unlink)
                self._opened.pop(pending.pop(), None)
            else:
                pending.pop()

    def write(self, key: str, kind: str, mode: int, modified: int, content: bytes) -> None:
        """Never through what is there, which may be a link to another file."""

        def make(path: str) -> None:
            if kind == "folder":
                os.mkdir(path)
            elif kind == "link":
                os.symlink(content, path)
            elif kind == "file":
                with open(path, "xb") as file:
                    file.write(content)
            else:
                os.mknod(path, _TYPES[kind])

        facts = self.facts(key)
        if not (kind == "folder" and facts and stat.S_ISDIR(facts.st_mode)):
            self.remove(key)
            self._insisting(key, make)
        elif self.mode(key, facts) == mode:
            return
        if kind != "link":
            self._opened.pop(key, None)
            os.chmod(self.path(key), mode)
        if kind != "folder":
            os.utime(self.path(key), ns=(modified, modified), follow_symlinks=False)
