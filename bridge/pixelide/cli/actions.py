"""`actions`."""

from pydantic import RootModel

from pixelide.cli import common
from pixelide.models.briefing import ToolSchema, describe, tool_schemas
from pixelide.models.options import Options


def actions(
    mode: common.Mode = "pure",
    tools: common.Tools = None,
    features: common.Features = None,
    as_json: common.Json = False,
) -> None:
    """Print what an agent is told about its actions. With --json, as tool schemas."""
    names = Options.checked({"mode": mode, "tools": tools or (), "features": features or ()}).actions
    common.report(RootModel[list[ToolSchema]](tool_schemas(names)), [describe(names)], as_json=as_json)
