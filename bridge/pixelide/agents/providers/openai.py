"""OpenAI's Responses API, through its SDK."""

from openai import AsyncOpenAI

from pixelide.agents.providers.vendor import client_arguments
from pixelide.models.agents import AgentSettings
from pixelide.prompting.history import Message


class OpenAI:
    def __init__(self, settings: AgentSettings) -> None:
        self._client = AsyncOpenAI(**client_arguments(settings, "OPENAI"))

    async def send(self, request: Message) -> Message:
        response = await self._client.responses.with_raw_response.create(**request)
        reply: Message = response.http_response.json()
        return reply

    async def close(self) -> None:
        await self._client.close()
