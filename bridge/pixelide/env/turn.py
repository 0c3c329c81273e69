"""Doing one step's actions, in order, up to the first that fails."""

from collections.abc import Iterator

from pixelide import dialects
from pixelide.models.actions import Action, FileAction
from pixelide.models.errors import ActionError
from pixelide.tools import StepContext, perform


def _actions(turn: object, step: StepContext) -> Iterator[Action]:
    options = step.options
    items = turn if isinstance(turn, list | tuple) else [turn]
    if not 1 <= len(items) <= options.max_actions:
        raise ActionError(f"A step takes 1 to {options.max_actions} actions, not {len(items)}.")
    allowed = options.actions
    for item in items:
        if len(items) > 1:
            step.begin_item()
        for action in dialects.parse(item):
            if action.type not in allowed:
                available = ", ".join(sorted(allowed))
                raise ActionError(f"The {action.type} action is switched off. Available: {available}.")
            yield action


async def play_turn(turn: object, step: StepContext, begun: list[Action]) -> None:
    """Each action is added to `begun` as it starts, so the list is right whatever is raised."""
    if step.desk:
        step.ide.pointer.begin_step()
    for action in _actions(turn, step):
        if step.desk and begun and not (isinstance(begun[-1], FileAction) and isinstance(action, FileAction)):
            await step.desk.settle()
        begun.append(action)
        step.targets.append(None)
        try:
            await perform(action, step)
        finally:
            await step.show_changes()
        if step.finished:
            return
