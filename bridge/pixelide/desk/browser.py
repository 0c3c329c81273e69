"""Chromium, showing one page with the probe in it."""

import asyncio
import json
from collections.abc import Callable
from typing import Self

from pixelide.channel.replies import Gone
from pixelide.desk import display
from pixelide.desk.devtools import DevTools, Json
from pixelide.models.errors import ChannelError, DeskError
from pixelide.models.messages import Call, Response, Result, encode_request
from pixelide.models.options import Size
from pixelide.runtime import extension
from pixelide.sandbox.base import Process, Sandbox

_FLAGS = """
    --remote-debugging-pipe --app=data:text/html, --window-position=0,0 --lang=en-US
    --no-first-run --no-default-browser-check --disable-background-networking --disable-component-update
    --disable-sync --disable-extensions --disable-breakpad --disable-hang-monitor --password-store=basic
    --disable-gpu --disable-software-rasterizer --in-process-gpu --force-color-profile=srgb
    --disable-smooth-scrolling --force-prefers-reduced-motion --disable-checker-imaging
    --disable-partial-raster --disable-lcd-text
    --disable-site-isolation-trials --disable-ipc-flooding-protection
    --disable-background-timer-throttling --disable-renderer-backgrounding
    --disable-backgrounding-occluded-windows --disable-back-forward-cache
    --disable-features=SpareRendererForSitePerProcess,IsolateSandboxedIframes,OriginKeyedProcessesByDefault,OptimizationHints,MediaRouter,Translate
    --enable-features=NetworkServiceInProcess2
""".split()  # noqa: SIM905
_ENVIRONMENT = {"DISPLAY": display.NAME, "FONTCONFIG_FILE": "/etc/desk-fonts.conf"}
# Each start gets a new profile. DevTools is on descriptors 3 and 4, which here are the standard streams:
# unlike a port, those are out of the workspace's reach.
_LAUNCH = """
rm -rf /tmp/profile && mkdir -p /tmp/profile/Default && echo "$0" >/tmp/profile/Default/Preferences &&
exec chromium --user-data-dir=/tmp/profile "$@" 3<&0 4>&1 </dev/null >&2
"""


class Browser:
    version: str

    def __init__(self, process: Process, on_navigated: Callable[[str], None]) -> None:
        self._process = process
        self._on_navigated = on_navigated
        self._page: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self.devtools = DevTools(process, self._on_event)

    @classmethod
    async def start(
        cls, desk: Sandbox, size: Size, zoom_level: float, on_navigated: Callable[[str], None]
    ) -> Self:
        preferences = json.dumps({"partition": {"default_zoom_level": {"x": zoom_level}}})
        argv = ["sh", "-c", _LAUNCH, preferences, *_FLAGS, "--window-size={},{}".format(*size)]
        self = cls(await desk.spawn(argv, env=_ENVIRONMENT), on_navigated)
        try:
            await self._attach()
        except (ChannelError, TimeoutError) as error:
            await self.close()
            raise DeskError(
                f"Chromium did not start: {self._process.stderr[-600:]} Run `pixelide doctor`."
            ) from error
        return self

    async def _attach(self) -> None:
        call = self.devtools.call
        self.version = (await call("Browser.getVersion", {}))["product"]
        await call("Target.setDiscoverTargets", {"discover": True, "filter": [{"type": "page"}]})
        page = await asyncio.wait_for(self._page, 60)
        self.devtools.session = (await call("Target.attachToTarget", {"targetId": page, "flatten": True}))[
            "sessionId"
        ]
        probe = (extension.built() / "probe.js").read_text(encoding="utf-8")
        await call("Page.enable", {})
        await call("Page.addScriptToEvaluateOnNewDocument", {"source": probe})

    def _on_event(self, method: str, parameters: Json) -> None:
        match method, parameters:
            case "Target.targetCreated", {"targetInfo": {"targetId": target}}:
                if self._page.done():
                    self.devtools.post("Target.closeTarget", {"targetId": target})
                else:
                    self._page.set_result(target)
            case "Target.targetCrashed" | "Target.targetDestroyed", {"targetId": target}:
                if target == self._page.result():
                    self.devtools.close()
            case "Page.javascriptDialogOpening", _:
                self.devtools.post("Page.handleJavaScriptDialog", {"accept": True})
            case "Page.frameNavigated", {"frame": frame} if "parentId" not in frame:
                self._on_navigated(frame["url"])

    @property
    def alive(self) -> bool:
        return self.devtools.open

    async def navigate(self, url: str) -> None:
        await self.devtools.call("Page.navigate", {"url": url})
        # With no history, Back has nowhere to go.
        self.devtools.post("Page.resetNavigationHistory", {})

    async def call(self, call: Call[Result], timeout: float) -> Result:
        """Ask the probe. Raises `Gone` if the page is being replaced."""
        expression = f"__pixelide.answer({encode_request(0, call)})"
        evaluate = {"expression": expression, "awaitPromise": True, "returnByValue": True}
        reply = await self.devtools.call("Runtime.evaluate", evaluate, timeout)
        if "exceptionDetails" in reply:
            raise Gone("The page has no probe.")
        return Response.model_validate(reply["result"]["value"]).answering(call)

    async def close(self) -> None:
        self.devtools.close()
        await self._process.kill()
