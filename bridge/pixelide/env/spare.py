"""One machine that is started ahead, and the task that it may be given ahead."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self

from pixelide.env.machine import Blueprint, Machine
from pixelide.models.files import Files
from pixelide.tasks.task import Task

# For no longer, or on a machine that is always busy an IDE would seem to have hung.
_GIVING_WAY = 15


@dataclass(frozen=True)
class Order:
    """A machine with a task in it. Equal orders give the agent the same start."""

    blueprint: Blueprint
    setup: str | None
    open: list[str]
    workspace: Files
    task: Task = field(compare=False)

    @classmethod
    async def of(cls, task: Task, blueprint: Blueprint) -> Self:
        workspace = await asyncio.to_thread(lambda: task.workspace)
        return cls(blueprint, task.spec.setup, task.spec.open, workspace, task)

    @property
    def can_wait(self) -> bool:
        """Extensions may do anything meanwhile, and a setup may reset a server that an episode is using."""
        return not (self.blueprint.extensions or (self.setup and self.blueprint.site.network))


class Spare:
    """It waits for one of `turns` to start, unless it is asked for first."""

    def __init__(self, blueprint: Blueprint, turns: asyncio.Semaphore) -> None:
        self.blueprint = blueprint
        self.order: Order | None = None
        self.patience = 0
        """How many other resets its order outlasts."""
        self._machine = Machine(blueprint)
        self._wanted = False
        self._may_start = asyncio.Event()
        self._turn = asyncio.create_task(self._hold(turns))
        self._boot = asyncio.create_task(self._start())
        self.ready = self._boot

    async def _hold(self, turns: asyncio.Semaphore) -> None:
        async with turns:
            self._may_start.set()
            await asyncio.wait([self._boot])

    async def _start(self) -> Machine:
        await self._may_start.wait()
        with self._giving_way():
            return await self._machine.start(ahead=True, is_awaited=self._is_awaited)

    @contextmanager
    def _giving_way(self) -> Iterator[None]:
        """So that the steps of running episodes go first."""
        self._machine.give_way(not self._wanted)
        timer = asyncio.get_running_loop().call_later(_GIVING_WAY, self._machine.give_way, False)
        try:
            yield
        finally:
            timer.cancel()
            self._machine.give_way(False)

    def _is_awaited(self) -> bool:
        return self._wanted or self.order is not None

    def load(self, order: Order, patience: int) -> None:
        """From here on it serves no other task, since a task's files or setup may leave anything behind."""
        self.order, self.patience = order, patience
        self.ready = asyncio.create_task(self._load(order.task))

    async def _load(self, task: Task) -> Machine:
        machine = await self._boot
        with self._giving_way():
            await machine.load_ahead(task)
        return machine

    async def claim(self) -> Machine:
        self._wanted = True
        self._machine.give_way(False)
        self._may_start.set()
        self._turn.cancel()
        return await self.ready

    async def close(self) -> None:
        work = (self.ready, self._boot, self._turn)
        for each in work:
            if not each.cancelling():  # A second time would cut its cleaning up short.
                each.cancel()
        _, machine, _ = await asyncio.gather(*work, return_exceptions=True)
        if isinstance(machine, Machine):
            await machine.close()
