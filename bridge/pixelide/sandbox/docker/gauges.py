"""Noticing that a container has reached a limit, and leaving it fit to be graded.

The kernel's counts are read through descriptors, so a choked container still tells.
"""

import asyncio
import os
import re
from contextlib import ExitStack, suppress

from pixelide.models.errors import SandboxError
from pixelide.models.limits import Exhaustible, reached
from pixelide.sandbox.docker.container import Container, Plan
from pixelide.sandbox.docker.disk import Disk
from pixelide.sandbox.docker.engine import asking, engine
from pixelide.sandbox.guard import OURS, with_headroom

_INTERVAL = 0.1
_DISK_HEADROOM = 64 * 2**20
_VERSION_2 = ("memory.events", "pids.events", "pids.peak")
_VERSION_1 = (
    "memory/memory.oom_control",
    "memory/memory.max_usage_in_bytes",
    "pids/pids.events",
    "pids/pids.peak",
)


class Gauges:
    def __init__(self, container: Container, plan: Plan) -> None:
        self._container = container
        self._limits = plan.limits
        self._sentence: str | None = None
        self._refused = 0
        # What the kernel refused a program while the workspace was within its limit.
        self._host_lacked: Exhaustible | None = None
        self._disk_allowed = plan.limits.disk_mb * 2**20
        self._checking = asyncio.Lock()
        self._files: dict[str, int] = {}
        with ExitStack() as opened:
            self._descriptors = opened
            for name in (*_VERSION_2, *_VERSION_1):
                with suppress(FileNotFoundError):
                    self._files[name] = self._open(f"/sys/fs/cgroup/{name}")
            in_memory = [self._open(folder) for folder in (*plan.in_memory, "/dev/shm")]
            self._disk = Disk(container.name, in_memory, self._open("/") if plan.writable else None)
            self._descriptors = opened.pop_all()
        # Few storage drivers have quotas. Watching comes late, and misses deleted files that are held open.
        self.unenforced = engine().unenforced + (("disk_mb",) if plan.writable else ())
        self._patrolling = asyncio.create_task(self._patrol())

    def _open(self, path: str) -> int:
        self._descriptors.callback(os.close, descriptor := self._container.open(path))
        return descriptor

    def _count(self, name: str, key: str = "") -> int:
        with suppress(KeyError, OSError):  # It is of the other version, or the container is gone.
            text = os.pread(self._files[name], 4096, 0).decode()
            if found := re.search(rf"^{key} ?(\d+)$", text, re.MULTILINE):
                return int(found[1])
        return 0

    def _ran_out_of_memory(self) -> bool:
        if self._count("memory.events", "oom"):
            return True
        # Version 1 also counts a kill when the whole machine is short, which is not this workspace's doing.
        peak = self._count("memory/memory.max_usage_in_bytes")
        return peak >= 0.95 * self._limits.memory_mb * 2**20 and self._count(_VERSION_1[0], "oom_kill") > 0

    def _refusals(self) -> int:
        return self._count("pids.events", "max") + self._count("pids/pids.events", "max")

    def _had_most_processes(self) -> bool:
        """A refusal is counted here even if it was a parent group's. Old kernels keep no peak to tell by."""
        peak = self._count("pids.peak") or self._count("pids/pids.peak")
        return not peak or peak >= 0.9 * self._limits.processes

    async def _excess(self) -> Exhaustible | None:
        """One that has not been dealt with."""
        if (refused := self._refusals()) > self._refused:
            self._refused = refused
            if self._had_most_processes():
                return "processes"
            self._host_lacked = "processes"
        # Read first, so that a kill between the two reads is not taken for the machine's.
        killed = self._count("memory.events", "oom_kill") or self._count(_VERSION_1[0], "oom_kill")
        if not self._sentence and self._ran_out_of_memory():
            return "memory_mb"
        if killed:
            self._host_lacked = "memory_mb"
        return "disk_mb" if await self._disk.holds(self._disk_allowed) else None

    async def limit_reached(self) -> str | None:
        await self._check()
        if self._host_lacked and not self._sentence:
            raise SandboxError(
                f"Docker's machine ran out before the workspace reached its own limit ({self._host_lacked}). "
                "Run fewer episodes at once, or lower that limit."
            )
        return self._sentence

    async def _check(self) -> None:
        async with self._checking:
            if not self._patrolling.done() and (excess := await self._excess()):
                await self._relieve(excess)
                self._sentence = self._sentence or reached(excess, self._limits)

    async def _relieve(self, excess: Exhaustible) -> None:
        """The IDE and a snapshot under way are spared, but only once, since anything can take their names."""
        await self._container.clear(() if self._sentence else OURS)
        self._refused = self._refusals()
        if excess == "disk_mb":
            self._disk_allowed = await self._disk.size() + _DISK_HEADROOM
        if not self._sentence and "memory_mb" not in self.unenforced:
            await asyncio.to_thread(self._loosen)

    def _loosen(self) -> None:
        """Files in memory count against the limit, and may leave no room for the program that reads them."""
        memory = f"{with_headroom(self._limits).memory_mb}m"
        with suppress(SandboxError), asking("change a container's limits") as api:
            api.update_container(self._container.name, mem_limit=memory, memswap_limit=memory)

    async def _patrol(self) -> None:
        while True:
            await asyncio.sleep(_INTERVAL)
            await self._check()

    async def close(self) -> None:
        self._patrolling.cancel()
        await asyncio.wait([self._patrolling])
        async with self._checking:
            self._descriptors.close()
