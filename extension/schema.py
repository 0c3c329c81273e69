"""Print the protocol as JSON Schema, from which `npm run check` makes src/protocol.ts."""

import json
from typing import Any

from pydantic import create_model

from pixelide.models import messages


def _methods(name: str, calls: tuple[type[messages.Call[Any]], ...]) -> Any:
    methods: dict[str, Any] = {
        call.model_fields["method"].default: create_model(
            f"{call.__name__}Method", call=call, result=call.result_type()
        )
        for call in calls
    }
    return create_model(name, **methods)


protocol = create_model(
    "Protocol",
    host=_methods("HostMethods", messages.HOST_CALLS),
    probe=_methods("ProbeMethods", messages.PROBE_CALLS),
    request=messages.Request,
    incoming=messages.Incoming,
)
# The generator reads tuples in their draft 7 spelling.
print(json.dumps(protocol.model_json_schema(mode="validation")).replace('"prefixItems"', '"items"'))
