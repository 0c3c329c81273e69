"""Whose each process is: the IDE's, the sandbox's own from before the episode, or the agent's."""

import os
import signal
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from workspace import processes

_SERVER, _TERMINALS, _EXTENSIONS = b"/out/server-main.cjs", b"--type=ptyHost", b"--type=extensionHost"
_PATIENCE = 5


@dataclass(frozen=True)
class Member:
    pid: int
    parent: int
    name: str
    """Unlike the number, it is never another's."""
    argv: list[bytes]

    @property
    def script(self) -> bytes:
        """The first argument that is not an option."""
        return next((word for word in self.argv[1:] if not word.startswith(b"-")), b"")

    @property
    def command(self) -> str:
        if b"__pixelide_save" in b"".join(self.argv):  # A copy of the bash action's shell.
            return "bash"
        return b" ".join(self.argv).decode(errors="replace").strip()[:200]


def _everyone() -> dict[int, Member]:
    found = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
        with suppress(OSError):
            state, parent, *rest = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            if state != b"Z":
                argv = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
                found[pid] = Member(pid, int(parent), f"{pid}@{int(rest[17])}", argv)
    return found


class Census:
    """`elders` names the processes that were there before the agent. `shell` is the bash action's."""

    def __init__(self, elders: list[str], shell: int) -> None:
        self._elders, self._shell = set(elders), shell
        self._members = _everyone()

    def _line(self, member: Member) -> list[Member]:
        """It and its ancestors, short of process 1."""
        line = [member]
        while line[-1].parent > 1 and line[-1].parent in self._members and len(line) <= len(self._members):
            line.append(self._members[line[-1].parent])
        return line

    def agents(self, *, extensions: bool = False) -> list[Member]:
        """With `extensions`, also the extension hosts and all that they run."""
        helper = {1, self._shell, *(member.pid for member in self._line(self._members[os.getpid()]))}

        def is_agents(member: Member) -> bool:
            line = self._line(member)
            if member.pid in helper or any(each.name in self._elders for each in line):
                return False
            if not any(each.script.endswith(_SERVER) for each in line[-3:]):
                return True
            in_terminal = any(_TERMINALS in each.argv for each in line[1:])
            return in_terminal or (extensions and any(_EXTENSIONS in each.argv for each in line))

        return list(filter(is_agents, self._members.values()))

    def dropped(self) -> list[str]:
        """The commands that a restore will not bring back. It does bring back a terminal's shell."""
        terminals = {member.pid for member in self._members.values() if _TERMINALS in member.argv}
        return [member.command for member in self.agents() if member.parent not in terminals]

    def elders_live(self) -> bool:
        return self._elders <= {member.name for member in self._members.values()}

    def mapped_files(self) -> set[str]:
        """Writing to these through memory makes no event, and may change no time."""
        paths = set()
        for member in self.agents():
            with suppress(OSError):
                lines = Path(f"/proc/{member.pid}/maps").read_bytes().splitlines()
                paths |= {os.fsdecode(line.split(None, 5)[-1]) for line in lines if b" rw-s " in line}
        return paths


def end_agents(elders: list[str], shell: int, *, extensions: bool) -> None:
    deadline = time.monotonic() + _PATIENCE
    while found := {member.pid for member in Census(elders, shell).agents(extensions=extensions)}:
        if time.monotonic() > deadline:
            raise OSError("Its processes will not end")
        processes.send(found, signal.SIGSTOP)  # So that none sees another end, and answers that.
        processes.send(found, signal.SIGKILL)
        time.sleep(0.002)
