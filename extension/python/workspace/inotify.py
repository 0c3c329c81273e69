"""The kernel's reports of changes in folders."""

import ctypes
import os
import struct
from collections.abc import Iterator
from contextlib import suppress

MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE = 0x2, 0x4, 0x8, 0x40, 0x80, 0x100, 0x200
ANY_CHANGE = MODIFY | ATTRIB | MOVED_FROM | MOVED_TO | CREATE | DELETE
OVERFLOW, IS_FOLDER = 0x4000, 0x40000000
_EVENT = struct.Struct("iIII")


class Inotify:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self._events = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

    def watch(self, folder: str, mask: int) -> int:
        """The number that the folder's events carry, or -1 if the kernel will watch no more."""
        return int(self._libc.inotify_add_watch(self._events, os.fsencode(folder), mask))

    def take(self) -> Iterator[tuple[int, int, str]]:
        """The folder's number, the mask and the name of each event since the last call."""
        with suppress(OSError):  # Until none is left.
            while data := os.read(self._events, 2**16):
                at = 0
                while at < len(data):
                    watch, mask, _, length = _EVENT.unpack_from(data, at)
                    at += _EVENT.size + length
                    yield watch, mask, os.fsdecode(data[at - length : at].rstrip(b"\0"))
