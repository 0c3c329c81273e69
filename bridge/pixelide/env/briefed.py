"""What an agent is told of an environment, wherever that runs."""

from typing import Any, Protocol

from pixelide.models.agents import AgentSettings, Brief
from pixelide.models.briefing import ToolSchema, describe, tool_schemas
from pixelide.models.options import Options
from pixelide.models.surroundings import Surroundings


class Briefed(Protocol):
    options: Options
    surroundings: Surroundings

    def brief(self, **settings: Any) -> Brief:
        """What an agent with these settings is told of this environment."""
        return Brief(
            settings=AgentSettings.checked(settings), options=self.options, surroundings=self.surroundings
        )

    def tool_schemas(self) -> list[ToolSchema]:
        """The actions that are switched on, as tools for a model."""
        return tool_schemas(self.options.actions)

    def describe_actions(self) -> str:
        """The actions that are switched on, as text for a prompt."""
        return describe(self.options.actions)
