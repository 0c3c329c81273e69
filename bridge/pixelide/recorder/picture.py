"""The live picture: a VNC server on the agents' display, which takes no input."""

import asyncio
from contextlib import suppress
from typing import Self

from aiohttp import WSMsgType, web

from pixelide.desk.display import NAME
from pixelide.models.errors import DeskError
from pixelide.models.options import Size
from pixelide.sandbox.base import DeskSandbox, Process

# A file socket, since the workspace shares the desk's network.
_SOCKET = "/tmp/picture"
_START_SECONDS = 30
_OPTIONS = [
    *(f"-display={NAME}", f"-rfbunixpath={_SOCKET}", "-rfbunixmode=438", "-rfbport=-1"),
    # Input that came this way would be missing from the trace, and would pass a pause.
    *("-AcceptKeyEvents=0", "-AcceptPointerEvents=0", "-AcceptSetDesktopSize=0"),
    *("-SecurityTypes=None", "-AlwaysShared", "-UseBlacklist=0", "-desktop=pixelide"),
]


class Picture:
    """It ends with its desk."""

    def __init__(self, desk: DeskSandbox, size: Size) -> None:
        self._desk, self._size = desk, size
        self._server: Process | None = None
        self._starting = asyncio.Lock()

    @classmethod
    async def start(cls, desk: DeskSandbox, size: Size) -> Self:
        self = cls(desk, size)
        _, trial = await self._connect()
        trial.close()
        return self

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Starts the server if it is not running."""
        async with self._starting:
            if not (self._server and self._server.running):
                area = "-Geometry={}x{}+0+0".format(*self._size)
                self._server = await self._desk.spawn(["X0tigervnc", *_OPTIONS, area])
                self._server.discard_output()
            with suppress(TimeoutError):
                async with asyncio.timeout(_START_SECONDS):
                    while self._server.running:
                        with suppress(OSError):
                            return await asyncio.open_unix_connection(sock=self._desk.connect(_SOCKET))
                        await asyncio.sleep(0.02)
            raise DeskError(f"The VNC server did not start: {self._server.stderr} Run `pixelide doctor`.")

    async def relay(self, page: web.WebSocketResponse) -> None:
        """Until either end closes."""
        reader, writer = await self._connect()

        async def to_page() -> None:
            with suppress(ConnectionError):
                while data := await reader.read(2**18):
                    await page.send_bytes(data)
            await page.close()

        sending = asyncio.create_task(to_page())
        try:
            with suppress(ConnectionError):
                async for message in page:
                    if message.type is WSMsgType.BINARY:
                        writer.write(message.data)
                        await writer.drain()
        finally:
            sending.cancel()
            writer.close()
