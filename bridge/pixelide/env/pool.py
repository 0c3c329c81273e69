"""Machines that are started before they are asked for."""

import asyncio
import os
from contextlib import suppress
from typing import Any, Self

from pixelide.env import background
from pixelide.env.machine import Blueprint, Machine
from pixelide.models.errors import Error, UsageError
from pixelide.models.options import Options
from pixelide.tasks.catalog import TaskName, find_task
from pixelide.tasks.task import Task

MAX_SIZE = 256


async def _end(boot: "asyncio.Task[Machine]") -> None:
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
        self._ending: set[asyncio.Task[None]] = set()
        self._booting = asyncio.Semaphore(max(1, (os.cpu_count() or 1) // 2))
        self._loop: asyncio.AbstractEventLoop | None = None

    def _require_one_loop(self) -> None:
        self._loop = self._loop or asyncio.get_running_loop()
        if self._loop is not asyncio.get_running_loop():
            raise UsageError(
                "This Pool serves another event loop or process. Make one for each, and do not share one "
                "between Env and AsyncEnv. With AsyncEnv, use `async with`, `awarm` and `aclose`."
            )

    async def _boot(self, blueprint: Blueprint) -> Machine:
        async with self._booting:  # A start keeps two cores busy.
            return await Machine.boot(blueprint, ahead=True)

    async def _discard(self, *boots: "asyncio.Task[Machine]") -> None:
        """In tasks of the pool's, so that cancelling the caller leaves no machine half closed."""
        endings = [asyncio.create_task(_end(boot)) for boot in boots]
        for ending in endings:
            self._ending.add(ending)
            ending.add_done_callback(self._ending.discard)
        if endings:
            await asyncio.wait(endings)

    async def take(self, blueprint: Blueprint) -> Machine:
        """A machine that is now the caller's to close."""
        while spare := next((spare for spare in self._spares if spare[0] == blueprint), None):
            self._require_one_loop()
            self._spares.remove(spare)
            try:
                with suppress(Error):  # If it recurs, the start below reports it.
                    if await (machine := await spare[1]).is_well():
                        return machine
            except BaseException:
                await self._discard(spare[1])
                raise
            await self._discard(spare[1])
        return await Machine.boot(blueprint)

    async def replenish(self, blueprint: Blueprint) -> None:
        """Start a spare for one that was taken. Call it once the episode is up, so as not to slow that."""
        if not (self.size and blueprint.site.ide):
            return
        self._require_one_loop()
        for _ in range(max(1, self.size - len(self._spares))):
            self._spares.append((blueprint, asyncio.create_task(self._boot(blueprint))))
        while len(self._spares) > self.size:
            await self._discard(self._spares.pop(0)[1])

    async def awarm(self, task: TaskName | Task, **options: Any) -> None:
        """Fill the pool for environments like `Env(task, **options)`, and wait until it is warm."""
        found = task if isinstance(task, Task) else find_task(task)
        blueprint = Blueprint.of(found, Options.checked(options))
        for _ in range(self.size):
            if sum(kind == blueprint for kind, _ in self._spares) < self.size:
                await self.replenish(blueprint)
        if not (boots := [boot for kind, boot in self._spares if kind == blueprint]):
            return
        self._require_one_loop()
        await asyncio.wait(boots)
        # One that was cancelled made room for another kind, or the pool was closed.
        if failed := [boot for boot in boots if not boot.cancelled() and boot.exception()]:
            self._spares = [spare for spare in self._spares if spare[1] not in failed]
            failed[0].result()

    def warm(self, task: TaskName, **options: Any) -> None:
        background.run(self.awarm(task, **options))

    async def aclose(self) -> None:
        if self._spares or self._ending:
            self._require_one_loop()
        spares, self._spares, self.size = self._spares, [], 0
        await self._discard(*(boot for _, boot in spares))
        if self._ending:
            await asyncio.wait(self._ending)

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
