"""The bridge's end of the channel to the extension host."""

import asyncio
import logging
import socket
from collections import deque
from typing import Self

from websockets.asyncio.server import Server, ServerConnection, unix_serve

from pixelide.channel.peer import SOCKET_OPTIONS, Peer
from pixelide.channel.replies import Gone
from pixelide.models.errors import ChannelError
from pixelide.models.messages import Call, Result
from pixelide.models.state import IdeEvent

MAX_EVENTS = 1000
_MAX_CONNECTIONS = 8

# The workspace can connect and misbehave at will, which must not fill the researcher's terminal.
_logger = logging.getLogger(__name__)
_logger.addHandler(logging.NullHandler())


class HostChannel:
    """Each window that VS Code loads connects anew. Calls go to the oldest connection that is still open."""

    _server: Server

    def __init__(self) -> None:
        self._peers: list[Peer] = []
        self._connected = asyncio.Event()
        self._events: deque[IdeEvent] = deque(maxlen=MAX_EVENTS)
        self._uses: deque[IdeEvent] = deque(maxlen=MAX_EVENTS)
        self._page_had_host = False
        self._restarted = False

    @classmethod
    async def serve(cls, listener: socket.socket) -> Self:
        self = cls()
        self._server = await unix_serve(
            self._attend, sock=listener, origins=[None], logger=_logger, close_timeout=1, **SOCKET_OPTIONS
        )
        return self

    async def _attend(self, connection: ServerConnection) -> None:
        if len(self._server.connections) > _MAX_CONNECTIONS:
            return
        peer = Peer(connection, "The extension host")
        await peer.greeted()
        self._restarted |= self._page_had_host and not self._peers
        self._page_had_host = True
        self._peers.append(peer)
        self._connected.set()
        try:
            await peer.listen(self._note)
        finally:
            self._forget(peer)

    def _forget(self, peer: Peer) -> None:
        self._peers = [other for other in self._peers if other is not peer]
        if not self._peers:
            self._connected.clear()

    def _note(self, event: IdeEvent) -> None:
        if event.name == "feature":  # These are counted, so none may be merged or crowded out.
            self._uses.append(event)
        elif not self._events or self._events[-1] != event:
            self._events.append(event)

    @property
    def connected(self) -> bool:
        return self._connected.is_set()

    async def until_connected(self, timeout: float) -> None:
        try:
            await asyncio.wait_for(self._connected.wait(), timeout)
        except TimeoutError:
            raise ChannelError(f"The extension did not connect within {timeout:.0f} s.") from None

    async def call(self, call: Call[Result], timeout: float) -> Result:
        if not self._peers:
            raise Gone("The extension host is not connected.")
        return await self._peers[0].call(call, timeout)

    def take_events(self) -> list[IdeEvent]:
        """What has happened since the last call, with repeats merged."""
        events = [*self._events, *self._uses][-MAX_EVENTS:]
        self._events.clear()
        self._uses.clear()
        return events

    def take_restart(self) -> bool:
        """Whether a page has had its extension host replaced since the last call."""
        restarted, self._restarted = self._restarted, False
        return restarted

    def drop_connections(self) -> None:
        """For when the page is replaced: its extension host may linger, but speaks for nothing on screen."""
        self._page_had_host = False
        for peer in self._peers:
            peer.drop()
            self._forget(peer)

    async def close(self) -> None:
        self.drop_connections()
        self._server.close()
        await self._server.wait_closed()
