"""A real VS Code, sandboxed and instrumented, as an environment for computer-use agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from pixelide.env.core import AsyncEnv as AsyncEnv
    from pixelide.env.core import Core as Core
    from pixelide.env.gym import Env as Env
    from pixelide.models import actions as actions
    from pixelide.models.errors import ActionError as ActionError
    from pixelide.models.errors import Error as Error
    from pixelide.models.errors import GraderError as GraderError
    from pixelide.models.errors import SetupError as SetupError
    from pixelide.models.errors import TaskError as TaskError
    from pixelide.models.errors import UsageError as UsageError
    from pixelide.models.results import Grade as Grade
    from pixelide.models.results import Outcome as Outcome
    from pixelide.tools.custom import Tool as Tool
    from pixelide.tools.custom import Workspace as Workspace
    from pixelide.traces.reader import Trace as Trace

# Loaded on first use, so that `pixelide step` starts quickly.
_HOMES = {
    "env.core": ["AsyncEnv", "Core"],
    "env.gym": ["Env"],
    "models.errors": ["ActionError", "Error", "GraderError", "SetupError", "TaskError", "UsageError"],
    "models.results": ["Grade", "Outcome"],
    "tools.custom": ["Tool", "Workspace"],
    "traces.reader": ["Trace"],
}
__all__ = ["actions", *(name for names in _HOMES.values() for name in names)]


def __getattr__(name: str) -> Any:
    if name == "actions":
        return import_module("pixelide.models.actions")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"pixelide.{module}"), name)
    raise AttributeError(f"module 'pixelide' has no attribute {name!r}")


# Frames and files repeat, but a trace's path and the order of the IDE's events need not.
gymnasium.register("pixelide/Task-v0", entry_point="pixelide.env.gym:Env", nondeterministic=True)
