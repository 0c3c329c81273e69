"""An episode as an MCP server. The client sees observations alone."""

import asyncio
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from pixelide.dialects import mistake
from pixelide.env.core import AsyncEnv
from pixelide.models.results import Grade, Observation, Outcome
from pixelide.prompting import parts
from pixelide.prompting.space import Space
from pixelide.prompting.system import NO_OUTPUT, pointing, setting

_Block = types.TextContent | types.ImageContent
_Context = ServerRequestContext[Any]

_ENDED = "The episode has ended. Make no more calls."
_LOST = "The episode was lost to a fault that is not yours. Make no more calls."


def _text(text: str) -> list[_Block]:
    return [types.TextContent(type="text", text=text)] if text else []


def _picture(picture: parts.Picture | None) -> list[_Block]:
    if picture is None:
        return []
    return [
        types.ImageContent(type="image", data=picture.png, mime_type="image/png"),
        *_text(picture.caption),
    ]


def _shown(obs: Observation) -> list[_Block]:
    (result,) = parts.results(obs, 1)
    pictures = [*result.pictures, parts.screen(obs) if obs.show_screenshot else None]
    texts = [result.text, result.error, parts.running_note(obs.running)]
    return [*(b for each in texts for b in _text(each)), *(b for each in pictures for b in _picture(each))]


def _result(content: list[_Block], *, failed: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[*content], is_error=failed)


class Session:
    """Starts the episode in the background, so that the handshake does not wait for it."""

    def __init__(self, env: AsyncEnv, seed: int) -> None:
        self._env = env
        self._turn = asyncio.Lock()
        self.starting = asyncio.create_task(env.reset(seed=seed, labels={"agent": "mcp"}))
        self._stepping: asyncio.Task[Outcome] | None = None
        self._fault: Exception | None = None
        self._introduced = False
        self._ended = False
        options = env.options
        self._task = env.task.at(seed).instruction(options.hint)
        rules = setting(options.model_copy(update={"max_actions": 1}), env.surroundings)
        places = pointing(options, Space.of(options.picture_size, None), by_mark=options.marks)
        self._briefing = "\n".join(filter(None, [rules, "Each tool call is one turn.", places]))
        self._briefing += f"\n\nThe task:\n{self._task}"

    async def serve(self) -> None:
        """Until the client closes standard input."""
        server: Server[Any] = Server(
            "pixelide",
            version=version("pixelide"),
            instructions=self._briefing,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def _list_tools(self, _: _Context, __: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=t.name, description=t.description, input_schema=t.parameters)
            for t in self._env.tool_schemas()
        ]
        # Clients may drop the server's instructions, but each shows its model the tools.
        if bearer := next((tool for tool in tools if tool.name == "finish"), tools[0] if tools else None):
            bearer.description = f"{bearer.description}\n\nThe task of this episode:\n{self._task}"
        return types.ListToolsResult(tools=tools)

    async def _call_tool(self, _: _Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        fields = call.arguments or {}
        action = {**fields, "type": call.name}
        if fields.get("type", call.name) != call.name:
            action = mistake("The tool's name is the action's type. Leave `type` out.")
        async with self._turn:
            await self._catch_up()
            if self._fault or self._ended:
                return _result(_text(_LOST if self._fault else _ENDED), failed=True)
            self._stepping = asyncio.create_task(self._env.step(action))
            if (outcome := await self._catch_up()) is None:
                return _result(_text(_LOST), failed=True)
            content = await asyncio.to_thread(_shown, outcome.obs) or _text(NO_OUTPUT)
            if outcome.done:
                content += _text(_ENDED)
            elif not self._introduced:
                content = [*await asyncio.to_thread(self._introduction), *content]
            self._introduced = True
            return _result(content, failed=bool(outcome.obs.error))

    def _introduction(self) -> list[_Block]:
        (first,) = parts.results(self.starting.result().obs, 1)
        pictures = [block for each in first.pictures for block in _picture(each)]
        return [*_text(self._briefing), *pictures, *_text("The result of your call:")]

    async def _catch_up(self) -> Outcome | None:
        """Wait for what is under way. A cancelled call must not cancel that, or the episode is lost."""
        try:
            outcome = await asyncio.shield(self._stepping or self.starting)
        except Exception as error:
            self._fault = error
            return None
        self._ended = self._ended or outcome.done
        return outcome

    async def conclude(self) -> tuple[Grade, str | None]:
        """The grade of the work as it stands, and the trace's folder."""
        self._ended = True
        await self._catch_up()
        if self._fault:
            raise self._fault
        return await self._env.stop(), self.starting.result().info.trace
