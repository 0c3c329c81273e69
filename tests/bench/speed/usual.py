"""The usual stack: code-server as it ships and Chromium on Xvfb, driven by xdotool, a wait and scrot.

It takes nothing from pixelide that bears on speed. It has no Python language server, since code-server ships
none. One bubblewrap stands in for the container that it would usually run in.
"""

import asyncio
import itertools
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from io import BytesIO
from pathlib import Path
from urllib.parse import quote

import numpy as np
import tomli_w
from PIL import Image

from pixelide.dialects import xdotool
from pixelide.dialects.writing import spelled_out
from pixelide.ide.settings import LITERAL_TYPING
from pixelide.runtime import conda
from pixelide.runtime.pins import environment
from pixelide.runtime.places import asset
from pixelide.tasks.catalog import find_task
from tests.bench.speed.playing import Played
from tests.support import until

WAIT = 0.5
PROGRAMS = ("xdotool", "scrot", "bwrap", "Xvfb", "chromium")
# So that a script means the same in both stacks, and two screenshots of a screen at rest are equal.
_SETTINGS = {
    **LITERAL_TYPING,
    "files.autoSave": "afterDelay",
    "editor.cursorBlinking": "solid",
    "workbench.colorTheme": "Dark Modern",
    "window.menuBarVisibility": "classic",
    "window.confirmBeforeClose": "never",
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "terminal.integrated.initialHint": False,
    "chat.disableAIFeatures": True,
    "extensions.ignoreRecommendations": True,
    "remote.autoForwardPorts": False,
}
_AUTO_SAVE = 1
_CARET_WIDTH = 2
_HOST = "localhost:8080"
# The browser starts beside the server, which favours this stack. Its DevTools serve only the start.
# Without downloads and uploads, the explorer's menus are as ours.
# Chromium will not make a window exactly as large as the screen, so the screen has a pixel to spare.
_START = """
exec 2>/tmp/log
mkdir -p ~/.local/share/code-server/User && echo {settings} >~/.local/share/code-server/User/settings.json
code-server --auth=none --disable-workspace-trust --disable-update-check --disable-telemetry \
  --disable-file-downloads --disable-file-uploads --extensions-dir ~/extensions >/tmp/server </dev/null &
cp -r /task/workspace/. /workspace & copying=$!
read -r < <(Xvfb :0 -screen 0 $(({width} + 1))x$(({height} + 1))x24 -dpi 96 -displayfd 1 </dev/null)
chromium --app=data:text/html, --window-position=0,0 --window-size={width},{height} --no-first-run \
  --disable-gpu --remote-debugging-pipe 3<&{commands} 4>&{replies} </dev/null >&2 &
wait $copying
timeout 60 sh -c 'until grep -q "server listening" /tmp/server; do sleep 0.02; done'
"""
# Long before it is at rest, or an extension has started.
_SHOWN = "['.explorer-item', '.editor-instance .view-line'].every((each) => document.querySelector(each))"


@cache
def installed():
    """Our pins with none of our patches, as a folder and the place that it was built for."""
    with tempfile.TemporaryDirectory() as folder:
        toolchain = Path(folder, "toolchain.toml")
        toolchain.write_text(tomli_w.dumps({"pins": environment("ide").pins}))
        asyncio.run(conda.provide(str(toolchain)))
        return conda.folder(str(toolchain)), conda.mount_point(str(toolchain))


def _sandbox(task, pictures):
    (ide, ide_place), python_place = installed(), conda.mount_point("python")
    shown = {path: path for path in ("/usr", "/bin", "/lib", "/lib64", "/etc", "/sys", "/var/cache")}
    shown |= {ide_place: ide, python_place: conda.installed("python"), "/task": task}
    # The same user, prompt and fonts.
    shown |= {f"/etc/{name}": asset(f"images/etc/{name}") for name in ("passwd", "hosts", "bash.bashrc")}
    shown["/etc/profile"] = shown["/etc/bash.bashrc"]  # The host's would take Python off the PATH.
    shown["/fonts.conf"] = asset("images/desk-etc/desk-fonts.conf")
    variables = {"HOME": "/home/agent", "SHELL": "/bin/bash", "LANG": "C.UTF-8", "DISPLAY": ":0"}
    variables["PATH"] = f"{python_place}/bin:{ide_place}/bin:/usr/bin"
    variables["FONTCONFIG_FILE"] = "/fonts.conf"
    command = ["bwrap", "--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--clearenv"]
    command += ["--die-with-parent", "--proc", "/proc", "--dev", "/dev", "--bind", pictures, "/pictures"]
    command += [word for place, path in shown.items() for word in ("--ro-bind-try", str(path), place)]
    command += [word for path in ("/tmp", "/home/agent", "/workspace") for word in ("--tmpfs", path)]
    return command + [word for pair in variables.items() for word in ("--setenv", *pair)]


