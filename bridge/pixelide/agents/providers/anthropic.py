"""Anthropic's Messages API, through its SDK."""

from anthropic import AsyncAnthropic

from pixelide.agents.providers.vendor import client_arguments
from pixelide.models.agents import AgentSettings
from pixelide.prompting.history import Message

_MAX_PAUSES = 5


class Anthropic:
    def __init__(self, settings: AgentSettings) -> None:
        self._client = AsyncAnthropic(**client_arguments(settings, "ANTHROPIC"))

    async def send(self, request: Message) -> Message:
        """A paused reply is resumed here and given as one, so that the pause costs the model no step."""
        reply = await self._create(request)
        for _ in range(_MAX_PAUSES):
            if not _is_paused(reply):
                break
            so_far = {"role": "assistant", "content": reply["content"]}
            rest = await self._create(request | {"messages": [*request["messages"], so_far]})
            counts = {
                name: count + (rest["usage"].get(name) or 0)
                for name, count in reply["usage"].items()
                if isinstance(count, int)
            }
            reply = rest | {"content": reply["content"] + rest["content"], "usage": rest["usage"] | counts}
        return reply

    async def _create(self, request: Message) -> Message:
        response = await self._client.beta.messages.with_raw_response.create(**request)
        reply: Message = response.http_response.json()
        return reply

    async def close(self) -> None:
        await self._client.close()


def _is_paused(reply: Message) -> bool:
    """One with calls goes on when they are answered."""
    kinds = [block["type"] for block in reply["content"]] if reply.get("stop_reason") == "pause_turn" else []
    return bool(kinds) and "tool_use" not in kinds
