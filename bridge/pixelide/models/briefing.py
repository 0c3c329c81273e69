"""What an agent is told about its actions, made from their definitions."""

import json
from collections.abc import Collection
from typing import Any

from pydantic import BaseModel

from pixelide.models.actions import Action

_Schema = dict[str, Any]


class ToolSchema(BaseModel, frozen=True):
    """An action as a model's tool. `parameters` is a JSON Schema of its fields but `type`."""

    name: str
    description: str
    parameters: _Schema


def tool_schemas(names: Collection[str]) -> list[ToolSchema]:
    return [_schema(name, kind) for name, kind in Action.registry.items() if name in names]


def _schema(name: str, kind: type[Action]) -> ToolSchema:
    schema = kind.model_json_schema()
    del schema["title"], schema["properties"]["type"]
    for field in schema["properties"].values():
        field.pop("title", None)
    return ToolSchema(
        name=name, description=" ".join(schema.pop("description", "").split()), parameters=schema
    )


def _kind(field: _Schema) -> str:
    if "enum" in field:
        return " or ".join(map(json.dumps, field["enum"]))
    if "anyOf" in field:
        return " or ".join(_kind(choice) for choice in field["anyOf"] if choice != {"type": "null"})
    return str(field.get("type", "any"))


def _field_line(name: str, field: _Schema, *, required: bool) -> str:
    default = field.get("default")
    need = (
        "" if required else ", optional" if default in (None, [], "") else f", default {json.dumps(default)}"
    )
    return f"  - `{name}` ({_kind(field)}{need}): {field.get('description', '')}".removesuffix(": ")


def describe(names: Collection[str]) -> str:
    """Markdown, for a prompt."""
    lines = ['An action is a JSON object with its name as "type", and its fields.', ""]
    for tool in tool_schemas(names):
        lines.append(f"- `{tool.name}`: {tool.description}")
        required = tool.parameters.get("required", ())
        fields = tool.parameters["properties"].items()
        lines += [_field_line(name, field, required=name in required) for name, field in fields]
    return "\n".join(lines)
