"""How much a container has written."""

import asyncio
import os
import time
from collections.abc import Sequence
from contextlib import suppress

from pixelide.models.errors import SandboxError
from pixelide.sandbox.docker.engine import asking
from pixelide.sandbox.guard import stored_in

# Others may free as much of the host's disk as this container takes.
_MEASURE_EVERY = 10


class Disk:
    def __init__(self, container: str, in_memory: Sequence[int], root: int | None) -> None:
        """Descriptors on its folders in memory and, if that can be written to, on its image."""
        self._container = container
        self._in_memory = in_memory
        self._root = root
        self._layer = 0
        self._measured = (time.monotonic(), self._hosts_use())

    def _hosts_use(self) -> int:
        if self._root is None:
            return 0
        found = os.fstatvfs(self._root)
        return (found.f_blocks - found.f_bfree) * found.f_frsize

    def _measure_layer(self) -> int:
        with asking("measure a container") as api:
            listed = api.containers(filters={"name": self._container}, size=True)
        return sum(each.get("SizeRw", 0) for each in listed)

    async def size(self) -> int:
        """Slow for an image, since the engine walks its layer."""
        if self._root is not None:
            used = self._hosts_use()
            with suppress(SandboxError):
                self._layer = await asyncio.to_thread(self._measure_layer)
            self._measured = (time.monotonic(), used)
        return self._layer + sum(map(stored_in, self._in_memory))

    async def holds(self, size: int) -> bool:
        """Quick, unless the host's disk has grown by enough for that to be so."""
        then, used_then = self._measured
        at_most = self._layer + sum(map(stored_in, self._in_memory)) + self._hosts_use() - used_then
        return (at_most >= size or time.monotonic() - then > _MEASURE_EVERY) and await self.size() >= size
