"""Starting Chromium in the desk, and reaching the probe in its page."""

import json
from collections.abc import Mapping, Sequence

from pixelide.channel.replies import Gone
from pixelide.desk.devtools import DevTools, Json
from pixelide.models.messages import Call, Response, Result, encode_request
from pixelide.runtime import extension
from pixelide.sandbox.base import Process, Sandbox

# An episode is too short to repay most optimising, so only the hottest code gets it.
# A small young generation saves 45 MB. Cached code that was flushed would have to be compiled after all.
# A start's garbage, 60 MB, is collected once and soon after the page falls idle, not twice in half a minute.
V8_FLAGS = (
    "--js-flags=--invocation-count-for-maglev=5000 --invocation-count-for-turbofan=100000"
    " --wasm-tiering-budget=500000000 --max-semi-space-size=8 --no-flush-bytecode"
    " --memory-reducer-gc-count=1 --memory-reducer-delay-ms=1000 --gc-memory-reducer-start-delay-ms=1000"
)
_FEATURES_OFF = [
    # With it, a module is compiled anew although its code is cached.
    "BackgroundResourceFetch",
    # More processes.
    "SpareRendererForSitePerProcess,IsolateSandboxedIframes,OriginKeyedProcessesByDefault",
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI",
    "OptimizationGuideOnDeviceModel,LogOnDeviceMetricsOnStartup,OnDeviceModelPerformanceParams",
    # Memory held in reserve.
    "MemoryCacheStrongReference,PartitionAllocLargeThreadCacheSize,PartitionAllocLargeEmptySlotSpanRing",
    "PartitionAllocAdjustSizeWhenInForeground",
    # Services that nothing here uses.
    "PersistentHistograms,SegmentationPlatform,OptimizationHints,MediaRouter,Translate",
]
_FLAGS = f"""
    --remote-debugging-pipe --lang=en-US --no-unsandboxed-zygote --disable-gpu-shader-disk-cache
    --no-first-run --no-default-browser-check --disable-background-networking --disable-component-update
    --disable-sync --disable-extensions --disable-breakpad --disable-hang-monitor --password-store=basic
    --disable-gpu --disable-software-rasterizer --in-process-gpu --force-color-profile=srgb
    --disable-smooth-scrolling --force-prefers-reduced-motion --disable-checker-imaging
    --disable-partial-raster --disable-lcd-text
    --disable-site-isolation-trials --disable-ipc-flooding-protection
    --disable-background-timer-throttling --disable-renderer-backgrounding
    --disable-backgrounding-occluded-windows --disable-back-forward-cache
    --disable-features={",".join(_FEATURES_OFF)}
    --enable-features=NetworkServiceInProcess2
""".split()
# Each start gets a new profile. DevTools is on descriptors 3 and 4, which here are the standard streams:
# unlike a port, those are out of the workspace's reach.
_LAUNCH = """
rm -rf "$0" && mkdir -p "$0/Default" && echo "$1" >"$0/Default/Preferences" && shift &&
exec chromium --user-data-dir="$0" "$@" 3<&0 4>&1 </dev/null >&2
"""


async def launch(
    desk: Sandbox, profile: str, flags: Sequence[str], preferences: Json, env: Mapping[str, str]
) -> Process:
    argv = ["sh", "-c", _LAUNCH, f"/tmp/{profile}", json.dumps(preferences), *_FLAGS, V8_FLAGS, *flags]
    return await desk.spawn(argv, env={"FONTCONFIG_FILE": "/etc/desk-fonts.conf", **env})


async def attach(devtools: DevTools, target: str) -> None:
    """Make `target` the page that commands go to, with the probe in every document it loads."""
    attached = await devtools.call("Target.attachToTarget", {"targetId": target, "flatten": True})
    devtools.session = attached["sessionId"]
    probe = (extension.built() / "probe.js").read_text(encoding="utf-8")
    await devtools.call("Page.enable", {})
    await devtools.call("Page.addScriptToEvaluateOnNewDocument", {"source": probe})


async def ask_probe(devtools: DevTools, call: Call[Result], timeout: float) -> Result:
    """Raises `Gone` if the page is being replaced."""
    expression = f"__pixelide.answer({encode_request(0, call)})"
    evaluate = {"expression": expression, "awaitPromise": True, "returnByValue": True}
    reply = await devtools.call("Runtime.evaluate", evaluate, timeout)
    if "exceptionDetails" in reply:
        raise Gone("The page has no probe.")
    return Response.model_validate(reply["result"].get("value")).answering(call)
