"""A workspace's processes, seen from outside through its own /proc."""

import mmap
import os
import re
import signal
from collections.abc import Callable
from contextlib import suppress

from pixelide.sandbox import kernel

_MOST_ROUNDS = 100
_FORKED_NO_EXEC = 0x40


class Census:
    def __init__(self, proc: str) -> None:
        """Make it before any program of the agent's has run, so that the folder is the real one."""
        self._proc = os.open(proc, os.O_RDONLY | os.O_DIRECTORY)

    def _pids(self) -> list[str]:
        return [name for name in os.listdir(self._proc) if name.isdigit() and name != "1"]  # noqa: PTH208

    def _read(self, pid: str, name: str) -> bytes:
        """Empty where the process has gone."""
        try:
            fd = os.open(f"{pid}/{name}", os.O_RDONLY, dir_fd=self._proc)
            try:
                return os.read(fd, 4096)
            finally:
                os.close(fd)
        except OSError:
            return b""

    def _status(self, pid: str) -> list[bytes]:
        """The fields of /proc/PID/stat from the third on."""
        return self._read(pid, "stat").rpartition(b")")[2].split()

    def usage(self) -> tuple[int, int]:
        """Threads, and resident bytes. Quick, but a page counts once for each process that maps it."""
        threads = pages = 0
        for pid in self._pids():
            if fields := self._status(pid):
                threads += int(fields[17])
                pages += int(fields[21])
        return threads, pages * mmap.PAGESIZE

    def _borrows_memory(self, pid: str) -> bool:
        """Between vfork and exec, as under Python's subprocess, a child shows all its parent's as its own."""
        own = self._status(pid)
        if not (own and int(own[6]) & _FORKED_NO_EXEC):
            return False
        return own[20:22] == self._status(own[1].decode())[20:22]

    def own_memory(self) -> tuple[int, int]:
        """Private bytes, and mapped ones of files in memory or of shared memory. Each counts once. Slow."""
        sizes = {b"Anon": 0, b"Shmem": 0}
        for pid in self._pids():
            if self._borrows_memory(pid):
                continue
            # A process can hide the exact figures, but not the rough ones.
            found = re.findall(rb"Pss_(Anon|Shmem):\s*(\d+)", self._read(pid, "smaps_rollup"))
            for kind, size in found or re.findall(rb"Rss(Anon|Shmem):\s*(\d+)", self._read(pid, "status")):
                sizes[kind] += int(size) * 1024
        return sizes[b"Anon"], sizes[b"Shmem"]

    def _signal(self, pid: str, number: int) -> None:
        with suppress(OSError):
            fd = os.open(pid, os.O_RDONLY | os.O_DIRECTORY, dir_fd=self._proc)
            try:
                kernel.call("pidfd_send_signal", fd, number, None, 0)
            finally:
                os.close(fd)

    def kill(self, spare: Callable[[bytes], bool]) -> None:
        """`spare` is given each command line. All are stopped first, or a flood would refill the gaps."""
        seen: set[str] = set()
        stopped = []
        for _ in range(_MOST_ROUNDS):
            if not (new := set(self._pids()) - seen):
                break
            seen |= new
            for pid in new:
                if not spare(self._read(pid, "cmdline")):
                    # A parent outside is nsenter, which would stop along with its child and never go on.
                    has_parent_inside = self._status(pid)[1:2] != [b"0"]
                    self._signal(pid, signal.SIGSTOP if has_parent_inside else signal.SIGKILL)
                    stopped.append(pid)
        for pid in stopped:
            self._signal(pid, signal.SIGKILL)

    def close(self) -> None:
        os.close(self._proc)