class _DevTools:
    def __init__(self, commands, replies):
        self._commands, self._replies, self._numbers, self._unread = commands, replies, itertools.count(), b""
        self._session = {}

    def call(self, method, **parameters):
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": parameters, **self._session}
        os.write(self._commands, json.dumps(message).encode() + b"\0")
        while True:
            while b"\0" not in self._unread:
                chunk = os.read(self._replies, 2**16)
                assert chunk, "The usual stack's browser has gone."
                self._unread += chunk
            text, self._unread = self._unread.split(b"\0", 1)
            if (reply := json.loads(text)).get("id") == number:
                return reply.get("result", {})

    def attach(self):
        def pages():
            return self.call("Target.getTargets", filter=[{"type": "page"}])["targetInfos"]

        self._session = self.call("Target.attachToTarget", targetId=until(pages)[0]["targetId"], flatten=True)

    def until(self, expression):
        until(lambda: self.call("Runtime.evaluate", expression=expression).get("result", {}).get("value"), 60)


class Usual(ExitStack):
    """Entering starts it cold. `start_seconds` is the time until the file tree and the first file show."""

    def __init__(self, task, size=(1280, 800), *, all_tabs=True):
        super().__init__()
        self._task, self._size, self._tabs = task, size, find_task(task).spec.open[: None if all_tabs else 1]
        self.picture = b""

    def __enter__(self):
        try:
            self._start()
            self._open_other_tabs()
        except BaseException:
            self.close()
            raise
        return self

    def _start(self):
        self._pictures = self.enter_context(tempfile.TemporaryDirectory())
        command = [*_sandbox(self._task, self._pictures), "--chdir", "/workspace", "bash"]
        started = time.perf_counter()
        (its_commands, commands), (replies, its_replies) = os.pipe(), os.pipe()
        self._shell = self.enter_context(
            subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                pass_fds=(its_commands, its_replies),
            )
        )
        for end in (commands, replies):
            self.callback(os.close, end)
        for end in (its_commands, its_replies):
            os.close(end)
        pipes = {"commands": its_commands, "replies": its_replies}
        settings, (width, height) = shlex.quote(json.dumps(_SETTINGS)), self._size
        self.require(_START.format(settings=settings, width=width, height=height, **pipes))
        self.require(f"exec {its_commands}<&- {its_replies}>&-")
        self._page = _DevTools(commands, replies)
        # Or the explorer's menu would open a prompt.
        self._page.call(
            "Browser.grantPermissions", permissions=["clipboardReadWrite"], origin=f"http://{_HOST}"
        )
        self._page.attach()
        payload = quote(json.dumps([["openFile", f"vscode-remote://{_HOST}/workspace/{self._tabs[0]}"]]))
        self._page.call("Page.navigate", url=f"http://{_HOST}/?folder=/workspace&payload={payload}")
        self._page.until(_SHOWN)
        self.start_seconds = time.perf_counter() - started
        self.require("xdotool search --onlyvisible --class chromium windowfocus mousemove 0 0")

    def _open_other_tabs(self):
        """A URL opens only one file."""
        others = self._tabs[1:]
        for tab in [*others, self._tabs[0]] if others else []:
            self.require("xdotool key ctrl+p")
            self._page.until("document.activeElement.matches('.quick-input-box input')")
            self.require(f"xdotool type {tab}")
            self._page.until(f"!!document.querySelector('.quick-input-list .focused[aria-label^=\"{tab}\"]')")
            self.require("xdotool key Return")
            self._page.until(f"!!document.querySelector('.tab.active[aria-label^=\"{tab}\"]')")

    def succeeds(self, script):
        self._shell.stdin.write(f"{script}\necho $?\n".encode())
        return self._shell.stdout.readline() == b"0\n"

    def require(self, script):
        assert self.succeeds(script), f"The usual stack failed at: {script}"

    def send(self, action):
        self.require(" && ".join(map(xdotool.write, spelled_out(action, "xdotool"))))

    def _shoot(self):
        self.require("scrot -o /pictures/screen.png")
        return Path(self._pictures, "screen.png").read_bytes()

    def play(self, step):
        """Its controls must be `located`. The time leaves out decoding the picture."""
        started, before = time.perf_counter(), self.picture
        self.send(step.action)
        time.sleep(WAIT)
        self.picture = self._shoot()
        self.returned = time.perf_counter()
        return Played(step.kind, step.action, self.returned - started, changed=self.picture != before)

    @property
    def frame(self):
        return _decoded(self.picture)

    def differs(self, other):
        """By more than a text box's caret, whose blinking no setting stops."""
        return bool((self.frame != other).any(axis=(0, 2)).sum() > _CARET_WIDTH)

    def screen(self):
        return _decoded(self._shoot())

    def files(self, names):
        time.sleep(_AUTO_SAVE + WAIT)
        copy = Path(self._pictures, "files")
        shutil.rmtree(copy, ignore_errors=True)
        self.succeeds(f"mkdir /pictures/files && cp --parents {shlex.join(names)} /pictures/files")
        return {name: (copy / name).read_bytes() for name in names if (copy / name).exists()}

    def grade(self):
        """The task's own tests, in the same sandbox."""
        return float(self.succeeds("cp -r /task/hidden/. . && python -m pytest -q >&2 </dev/null"))


def cold_start(task, size=(1280, 800)):
    """The seconds to start, and to stop."""
    with Usual(task, size, all_tabs=False) as usual:
        stopping = time.perf_counter()
    return usual.start_seconds, time.perf_counter() - stopping


def _decoded(png):
    return np.asarray(Image.open(BytesIO(png)).convert("RGB"))
