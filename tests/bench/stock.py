"""A stock cold start: a new sandbox with the task's files, code-server as it ships, and a new browser."""

import asyncio
import json
import time
from contextlib import AsyncExitStack, suppress
from urllib.parse import quote

from pixelide.channel.replies import Gone
from pixelide.desk.browser import Browser
from pixelide.desk.display import Display
from pixelide.env.machine import Blueprint
from pixelide.models.options import Options
from pixelide.runtime import conda
from pixelide.sandbox.backends import find_backend
from pixelide.sandbox.transfer import put_files

ROOT = conda.mount_point("ide")
SERVER = [f"{ROOT}/bin/node", f"{ROOT}/share/code-server/out/node/entry.js", "--auth=none"]
SERVER += ["--bind-addr=127.0.0.1:8080", "--disable-workspace-trust", "--disable-update-check"]
# Long before it is at rest, or a language server answers.
SHOWN = (
    "!!document.querySelector('.explorer-item') && !!document.querySelector('.editor-instance .view-line')"
)


async def cold_start(task):
    """The seconds until the file tree and the task's first file are on the page."""
    options = Options()
    spec, files = Blueprint.of(task, options).site, task.workspace
    started = time.perf_counter()
    async with AsyncExitStack() as cleanup:
        site = await find_backend(None).start(spec)
        cleanup.push_async_callback(site.close)
        root = site.workspace.work_root
        await put_files(site.workspace, root, files)
        server, desk = await site.workspace.spawn(SERVER), await site.add_desk()
        cleanup.callback((await Display.start(desk, options.size)).close)
        browser = await Browser.start(desk, options.size, 0, lambda _: None)
        cleanup.callback(browser.devtools.close)
        await server.stdout.readuntil(b"HTTP server listening")
        payload = json.dumps([["openFile", f"vscode-remote://localhost:8080{root}/{task.spec.open[0]}"]])
        await browser.navigate(f"http://localhost:8080/?folder={root}&payload={quote(payload)}")
        async with asyncio.timeout(60):
            while True:
                with suppress(Gone):
                    answer = await browser.devtools.call("Runtime.evaluate", {"expression": SHOWN})
                    if answer["result"].get("value"):
                        return time.perf_counter() - started
                await asyncio.sleep(0.05)
