"""System calls that Python lacks. conda's builds, made for old kernels, lack even pidfds and memfds."""

import ctypes
import os
from functools import cache
from typing import Any

# The C library wraps these late or never. Their numbers are the same on every architecture.
_NUMBERS = {
    "pidfd_send_signal": 424,
    "open_tree": 428,
    "move_mount": 429,
    "pidfd_open": 434,
    "mount_setattr": 442,
}
_CLOSE_ON_EXEC = 1


@cache
def _libc() -> Any:
    return ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: int | bytes | None) -> int:
    function, given = ("syscall", (_NUMBERS[name], *arguments)) if name in _NUMBERS else (name, arguments)
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in given)
    result: int = getattr(_libc(), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def memory_file() -> int:
    return call("memfd_create", b"pixelide", _CLOSE_ON_EXEC)


def open_process(pid: int) -> int:
    """A descriptor that becomes readable when it ends."""
    return call("pidfd_open", pid, 0)
