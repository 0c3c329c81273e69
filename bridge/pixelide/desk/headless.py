"""One tab of a headless Chromium, which has no way to the display or the keyboard."""

import base64
import math
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from pixelide.desk import chromium
from pixelide.desk.devtools import DevTools, Json
from pixelide.models.errors import ChannelError, DeskError
from pixelide.models.options import Size
from pixelide.sandbox.base import Process, Sandbox

_FLAGS = ["--headless", "--hide-scrollbars", "--mute-audio", "--no-startup-window"]


class Tab:
    def __init__(self, process: Process) -> None:
        self.process = process
        self.devtools = DevTools(process, self._on_event)
        self.listener: Callable[[str, Json], None] = lambda method, parameters: None

    def _on_event(self, method: str, parameters: Json) -> None:
        if method == "Page.javascriptDialogOpening":
            self.devtools.post("Page.handleJavaScriptDialog", {"accept": True})
        elif method == "Inspector.targetCrashed":
            self.devtools.close()
        else:
            self.listener(method, parameters)

    async def page_size(self, timeout: float = 60) -> Size:
        content = (await self.devtools.call("Page.getLayoutMetrics", {}, timeout))["cssContentSize"]
        return math.ceil(content["width"]), math.ceil(content["height"])

    async def capture(self, size: Size, timeout: float) -> bytes:
        """That much of the page from its top left corner, as PNG."""
        clip = {"x": 0, "y": 0, "width": size[0], "height": size[1], "scale": 1}
        options = {"clip": clip, "captureBeyondViewport": True, "optimizeForSpeed": True}
        picture = await self.devtools.call("Page.captureScreenshot", options, timeout)
        return base64.b64decode(picture["data"])


@asynccontextmanager
async def new_tab(
    desk: Sandbox, viewport: Size, domains: Sequence[str] = (), flags: Sequence[str] = ()
) -> AsyncIterator[Tab]:
    """A blank tab in a new browser, so that no earlier visit counts, with these DevTools domains enabled."""
    tab = Tab(await chromium.launch(desk, "camera", [*_FLAGS, *flags], {}, {}))
    call = tab.devtools.call
    screen = {"width": viewport[0], "height": viewport[1], "deviceScaleFactor": 1, "mobile": False}
    try:
        try:
            page = await call("Target.createTarget", {"url": "about:blank"})
            await chromium.attach(tab.devtools, page["targetId"])
            await call("Emulation.setDeviceMetricsOverride", screen)
            for domain in ("Inspector", *domains):
                await call(f"{domain}.enable", {})
        except ChannelError as error:
            raise DeskError(
                f"Headless Chromium did not start: {tab.process.stderr[-600:]} Run `pixelide doctor`."
            ) from error
        yield tab
    finally:
        tab.devtools.close()
        await tab.process.kill()
