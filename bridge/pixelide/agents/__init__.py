"""Agents by name."""

from collections.abc import Callable

from pixelide.agents import reference
from pixelide.agents.base import Agent, Scripted
from pixelide.models.errors import UsageError, unknown
from pixelide.models.options import Options
from pixelide.tasks.task import Task

_AGENTS: dict[str, Callable[[Task, Options], Agent]] = {
    "null": lambda task, options: Scripted(),
    "reference": lambda task, options: Scripted(reference.plan(task, options)),
}


def make_agent(name: str, task: Task, options: Options) -> Agent:
    if name not in _AGENTS:
        raise UsageError(unknown("agent", name, _AGENTS))
    if "finish" not in options.actions and options.max_steps is None:
        raise UsageError("With no finish action and no step limit, an episode would never end. Allow one.")
    return _AGENTS[name](task, options)
