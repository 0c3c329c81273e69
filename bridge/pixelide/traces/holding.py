"""Telling a recording that is only quiet, as in a pause, from one whose process has died."""

from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from pixelide.traces.format import STEPS_FILE


def hold(folder: Path) -> BinaryIO:
    """The trace is held until the result is closed or the process ends."""
    import fcntl

    steps = (folder / STEPS_FILE).open("ab")
    with suppress(OSError):  # Some network file systems have no locks.
        fcntl.flock(steps, fcntl.LOCK_EX)
    return steps


def is_held(folder: Path) -> bool:
    try:
        import fcntl  # Windows has none. Traces are viewed there, but never recorded.

        with (folder / STEPS_FILE).open("rb") as steps:
            fcntl.flock(steps, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (ImportError, OSError) as error:
        return isinstance(error, BlockingIOError)
    return False
