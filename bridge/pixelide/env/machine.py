"""A sandbox, and the IDE in it, that are up and know no task yet."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from typing import Self

from pixelide.ide.extensions import install_extensions
from pixelide.ide.features import switched_off
from pixelide.ide.ide import Ide
from pixelide.ide.server import Profile
from pixelide.ide.settings import Settings, zoom_level
from pixelide.ide.warm import WarmWindow
from pixelide.models.actions import Action, CustomAction
from pixelide.models.errors import Error, TaskError
from pixelide.models.options import Options, Size
from pixelide.sandbox.backends import find_backend
from pixelide.sandbox.base import Site, SiteSpec
from pixelide.tasks.task import Task, read_packages
from pixelide.workspace.helper import Helper


@dataclass(frozen=True)
class Blueprint:
    """All that a machine is started with. Machines from equal blueprints can stand in for each other."""

    backend: str | None
    site: SiteSpec
    size: Size
    profile: Profile
    settings: Settings
    extensions: Mapping[str, bytes]

    @classmethod
    def of(cls, task: Task, options: Options) -> Self:
        settings = {**task.spec.settings, **(options.settings or {})}
        off = list(options.features_off), switched_off(options)
        kinds = [Action.registry[name] for name in sorted(options.actions)]
        brought = [path for kind in kinds if issubclass(kind, CustomAction) for path in kind.extensions]
        return cls(
            options.backend,
            replace(task.site(options.limits), ide=options.has_desk, helpers=True),
            options.size,
            Profile(zoom_level(settings), task.toolchain, task.spec.reference_image, *off),
            settings,
            task.extensions | read_packages(brought) if options.has_desk else {},
        )


class Machine:
    """It serves one episode."""

    site: Site
    files: Helper
    ide: Ide | None = None
    _window: WarmWindow | None = None

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        self.backend = find_backend(blueprint.backend)
        self._cleanup = AsyncExitStack()

    @classmethod
    async def boot(cls, blueprint: Blueprint, *, ahead: bool = False) -> Self:
        """One that is started `ahead` of its task opens its window too."""
        self = cls(blueprint)
        try:
            self.site = await self.backend.start(blueprint.site)
            self._cleanup.push_async_callback(self.site.close)
            self.files = Helper(self.site.workspace, watch=blueprint.site.ide)
            if blueprint.site.ide:
                async with self.within_limits():
                    self.ide = await Ide.boot(self.site, blueprint.size, blueprint.profile, self._cleanup)
                    await install_extensions(self.site.workspace, blueprint.extensions)
                    # An extension may read the workspace as it starts. An image's has files already,
                    # and git would go on showing them as they were before the task's setup.
                    if ahead and not (blueprint.extensions or blueprint.site.image):
                        self._window = WarmWindow(self.ide, self.site.workspace, blueprint.settings)
                        await self._window.open()
        except BaseException:
            await self.close()
            raise
        return self

    async def is_well(self) -> bool:
        """Whether one that was started ahead has lost no part while it waited."""
        try:
            if self.ide:
                self.ide.require_parts()
        except Error:
            return False
        return not (self.ide and self._window) or await self.ide.is_responsive()

    async def show(self, paths: Sequence[str]) -> None:
        """Open the workspace, with a tab for each path, once the task's files are in it."""
        assert self.ide is not None
        await (self._window.hand_over() if self._window else self.ide.open_folder(self.blueprint.settings))
        await self.ide.open_files(paths, reference=True)

    @asynccontextmanager
    async def within_limits(self) -> AsyncIterator[None]:
        """Around what comes before the first step, for which no agent may be blamed."""
        try:
            yield
        except Error:
            await self._refuse_if_past_limits()
            raise
        await self._refuse_if_past_limits()

    async def _refuse_if_past_limits(self) -> None:
        if reached := await self.site.limit_reached():
            raise TaskError(f"{reached} That was before the first step, so raise it in `limits`.")

    async def close(self) -> None:
        await self._cleanup.aclose()
