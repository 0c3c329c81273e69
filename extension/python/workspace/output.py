"""The shell's output, of which only the two ends are kept."""

import fcntl
import os
from contextlib import suppress

_KEPT_AT_EACH_END = 7000


class Output:
    """One pipe outlives every shell, so a background job can always write."""

    def __init__(self) -> None:
        self._reading, self.writing = os.pipe()
        os.set_blocking(self._reading, False)
        self._head = self._tail = b""
        self._total = 0

    def fileno(self) -> int:
        return self._reading

    def collect(self) -> None:
        """Take all that is in the pipe now."""
        with suppress(BlockingIOError):
            chunk = os.read(self._reading, fcntl.fcntl(self._reading, fcntl.F_GETPIPE_SZ))
            self._total += len(chunk)
            room = _KEPT_AT_EACH_END - len(self._head)
            self._head += chunk[:room]
            self._tail = (self._tail + chunk[room:])[-_KEPT_AT_EACH_END:]

    def take(self) -> bytes:
        self.collect()
        cut = self._total - len(self._head) - len(self._tail)
        kept = self._head + (f"\n[{cut:,} bytes cut]\n".encode() if cut else b"") + self._tail
        self._head, self._tail, self._total = b"", b"", 0
        return kept
