"""A window that is opened before its task is known, and ends up as one opened on the task would."""

import time

from pixelide.ide.ide import START_TIMEOUT, Ide
from pixelide.ide.server import USER_DATA
from pixelide.ide.settings import Settings
from pixelide.ide.settle import Settler
from pixelide.models.messages import FindRepositories, ShowChanges, WatchFolder
from pixelide.sandbox.base import Sandbox
from pixelide.sandbox.commands import run

# What VS Code and its built-in extensions look for only when a window opens.
_READ_ON_OPENING = """
find . -maxdepth 1 \\( -name .vscode -o -name package.json -o -name '*.code-workspace' \\)
cd "$0" && find User/*.json User/snippets Machine extensions -maxdepth 1 -newerct "@$1" 2>/dev/null
"""
_NAMES = "find . -mindepth 1 -maxdepth 1 -print0; find . -mindepth 2 -maxdepth 2 -name .git -print0"
_MAX_NAMES = 4000


class WarmWindow:
    def __init__(self, ide: Ide, workspace: Sandbox, settings: Settings) -> None:
        self._ide = ide
        self._workspace = workspace
        self._settings = settings

    async def open(self) -> None:
        await self._ide.open_folder(self._settings)
        await Settler(self._ide, START_TIMEOUT).settle()
        # The watcher would spend seconds reporting a large task's files, and miss folders made too quickly.
        await self._ide.probe(WatchFolder(on=False))
        self._opened = time.time()

    async def _survey(self, script: str) -> str:
        argv = ["sh", "-c", script, USER_DATA, str(self._opened)]
        result = await run(self._workspace, argv, cwd=self._workspace.work_root, timeout=60)
        return result.stdout.decode(errors="replace")

    async def hand_over(self) -> None:
        """Show the task whose files are now in the workspace."""
        ide, root = self._ide, self._workspace.work_root
        names = [root + name[1:] for name in (await self._survey(_NAMES)).split("\0")[:-1]]
        if len(names) > _MAX_NAMES or await self._survey(_READ_ON_OPENING):
            await ide.open_folder(self._settings)
            return
        await ide.probe(WatchFolder(on=True))
        await ide.probe(ShowChanges(changes=[(name, "added") for name in names]))
        if repositories := [name.removesuffix("/.git") for name in names if name.endswith("/.git")]:
            await ide.host(FindRepositories(folders=repositories))
