"""Chromium's DevTools protocol, over the browser's standard streams."""

import asyncio
import json
from collections.abc import Callable
from typing import Any

from pixelide.channel.replies import Gone, Replies
from pixelide.sandbox.base import Process

Json = dict[str, Any]


class DevTools:
    def __init__(self, browser: Process, on_event: Callable[[str, Json], None]) -> None:
        self._browser = browser
        self._on_event = on_event
        self._replies: Replies[Json] = Replies("The browser")
        self._reading = asyncio.create_task(self._read())
        self.session: str | None = None

    async def _read(self) -> None:
        try:
            while True:
                message = json.loads((await self._browser.stdout.readuntil(b"\0"))[:-1])
                if "id" in message:
                    self._replies.deliver(message["id"], message)
                else:
                    self._on_event(message["method"], message["params"])
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            pass
        finally:
            self._replies.close()

    @property
    def open(self) -> bool:
        return self._replies.open

    def post(self, method: str, parameters: Json, number: int = 0) -> None:
        """Send without waiting. Target and Browser commands go to the browser, the rest to the page."""
        session = {} if method.startswith(("Target.", "Browser.")) else {"sessionId": self.session}
        message = {"id": number, "method": method, "params": parameters, **session}
        self._browser.stdin.write(json.dumps(message).encode() + b"\0")

    async def call(self, method: str, parameters: Json, timeout: float = 60) -> Json:
        async def send(number: int) -> None:
            self.post(method, parameters, number)

        reply = await self._replies.ask(send, timeout)
        if "error" in reply:
            raise Gone(f"The page did not take {method}: {reply['error']['message']}.")
        result: Json = reply["result"]
        return result

    def close(self) -> None:
        self._reading.cancel()
        self._replies.close()
