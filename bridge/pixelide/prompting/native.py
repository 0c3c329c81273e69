"""What the vendors' own computer-use formats have in common."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from pixelide.models.actions import Action, GuiAction
from pixelide.models.agents import Brief
from pixelide.models.errors import ActionError, UsageError, explain
from pixelide.models.options import Options
from pixelide.prompting.history import Call, Message
from pixelide.prompting.space import Space
from pixelide.prompting.system import pointing, setting

Extra = TypeVar("Extra", bound=BaseModel)

NO_ACTION = "Your reply held no action and no answer. Go on with the task, or call finish."


def checked_extra(brief: Brief, kind: type[Extra], ours: Collection[str]) -> Extra:
    """Refuse the settings that could have no effect. `ours` are the arguments that `request` may not set."""
    settings = brief.settings
    cause = f"The {settings.agent} agent uses its vendor's own tools, which"
    if brief.options.marks:
        raise UsageError(f"{cause} take no marks. Turn marks off, or use the litellm agent.")
    if settings.dialect != "tools":
        raise UsageError(f"{cause} have no dialect. Leave `dialect` out, or use the litellm agent.")
    if settings.coordinates not in (None, "pixels"):
        raise UsageError(f"{cause} point in pixels. Leave `coordinates` out, or use the litellm agent.")
    if taken := sorted(settings.request.keys() & ours):
        raise UsageError(f"The {settings.agent} agent decides {', '.join(taken)}. Take it out of `request`.")
    try:
        return kind.model_validate(settings.extra)
    except ValidationError as error:
        said = explain(error, kind.model_fields)
        raise UsageError(f"Invalid `extra` for the {settings.agent} agent. {said}") from None


def joined(brief: Brief, name: str, ours: Iterable[str]) -> Message:
    """An argument that lists names: ours, then those in `request`. Empty if there are none."""
    given = brief.settings.request.get(name, [])
    if not isinstance(given, list):
        raise UsageError(f"`{name}` in `request` is a list of names. Put it in brackets.")
    names = list(dict.fromkeys([*ours, *map(str, given)]))
    return {name: names} if names else {}


def uses_computer(options: Options) -> bool:
    return any(issubclass(Action.registry[name], GuiAction) for name in options.actions)


def system_prompt(brief: Brief, space: Space, switched_off: Collection[str], *notes: str) -> str:
    """`switched_off` names what the model is offered though it may not use it."""
    options = brief.options
    lines = [setting(options, brief.surroundings), pointing(options, space, by_mark=False)]
    if options.has_desk:
        lines += ["You are shown the screen after each turn that acts on it, so never ask for it.", *notes]
    if switched_off:
        lines.append(f"These computer actions are switched off: {', '.join(switched_off)}.")
    lines.append("When the task is done, call finish. A reply with no tool call ends the task too.")
    return "\n".join(filter(None, lines))


def parsed_call(parse: Callable[[], list[dict[str, Any]]], source: Message) -> Call:
    try:
        return Call(parse(), source=source)
    except ActionError as error:
        return Call(mistake=str(error), source=source)


def without_nulls(item: Message, *others: str) -> Message:
    """A response may hold nulls and fields that a request may not."""
    return {name: value for name, value in item.items() if value is not None and name not in others}
