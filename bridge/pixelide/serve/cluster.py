"""Environments in Ray actors. An actor holds one at a time, and is used again for the next."""

import asyncio
import logging
import socket
from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError

from pixelide.models.errors import ChannelError, SetupError, UsageError
from pixelide.serve.host import Host
from pixelide.serve.link import Link
from pixelide.serve.parcel import Shelf

_PATIENCE = 30
_TRIES = 3


class Request(NamedTuple):
    cpus: float
    memory: int


class _Worker:
    def __init__(self) -> None:
        self._host: Host | None = None
        self._answering: asyncio.Task[bytes] | None = None

    async def answer(self, request: bytes) -> bytes:
        # Whoever may start an actor may run any code on its node, so nothing is kept from a task.
        self._host = self._host or Host(Shelf(), trusted=True)
        self._answering = asyncio.create_task(self._host.answer(request))
        return await self._answering

    async def clear(self) -> None:
        """End whatever is under way, and be ready for another environment."""
        host, self._host = self._host, None
        if self._answering:
            self._answering.cancel()
            await asyncio.wait([self._answering])
        if host:
            await host.close()


def _cause(error: RayError) -> str:
    return " ".join(str(error).split())[-600:]


class Cluster:
    """Actors are matched to those who wait for them, so a lost node only makes the queue longer."""

    def __init__(self, address: str) -> None:
        try:
            if address != "auto":  # Ray would try a wrong one for minutes, or start a cluster of its own.
                head = urlsplit(address if "://" in address else f"//{address}")
                if not (head.hostname and head.port):
                    raise ValueError("it has no host and port")
                socket.create_connection((head.hostname, head.port), _PATIENCE).close()
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, ValueError, RuntimeError, RayError) as error:
            raise UsageError(
                f"Cannot join the Ray cluster at {address!r}: {str(error).rstrip('.')}. "
                "Give its head node, as in HOST:6379."
            ) from None
        self._nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
        self._kind: Any = ray.remote(_Worker)
        self._idle: defaultdict[Request, list[Any]] = defaultdict(list)
        self._waiting: Counter[Request] = Counter()
        self._starting: defaultdict[Request, set[asyncio.Task[None]]] = defaultdict(set)
        self._failures: list[str] = []
        self._most_starting = 1
        self._changed = asyncio.Event()

    def room_for(self, request: Request) -> int:
        """How many the nodes that were there at the start can hold."""
        return sum(
            int(min(node.get("CPU", 0) / request.cpus, node.get("memory", 0) / request.memory))
            for node in self._nodes
        )

    async def dial(self, request: Request) -> Link:
        while True:
            actor = await self._take(request)
            with suppress(RayError):  # Its node may have died while it was idle, which is no failed try.
                await actor.clear.remote()
                return _Lease(self, request, actor)

    async def _take(self, request: Request) -> Any:
        self._waiting[request] += 1
        try:
            while not self._idle[request]:
                # A node that goes away takes all its starting actors with it, so each waiter has its tries.
                if len(self._failures) >= _TRIES * self._most_starting:
                    raise SetupError(
                        f"Ray cannot start a worker: {self._failures[-1]} "
                        "Install the same pixelide on each node, and run `pixelide setup` there."
                    )
                self._make_room()
                if len(self._starting[request]) < self._waiting[request]:
                    self._starting[request].add(asyncio.create_task(self._start(request)))
                    self._most_starting = max(self._most_starting, self._waiting.total())
                self._changed.clear()
                await self._changed.wait()
            return self._idle[request].pop()
        finally:
            self._waiting[request] -= 1

    def _make_room(self) -> None:
        """Actors that nobody waits for hold resources which a request of another size may need."""
        for request, idle in self._idle.items():
            while len(idle) > self._waiting[request]:
                ray.kill(idle.pop())

    async def _start(self, request: Request) -> None:
        actor = self._kind.options(num_cpus=request.cpus, memory=request.memory).remote()
        try:
            await actor.clear.remote()
            self._failures.clear()
            self.give_back(request, actor)
        except RayError as error:
            self._failures.append(_cause(error))
        finally:
            self._starting[request].discard(asyncio.current_task())
            self._changed.set()

    def give_back(self, request: Request, actor: Any) -> None:
        self._idle[request].append(actor)
        self._changed.set()

    def close(self) -> None:
        """Actors end with their driver's connection."""
        for start in set().union(*self._starting.values()):
            start.cancel()
        ray.shutdown()


class _Lease:
    def __init__(self, cluster: Cluster, request: Request, actor: Any) -> None:
        self._cluster = cluster
        self._request = request
        self._actor = actor

    async def ask(self, request: bytes) -> bytes:
        try:
            reply: bytes = await self._actor.answer.remote(request)
        except RayError as error:
            raise ChannelError(f"The episode's Ray worker was lost. {_cause(error)}") from None
        return reply

    async def close(self, *, cleanly: bool) -> None:
        try:
            await asyncio.wait_for(self._actor.clear.remote(), _PATIENCE)
        except (RayError, TimeoutError):
            ray.kill(self._actor)
        else:
            self._cluster.give_back(self._request, self._actor)
