"""Which paths an action changed. inotify knows at once; the IDE's watcher takes 100 ms or more to say."""

import ctypes
import os
import struct
from contextlib import suppress
from pathlib import Path

_MODIFY, _ATTRIB, _MOVED_FROM, _MOVED_TO, _CREATE, _DELETE = 0x2, 0x4, 0x40, 0x80, 0x100, 0x200
_IS_FOLDER = 0x40000000
_EVENT = struct.Struct("iIII")
_NOT_ENTERED = {".git", "node_modules", "__pycache__"}
_MAX_REPORTED = 5000


class Changes:
    def __init__(self, root: str) -> None:
        self._libc = ctypes.CDLL(None)
        self._events = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._folders: dict[int, Path] = {}
        self._watch(Path(root).absolute())

    def _watch(self, root: Path) -> list[Path]:
        """Returns the files found."""
        found = []
        mask = _MODIFY | _ATTRIB | _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE
        for name, inner, files in os.walk(root):
            folder = Path(name)
            self._folders[self._libc.inotify_add_watch(self._events, bytes(folder), mask)] = folder
            if folder.name in _NOT_ENTERED:
                inner.clear()
            else:
                found += [folder / file for file in files]
        return found

    def take(self) -> list[tuple[str, str]]:
        """Each path that changed since the last call, with how."""
        is_new: dict[Path, bool] = {}
        with suppress(OSError):  # Until none is left.
            while data := os.read(self._events, 2**16):
                self._note(data, is_new)
        return [
            (os.fsencode(path).decode(errors="replace"), _kind(path, new=new))
            for path, new in list(is_new.items())[:_MAX_REPORTED]
        ]

    def _note(self, data: bytes, is_new: dict[Path, bool]) -> None:
        at = 0
        while at < len(data):
            watch, mask, _, length = _EVENT.unpack_from(data, at)
            at += _EVENT.size + length
            if not length or watch not in self._folders:
                continue
            path = self._folders[watch] / os.fsdecode(data[at - length : at].rstrip(b"\0"))
            arrived = bool(mask & (_CREATE | _MOVED_TO))
            is_new.setdefault(path, arrived)
            if arrived and mask & _IS_FOLDER and path.parent.name not in _NOT_ENTERED:
                is_new |= dict.fromkeys(self._watch(path), True)


def _kind(path: Path, *, new: bool) -> str:
    return "deleted" if not os.path.lexists(path) else "added" if new else "updated"
