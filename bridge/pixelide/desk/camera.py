"""Photographs a whole page in a headless Chromium, which has no way to the display or the keyboard."""

import asyncio
import base64
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urljoin

from pydantic import ValidationError

from pixelide.channel.replies import Gone
from pixelide.desk import chromium
from pixelide.desk.console import Console
from pixelide.desk.devtools import DevTools, Json
from pixelide.models.errors import ActionError, ChannelError, DeskError
from pixelide.models.messages import GetPageProgress, PageProgress
from pixelide.models.options import Size
from pixelide.sandbox.base import Process, Sandbox

MAX_HEIGHT = 4320
_FLAGS = ["--headless", "--hide-scrollbars", "--mute-audio", "--no-startup-window"]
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
    process = await chromium.launch(desk, "camera", _FLAGS, {}, {})
    camera = _Camera(process, url)
    try:
        await camera.prepare(viewport)
        return await camera.shoot(viewport, horizon, timeout)
    finally:
        camera.devtools.close()
        await process.kill()


class _Camera:
    def __init__(self, process: Process, url: str) -> None:
        self._process = process
        self._url = url
        self._console = Console(urljoin(url, "/"))
        self.devtools = DevTools(process, self._on_event)

    def _on_event(self, method: str, parameters: Json) -> None:
        if method == "Page.javascriptDialogOpening":
            self.devtools.post("Page.handleJavaScriptDialog", {"accept": True})
        elif method == "Inspector.targetCrashed":
            self.devtools.close()
        else:
            self._console.hear(method, parameters)

    async def prepare(self, viewport: Size) -> None:
        call = self.devtools.call
        screen = {"width": viewport[0], "height": viewport[1], "deviceScaleFactor": 1, "mobile": False}
        try:
            page = await call("Target.createTarget", {"url": "about:blank"})
            await chromium.attach(self.devtools, page["targetId"])
            await call("Emulation.setDeviceMetricsOverride", screen)
            for domain in ("Inspector", "Runtime", "Log", "Network"):
                await call(f"{domain}.enable", {})
        except ChannelError as error:
            raise DeskError(
                f"Headless Chromium did not start: {self._process.stderr[-600:]} Run `pixelide doctor`."
            ) from error

    async def shoot(self, viewport: Size, horizon: float, timeout: float) -> Photo:
        call = self.devtools.call
        try:
            if failure := (await call("Page.navigate", {"url": self._url}, timeout + 5)).get("errorText"):
                raise ActionError(f"The page did not load: {failure}. Preview it again.")
            progress = await self._wait(horizon, time.monotonic() + timeout)
            content = (await call("Page.getLayoutMetrics", {}))["cssContentSize"]
            size = math.ceil(content["width"]), math.ceil(content["height"])
            height = max(viewport[1], min(size[1], MAX_HEIGHT))
            clip = {"x": 0, "y": 0, "width": viewport[0], "height": height, "scale": 1}
            options = {"clip": clip, "captureBeyondViewport": True, "optimizeForSpeed": True}
            picture = await call("Page.captureScreenshot", options, _CAPTURE_TIMEOUT)
        except (ChannelError, ValidationError):
            # Not raised as it is, which would be taken for a failure of the IDE.
            what = "stopped responding" if self.devtools.open else "crashed"
            causes = [f"The page {what}, so it has no picture. Look for an endless loop in its scripts."]
            raise ActionError("\n".join(causes + self._console.errors)) from None
        return Photo(base64.b64decode(picture["data"]), size, self._console, progress)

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
