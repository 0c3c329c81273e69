"""Agents by name."""

from collections.abc import Callable
from pkgutil import resolve_name

from pixelide.agents import reference
from pixelide.agents.base import Player, Scripted
from pixelide.agents.custom import CustomAgent
from pixelide.agents.model import ModelAgent
from pixelide.models.agents import AgentSettings, Brief
from pixelide.models.errors import UsageError, needs_extra, unknown
from pixelide.models.options import Options
from pixelide.prompting.responses import FIRST_WITH_COMPUTER, gpt_version
from pixelide.tasks.task import Task
from pixelide.traces.format import Json

_SCRIPTED: dict[str, Callable[[Task, Options], Player]] = {
    "null": lambda task, options: Scripted(),
    "reference": lambda task, options: Scripted(reference.plan(task, options)),
}
# These need the extra of the same name, so each is imported when it is asked for.
_PROVIDERS = {
    "anthropic": "agents.providers.anthropic:Anthropic",
    "openai": "agents.providers.openai:OpenAI",
    "litellm": "agents.providers.litellm:AgentLiteLLM",
}
_CONTROLS = {
    "mini-swe-agent": "agents.controls.mini:MiniSweAgent",
    "openhands": "agents.controls.openhands:OpenHands",
}
NAMES = (*_SCRIPTED, *_PROVIDERS, *_CONTROLS)


def agent_for(model: str) -> str:
    """The agent that suits a model's name: the vendor's own computer use where there is one."""
    if model.startswith("claude-"):
        return "anthropic"
    has_computer = (gpt_version(model) or (0, 0)) >= FIRST_WITH_COMPUTER
    return "openai" if has_computer or model.startswith("computer-use-") else "litellm"


def uses_model(settings: AgentSettings) -> bool:
    return settings.agent not in _SCRIPTED


def labels_of(settings: AgentSettings) -> Json:
    """Who plays, for the trace."""
    return {"agent": settings.agent, **({"settings": settings.model_dump()} if uses_model(settings) else {})}


def make_player(settings: AgentSettings, task: Task, options: Options) -> Player:
    """Only `reference` is given the task."""
    name = settings.agent
    if "finish" not in options.actions and options.max_steps is None:
        raise UsageError("With no finish action and no step limit, an episode would never end. Allow one.")
    if name in _SCRIPTED:
        return _SCRIPTED[name](task, options)
    untraced = options.model_copy(update={"trace": None})
    brief = Brief(settings=settings, options=untraced, surroundings=task.surroundings)
    if ":" in name:
        return CustomAgent(brief)
    if name not in NAMES:
        raise UsageError(f"{unknown('agent', name, NAMES)} Or give package.module:Name.")
    with needs_extra(name, f"The {name} agent"):
        kind = resolve_name(f"pixelide.{(_PROVIDERS | _CONTROLS)[name]}")
    player: Player = ModelAgent(brief, kind) if name in _PROVIDERS else kind(brief)
    return player
