"""A window that is opened before its task is known, and ends up as one opened on the task would."""

import asyncio
import time

from pixelide.ide.ide import START_TIMEOUT, Ide
from pixelide.ide.server import USER_DATA
from pixelide.ide.settings import Settings
from pixelide.ide.settle import Settler
from pixelide.models.errors import ChannelError
from pixelide.models.files import Entry
from pixelide.models.messages import (
    AskCommand,
    ClearWindow,
    EnterEpoch,
    FindRepositories,
    LoadWindow,
    SaveWindow,
    ShowChanges,
    StopServers,
    WatchFolder,
)
from pixelide.sandbox.base import Sandbox
from pixelide.sandbox.commands import run
from pixelide.sandbox.transfer import put_files

# What VS Code and its built-in extensions look for only when a window opens.
_READ_ON_OPENING = """
find . -maxdepth 1 \\( -name .vscode -o -name '*.code-workspace' \\)
cd "$0" && find User/*.json User/snippets Machine extensions -maxdepth 1 -newerct "@$1" 2>/dev/null
"""
_NAMES = "find . -mindepth 1 -maxdepth 1 -print0; find . -mindepth 2 -maxdepth 2 -name .git -print0"
_MAX_NAMES = 4000
_EPOCH = "rehearsal"
# With much of Python's syntax, since the tokenizer compiles each rule when it first meets it.
_SAMPLE = b'''"""A sample."""

import os
from typing import Any, List


@decorated(1, key="a")
class Sample(Base):
    NAMES = ["a", 'b\\n', r"c", b"d", {1: 2.5}, (None, True)]

    def method(self, first: List[int], *rest, key: str = "", **more: Any) -> bool:
        """What it does.

        >>> method([1])
        False
        """
        # A comment.
        for each in range(len(first)):
            if each % 2 == 0 and not self.done:
                yield f"{each:>3} {first[each - 1]!r}"
        try:
            with open(os.sep) as file:
                return [line.strip() for line in file if line]
        except OSError as error:
            raise ValueError("%s" % error) from None
        return sorted(first, key=lambda x: -x)
'''


class WarmWindow:
    def __init__(self, ide: Ide, workspace: Sandbox, settings: Settings) -> None:
        self._ide = ide
        self._workspace = workspace
        self._settings = settings
        self._settler = Settler(ide, START_TIMEOUT)

    async def open(self) -> None:
        await self._ide.open_folder(self._settings)
        await self._settler.settle()
        # The watcher would spend seconds reporting a large task's files, and miss folders made too quickly.
        await self._ide.probe(WatchFolder(on=False))
        self._opened = time.time()

    async def rehearse(self, *, python: bool) -> None:
        """Open a file, so that the code for that is loaded and compiled, and go back as a checkpoint does."""
        ide, root, name = self._ide, self._workspace.work_root, "sample.py" if python else "sample.txt"
        await ide.probe(EnterEpoch(epoch=_EPOCH))
        empty = await ide.probe(SaveWindow())
        await put_files(self._workspace, root, {name: Entry(_SAMPLE)})
        await ide.probe(ShowChanges(changes=[(f"{root}/{name}", "added")]))
        await ide.open_files([name])
        await self._settler.settle()
        await ide.probe(EnterEpoch(epoch=_EPOCH))
        if not await ide.probe(ClearWindow(state=empty.state, epoch=_EPOCH)):
            raise ChannelError("The warm window's sample did not close.")
        await run(self._workspace, ["rm", name], cwd=root, timeout=60)
        await ide.probe(ShowChanges(changes=[(f"{root}/{name}", "deleted")]))
        await self._settler.settle()
        await ide.probe(LoadWindow(state=empty.state, reloaded=False, moved=True))
        await self._settler.settle()
        self._opened = time.time()

    async def stop_servers(self) -> None:
        await self._ide.host(StopServers())

    async def _survey(self, script: str) -> str:
        argv = ["sh", "-c", script, USER_DATA, str(self._opened)]
        result = await run(self._workspace, argv, cwd=self._workspace.work_root, timeout=60)
        return result.stdout.decode(errors="replace")

    async def hand_over(self) -> None:
        """Show the task whose files are now in the workspace."""
        ide, root = self._ide, self._workspace.work_root
        listing, read_on_opening = await asyncio.gather(*map(self._survey, (_NAMES, _READ_ON_OPENING)))
        names = [root + name[1:] for name in listing.split("\0")[:-1]]
        if len(names) > _MAX_NAMES or read_on_opening:
            await ide.open_folder(self._settings)
            return
        await ide.probe(WatchFolder(on=True))
        await ide.probe(ShowChanges(changes=[(name, "added") for name in names]))
        if f"{root}/package.json" in names:  # As it would have on opening, this starts the npm extension.
            await ide.host(AskCommand(command="npm.refresh", arguments=[], seconds=15))
        if repositories := [name.removesuffix("/.git") for name in names if name.endswith("/.git")]:
            await ide.host(FindRepositories(folders=repositories))
