"""A step in a few words, for the timeline."""

from typing import Any

from pixelide.traces.counting import kind_of
from pixelide.traces.format import Json, Step
from pixelide.viewer.edits import has_edits

_MAX_CHARACTERS = 120
_MAX_ACTIONS = 4
# The first of these that an action has says most about it.
_TELLING = ("keys", "command", "path", "direction", "text", "answer")


def _about(action: Json, target: Json | None) -> str:
    element = (target or {}).get("element")
    if isinstance(element, dict) and element.get("name"):
        return str(element["name"])
    if telling := next((name for name in _TELLING if name in action), None):
        return str(action[telling])
    if "mark" in action:
        return f"mark {action['mark']}"
    return ", ".join(str(value) for name, value in action.items() if name != "type")


def _brief(action: Json, target: Json | None) -> dict[str, str]:
    name = str(action.get("type"))
    return {"type": name, "kind": kind_of(name), "about": _about(action, target)[:_MAX_CHARACTERS]}


def targets_of(step: Step) -> list[Json | None]:
    """One for each action. Formats 1 and 2 know only what the last button press hit."""
    targets = (step.targets or [])[: len(step.actions)]
    if step.targets is None and step.hit and len(step.actions) == 1:
        targets = [{"element": step.hit}]
    return targets + [None] * (len(step.actions) - len(targets))


def outline_of(step: Step) -> dict[str, Any]:
    actions = list(map(_brief, step.actions[:_MAX_ACTIONS], targets_of(step)))
    return {
        "actions": actions,
        "more": len(step.actions) - len(actions),
        "error": bool(step.after.error),
        "note": bool(step.annotations.get("note")),
        "edit": has_edits(step),
        "restored": bool(step.restored),
    }
