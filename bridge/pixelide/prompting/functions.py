"""Actions as a model's functions."""

import json
from typing import Any

from pixelide.models.errors import quoted
from pixelide.prompting.history import Call, Message


def function_call(name: str, arguments: str | dict[str, Any], source: Message) -> Call:
    """A call of the function that has an action's name. `step` checks the name and the fields."""
    try:
        fields = json.loads(arguments.strip() or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError) as error:
        return Call(mistake=f"The arguments of {quoted(name)} are not valid JSON: {error}.", source=source)
    if not isinstance(fields, dict):
        return Call(mistake=f"The arguments of {quoted(name)} must be a JSON object.", source=source)
    if fields.get("type", name) != name:
        return Call(mistake=f"{quoted(name)} takes no argument 'type'.", source=source)
    return Call([{"type": name, **fields}], source=source)
