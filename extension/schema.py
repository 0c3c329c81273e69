"""Print the protocol as JSON Schema, from which `npm run check` makes src/protocol.ts."""

import json
from typing import Any

from pydantic import Field, create_model

from pixelide.models import actions, messages


def _methods(name: str, calls: tuple[type[messages.Call[Any]], ...]) -> Any:
    methods: dict[str, Any] = {
        call.model_fields["method"].default: create_model(
            f"{call.__name__}Method", call=call, result=call.result_type()
        )
        for call in calls
    }
    return create_model(name, **methods)


tools = {name: kind for name, kind in actions.Action.registry.items() if issubclass(kind, actions.IdeAction)}
# By alias, since an action may be named like an attribute of every model.
tool_fields: dict[str, Any] = {f"{name}_": (kind, Field(alias=name)) for name, kind in tools.items()}
parts: dict[str, Any] = {
    "host": _methods("HostMethods", messages.HOST_CALLS),
    "probe": _methods("ProbeMethods", messages.PROBE_CALLS),
    "tools": create_model("ToolActions", **tool_fields),
    "request": messages.Request,
    "incoming": messages.Incoming,
}
protocol = create_model("Protocol", **parts)
schema = protocol.model_json_schema(mode="validation")
for kind in tools.values():  # They arrive with their defaults filled in.
    schema["$defs"][kind.__name__]["required"] = list(kind.model_fields)
# The generator reads tuples in their draft 7 spelling.
print(json.dumps(schema).replace('"prefixItems"', '"items"'))
