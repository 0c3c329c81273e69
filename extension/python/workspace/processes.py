"""Finding the processes of one command, and not the background jobs of those before it."""

import os
import signal
from contextlib import suppress
from pathlib import Path


def last_pid() -> int:
    """The sandbox numbers its processes in order, so this divides the old from the new."""
    return int(Path("/proc/loadavg").read_text().split()[-1])


def _started_by(shell: int, after: int) -> set[int]:
    last = last_pid()
    parents, sessions = {}, {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            _, parent, _, session, *_ = path.read_bytes().rpartition(b")")[2].split()
            parents[int(path.parent.name)], sessions[int(path.parent.name)] = int(parent), int(session)

    def belongs(pid: int) -> bool:
        while pid in parents and (after < pid <= last if after <= last else not last < pid <= after):
            if parents[pid] == shell or (parents[pid] <= 1 and sessions[pid] == shell):
                return True
            pid = parents[pid]
        return False

    return set(filter(belongs, parents))


def send(pids: set[int], number: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def freeze(shell: int, after: int) -> set[int]:
    """Stop what `shell` has started since process `after`, so that none of it can start more."""
    frozen: set[int] = set()
    while found := _started_by(shell, after) - frozen:
        send(found, signal.SIGSTOP)
        frozen |= found
    return frozen
