"""The Gymnasium environment."""

import os
import threading
import weakref
from collections.abc import Coroutine, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, Protocol, Self, TypeVar

import gymnasium
from pydantic import JsonValue

from pixelide.env import background, registration, spaces
from pixelide.env.briefed import Briefed
from pixelide.env.core import AsyncEnv, Core
from pixelide.env.pool import Pool
from pixelide.models.actions import Turn
from pixelide.models.agents import Brief
from pixelide.models.briefing import ToolSchema
from pixelide.models.checkpoints import Checkpoint
from pixelide.models.errors import UsageError, quoted
from pixelide.models.options import Size
from pixelide.models.results import Grade, Observation, Outcome, Pixels
from pixelide.models.state import Command
from pixelide.tasks.catalog import TaskName
from pixelide.tasks.task import UNSEEN_SEEDS

Result = TypeVar("Result")
Values = dict[str, Any]

registration.register()  # Another tool's import hook may have loaded Gymnasium unseen.


class FullCore(Core, Briefed, Protocol):
    """All that `Env` needs of a core, here or on a server."""

    @property
    def latest(self) -> Outcome: ...

    async def fork(self, point: Checkpoint | None = None) -> Self: ...

    async def commands(self) -> list[Command]: ...

    async def run_command(self, command: str, *arguments: JsonValue) -> None: ...

    async def dom(self) -> str: ...


def _close(core: Core, owner: int, *, asked: bool = False) -> None:
    if os.getpid() == owner:
        # The garbage collector may call this in a thread that the loop itself is waiting for.
        background.finish(core.close(), wait=asked or threading.current_thread() is threading.main_thread())


class Env(gymnasium.Env[Values, Turn]):
    """A task in a real VS Code. docs/environment.md describes the arguments, `obs` and `info`."""

    metadata: Values = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        task: TaskName,
        *,
        mode: str = "pure",
        marks: bool = False,
        tools: Sequence[str] = (),
        features: Sequence[str] = (),
        size: Size = (1280, 800),
        screenshot_size: Size | None = None,
        max_steps: int | None = 20,
        hint: str | bool = "",
        max_actions: int = 20,
        settle_timeout: float = 3,
        backend: str | None = None,
        limits: Mapping[str, float] | None = None,
        pool: Pool | None = None,
        settings: Mapping[str, JsonValue] | None = None,
        trace: str | os.PathLike[str] | None = None,
        render_mode: str | None = None,
    ) -> None:
        arguments = {name: value for name, value in locals().items() if name != "self"}
        core = AsyncEnv(**{name: value for name, value in arguments.items() if name != "render_mode"})
        self.spec = replace(gymnasium.spec(registration.ENV_ID), kwargs=arguments | {"pool": None})
        self.render_mode = render_mode
        self._has_generator = bool(core.task.spec.generator)
        self._adopt(core)

    def _adopt(self, core: FullCore) -> None:
        self.core = core
        self.action_space = spaces.UnicodeText()
        self.observation_space = spaces.observation_space(self.core.options)
        self._owner: int | None = None
        self._screenshot: Pixels | None = None
        self._observation: Observation | None = None

    @property
    def observation(self) -> Observation:
        """The latest `obs` as the object that agents and conversations take."""
        if self._observation is None:
            raise UsageError("No episode is running. Call reset() first.")
        return self._observation

    @property
    def latest(self) -> tuple[Values, Values]:
        """The last `obs` and `info`. A fork has no other way to give its first."""
        return self._unpack(self.core.latest)

    def _own(self) -> None:
        if self._owner is None:
            self._owner = os.getpid()
            self._finalizer = weakref.finalize(self, _close, self.core, self._owner)

    def _run(self, work: Coroutine[Any, Any, Result]) -> Result:
        self._own()  # On first use, so that an Env which is only asked for its spaces costs nothing.
        if os.getpid() != self._owner:
            work.close()
            raise UsageError("This Env was started before its process forked. Make it in the child.")
        return background.run(work)

    def _unpack(self, outcome: Outcome) -> tuple[Values, Values]:
        self._observation = outcome.obs
        obs = {name: value for name, value in outcome.obs if value is not None and name != "outputs"}
        if outcome.obs.marks is not None:
            obs["marks"] = tuple(outcome.obs.model_dump(mode="json", include={"marks"})["marks"])
        if self.render_mode and outcome.obs.screenshot is not None:
            self._screenshot = outcome.obs.screenshot.copy()
        info = outcome.info.model_dump(mode="json")
        return obs, {name: value for name, value in info.items() if value is not None}

    def reset(self, *, seed: int | None = None, options: Values | None = None) -> tuple[Values, Values]:
        super().reset(seed=seed)
        if seed is None and self._has_generator:
            seed = int(self.np_random.integers(*UNSEEN_SEEDS))
        return self._unpack(self._run(self.core.reset(seed=seed)))

    def step(
        self, action: Turn, *, annotations: Values | None = None
    ) -> tuple[Values, float, bool, bool, Values]:
        if not isinstance(annotations, Mapping | None):
            raise UsageError(f'`annotations` takes a dict, as in {{"why": ...}}, not {quoted(annotations)}.')
        outcome = self._run(self.core.step(action, annotations=annotations))
        obs, info = self._unpack(outcome)
        return obs, float(outcome.reward), outcome.terminated, outcome.truncated, info

    def grade(self) -> Grade:
        """Score the work as it stands, and leave the episode as it was."""
        return self._run(self.core.grade())

    def checkpoint(self) -> Checkpoint:
        """The episode as it stands, which it leaves as it was. docs/checkpoints.md says what that holds."""
        return self._run(self.core.checkpoint())

    def restore(self, point: Checkpoint) -> tuple[Values, Values]:
        """Go back to a checkpoint of this task, whether or not an episode is running."""
        return self._unpack(self._run(self.core.restore(point)))

    def fork(self, point: Checkpoint | None = None) -> Self:
        """A new Env like this one, at `point` or where this stands. It is the caller's to close."""
        twin = copy(self)
        twin._adopt(self._run(self.core.fork(point)))
        twin._own()
        twin._np_random = deepcopy(self._np_random)
        twin._unpack(twin.core.latest)
        return twin

    def brief(self, **settings: Any) -> Brief:
        """What an agent with these settings is told of this environment."""
        return self.core.brief(**settings)

    def tool_schemas(self) -> list[ToolSchema]:
        """The actions that are switched on, as tools for a model."""
        return self.core.tool_schemas()

    def describe_actions(self) -> str:
        """The actions that are switched on, as text for a prompt."""
        return self.core.describe_actions()

    def commands(self) -> list[Command]:
        """What the command palette offers now."""
        return self._run(self.core.commands())

    def run_command(self, command: str, *arguments: JsonValue) -> None:
        """Run a VS Code command by id. This is the researcher's: it is no step, and no trace records it."""
        self._run(self.core.run_command(command, *arguments))

    def dom(self) -> str:
        """The workbench as HTML."""
        return self._run(self.core.dom())

    def render(self) -> Any:
        """The latest screenshot, with render_mode="rgb_array"."""
        return self._screenshot

    def close(self) -> None:
        if self._owner is not None:
            owner, self._owner = self._owner, None
            if self._finalizer.detach():
                _close(self.core, owner, asked=True)
