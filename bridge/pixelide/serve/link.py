"""The client's end of a connection to `pixelide serve`."""

import asyncio
import os
from contextlib import suppress
from typing import Any, Protocol
from urllib.parse import parse_qs, urlsplit

from pydantic import ValidationError
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidHandshake, InvalidStatus

from pixelide.models.errors import ChannelError, SetupError, UsageError
from pixelide.serve.calls import VERSION, BusyError, Greeting
from pixelide.serve.wire import MAX_BYTES

TOKEN_VARIABLE = "PIXELIDE_TOKEN"
SOCKET_OPTIONS: dict[str, Any] = {"compression": None, "max_size": MAX_BYTES, "max_queue": 1}
_PATIENCE = 60
_SILENCE = 300


class Link(Protocol):
    """Carries one environment's calls, one at a time."""

    async def ask(self, request: bytes) -> bytes:
        """Raises `ChannelError` if the other end is gone."""

    async def close(self, *, cleanly: bool) -> None:
        """`cleanly` says that the environment has been closed. Otherwise it must be made to."""


class Address:
    """A server's URL. Shown as text, it has no token."""

    def __init__(self, url: str, token: str | None = None) -> None:
        try:
            parts = urlsplit(str(url).strip() if "://" in str(url) else f"ws://{url}")
            scheme = parts.scheme.replace("http", "ws")
            if scheme not in ("ws", "wss") or not parts.hostname or parts.port == 0 or "@" in parts.netloc:
                raise ValueError
        except ValueError:
            raise UsageError(
                "That is no server's URL. Give the one that `pixelide serve` prints, "
                "as in ws://127.0.0.1:8765/?token=TOKEN."
            ) from None
        self._url = f"{scheme}://{parts.netloc}{parts.path.rstrip('/')}"
        given = token or parse_qs(parts.query).get("token", [""])[0] or os.environ.get(TOKEN_VARIABLE, "")
        self._token = given.strip()
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise UsageError(f"{self} needs its token. Add ?token=TOKEN to the URL, or set {TOKEN_VARIABLE}.")

    def __repr__(self) -> str:
        return self._url

    async def dial(self) -> Link:
        socket, greeting = await self._greeted()
        if greeting.full:
            await socket.close()
            raise BusyError(
                f"{self} holds its {greeting.max_envs} environments. Close one, or raise its --max-envs."
            )
        return _Socket(socket, self)

    async def max_envs(self) -> int:
        socket, greeting = await self._greeted()
        await socket.close()
        return greeting.max_envs

    async def _greeted(self) -> tuple[ClientConnection, Greeting]:
        options = {**SOCKET_OPTIONS, "open_timeout": _PATIENCE, "ping_timeout": _SILENCE}
        try:
            # No proxy from the environment: it would be shown the token.
            socket = await connect(
                self._url,
                additional_headers={"Authorization": f"Bearer {self._token}"},
                proxy=None,
                **options,
            )
        except (OSError, InvalidHandshake, UnicodeError) as error:
            if isinstance(error, InvalidStatus) and error.response.status_code == 401:
                raise UsageError(f"{self} refused the token. Use the one that the server printed.") from None
            raise ChannelError(
                f"Cannot reach {self}: {str(error) or 'no answer'}. Check that `pixelide serve` runs there."
            ) from None
        try:
            greeting = Greeting.model_validate_json(await asyncio.wait_for(socket.recv(), _PATIENCE))
            if greeting.version != VERSION:
                raise SetupError(
                    f"{self} speaks protocol {greeting.version}, not {VERSION}. Use one release for both."
                )
        except BaseException as error:
            socket.transport.abort()
            if isinstance(error, ValidationError | ConnectionClosed | TimeoutError):
                raise ChannelError(f"{self} did not answer as `pixelide serve`. Check the URL.") from None
            raise
        return socket, greeting


class _Socket:
    def __init__(self, socket: ClientConnection, address: Address) -> None:
        self._socket = socket
        self._address = address

    async def ask(self, request: bytes) -> bytes:
        try:
            await self._socket.send(request)
            return await self._socket.recv(decode=False)
        except ConnectionClosed as closed:
            cause = (closed.rcvd and closed.rcvd.reason) or "The server stopped, or the network failed."
            raise ChannelError(
                f"The environment on {self._address} is gone. {cause} Call reset() to start another episode."
            ) from None

    async def close(self, *, cleanly: bool) -> None:
        try:
            if cleanly:  # The server hangs up once the place is free for another environment.
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._socket.wait_closed(), _PATIENCE)
        finally:
            self._socket.transport.abort()
