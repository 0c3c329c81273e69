"""Photographs a whole page once it has come to rest."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urljoin

from pydantic import ValidationError

from pixelide.channel.replies import Gone
from pixelide.desk import chromium
from pixelide.desk.console import Console
from pixelide.desk.headless import Tab, new_tab
from pixelide.models.errors import ActionError, ChannelError
from pixelide.models.messages import GetPageProgress, PageProgress
from pixelide.models.options import Size
from pixelide.sandbox.base import Sandbox

MAX_HEIGHT = 4320
_ANSWER_TIMEOUT = 3
_CAPTURE_TIMEOUT = 30


@dataclass(frozen=True)
class Photo:
    png: bytes
    page_size: Size
    console: Console
    progress: PageProgress


async def photograph(desk: Sandbox, url: str, viewport: Size, horizon: float, timeout: float) -> Photo:
    """Load `url` in a new browser, so that no earlier visit counts, and wait up to `timeout` for it."""
    async with new_tab(desk, viewport, ("Runtime", "Log", "Network")) as tab:
        return await _Camera(tab, url).shoot(viewport, horizon, timeout)


class _Camera:
    def __init__(self, tab: Tab, url: str) -> None:
        self._tab = tab
        self._url = url
        self._console = Console(urljoin(url, "/"))
        self.devtools = tab.devtools
        tab.listener = self._console.hear

    async def shoot(self, viewport: Size, horizon: float, timeout: float) -> Photo:
        call = self.devtools.call
        try:
            if failure := (await call("Page.navigate", {"url": self._url}, timeout + 5)).get("errorText"):
                raise ActionError(f"The page did not load: {failure}. Preview it again.")
            progress = await self._wait(horizon, time.monotonic() + timeout)
            size = await self._tab.page_size()
            height = max(viewport[1], min(size[1], MAX_HEIGHT))
            png = await self._tab.capture((viewport[0], height), _CAPTURE_TIMEOUT)
        except (ChannelError, ValidationError):
            # Not raised as it is, which would be taken for a failure of the IDE.
            what = "stopped responding" if self.devtools.open else "crashed"
            causes = [f"The page {what}, so it has no picture. Look for an endless loop in its scripts."]
            raise ActionError("\n".join(causes + self._console.errors)) from None
        return Photo(png, size, self._console, progress)

    async def _wait(self, horizon: float, deadline: float) -> PageProgress:
        """Until a frame is drawn with nothing under way. The probe answers once a frame."""
        console = self._console
        while self.devtools.open:
            begun, was_loading = console.requests_begun, bool(console.requests)
            progress = PageProgress(unfinished=["the page to load"], ongoing=[])
            patience = max(deadline - time.monotonic(), _ANSWER_TIMEOUT)
            with suppress(Gone):  # The page is moving to another.
                progress = await chromium.ask_probe(self.devtools, GetPageProgress(horizon=horizon), patience)
            unfinished = [*progress.unfinished, *list(console.requests.values())[:5]]
            if not unfinished and (was_loading or console.requests_begun != begun):
                unfinished = ["requests"]
            if not unfinished or time.monotonic() > deadline:
                return progress.model_copy(update={"unfinished": unfinished})
            await asyncio.sleep(0.01)
        raise Gone("The page crashed.")
