"""Whether a workspace has run into a limit. Read through descriptors, so a choked container still tells."""

import asyncio
import os
import re
import time
from contextlib import AsyncExitStack, suppress

from pixelide.models.errors import SandboxError
from pixelide.sandbox.docker.container import Container, Plan
from pixelide.sandbox.docker.engine import asking, engine

# The kernel's counts of refusals, in version 2 of control groups and in version 1.
_COUNTERS = {
    "memory_mb": (rb"^oom_kill [1-9]", ["memory.events", "memory/memory.oom_control"]),
    "processes": (rb"^max [1-9]", ["pids.events", "pids/pids.events"]),
}
_GLANCE_EVERY = 0.1
_MEASURE_EVERY = 10


def _used(folder: int) -> int:
    found = os.fstatvfs(folder)
    return (found.f_blocks - found.f_bfree) * found.f_frsize


class Gauges:
    def __init__(self, container: Container, plan: Plan, cleanup: AsyncExitStack) -> None:
        self._container = container
        self._limits = plan.limits
        self._reached: str | None = None
        self._cleanup = AsyncExitStack()
        cleanup.push_async_callback(self._close)
        self._watching: asyncio.Task[None] | None = None
        self._counters = []
        for limit, (pattern, names) in _COUNTERS.items():
            for name in names:
                with suppress(FileNotFoundError):
                    self._counters.append((limit, pattern, self._open(f"/sys/fs/cgroup/{name}")))
        self._in_memory = [self._open(folder) for folder in (*plan.in_memory, "/dev/shm")]
        self.unenforced = engine().unenforced
        self._root = self._open("/") if plan.writable else None
        self._layer = 0
        self._at_measure = (time.monotonic(), 0 if self._root is None else _used(self._root))
        if plan.writable:
            # Few storage drivers have quotas. Watching comes late, and misses deleted files held open.
            self.unenforced += ("disk_mb",)
            self._watching = asyncio.create_task(self._watch())

    def _open(self, path: str) -> int:
        self._cleanup.callback(os.close, descriptor := self._container.open(path))
        return descriptor

    def _room(self) -> int:
        return self._limits.disk_mb * 2**20 - self._layer - sum(map(_used, self._in_memory))

    def _measure_layer(self) -> int:
        with asking("measure a container") as api:
            listed = api.containers(filters={"name": self._container.name}, size=True)
        return sum(each.get("SizeRw", 0) for each in listed)

    async def _disk_is_full(self) -> bool:
        """Measuring an image's layer walks it, so that waits until the host's disk has grown by enough."""
        if self._root is not None:
            (then, used_then), used = self._at_measure, _used(self._root)
            if used - used_then >= self._room() or time.monotonic() - then > _MEASURE_EVERY:
                with suppress(SandboxError):
                    self._layer = await asyncio.to_thread(self._measure_layer)
                self._at_measure = (time.monotonic(), used)
        return self._room() <= 0

    async def _watch(self) -> None:
        while not await self._disk_is_full():
            await asyncio.sleep(_GLANCE_EVERY)
        self._reached = self._reached or "disk_mb"
        self._container.clear()

    async def limit_reached(self) -> str | None:
        for limit, pattern, counter in self._counters:
            with suppress(OSError):  # The container is gone.
                if re.search(pattern, os.pread(counter, 4096, 0), re.MULTILINE):
                    self._reached = self._reached or limit
        if not self._reached and await self._disk_is_full():
            self._reached = "disk_mb"
        return (
            self._reached
            and f"The workspace reached its limit {self._reached} = {getattr(self._limits, self._reached)}."
        )

    async def _close(self) -> None:
        if self._watching:
            self._watching.cancel()
            await asyncio.wait([self._watching])
        self._counters, self._in_memory, self._root = [], [], None
        await self._cleanup.aclose()
