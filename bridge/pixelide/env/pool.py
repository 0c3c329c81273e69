"""Machines that are started before they are asked for."""

import asyncio
from contextlib import suppress
from typing import Self

from pixelide.env import background
from pixelide.env.machine import Blueprint, Machine
from pixelide.models.errors import Error, UsageError

MAX_SIZE = 256


async def _discard(boot: "asyncio.Task[Machine]") -> None:
    boot.cancel()
    for machine in await asyncio.gather(boot, return_exceptions=True):
        if isinstance(machine, Machine):
            await machine.close()


class Pool:
    """Keeps `size` IDEs warm, of the kinds last asked for. None is ever handed out twice."""

    def __init__(self, size: int = 1) -> None:
        if not (isinstance(size, int) and 0 <= size <= MAX_SIZE):
            raise UsageError(f"A pool keeps 0 to {MAX_SIZE} IDEs warm, not {size!r}.")
        self.size = size
        self._spares: list[tuple[Blueprint, asyncio.Task[Machine]]] = []

    async def take(self, blueprint: Blueprint) -> Machine:
        """A machine that is now the caller's to close."""
        for spare in self._spares:
            if spare[0] == blueprint:
                self._spares.remove(spare)
                with suppress(Error):
                    return await spare[1]
                break
        return await Machine.boot(blueprint)

    async def replenish(self, blueprint: Blueprint) -> None:
        """Start a spare for one that was taken. Call it once the episode is up, so as not to slow that."""
        if not (self.size and blueprint.site.ide):
            return
        for _ in range(max(1, self.size - len(self._spares))):
            self._spares.append((blueprint, asyncio.create_task(Machine.boot(blueprint))))
        while len(self._spares) > self.size:
            await _discard(self._spares.pop(0)[1])

    async def aclose(self) -> None:
        spares, self._spares, self.size = self._spares, [], 0
        await asyncio.gather(*(_discard(boot) for _, boot in spares))

    def close(self) -> None:
        background.run(self.aclose())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
