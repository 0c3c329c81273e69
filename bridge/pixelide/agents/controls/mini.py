"""mini-swe-agent, whose loop runs in a thread."""

import asyncio
import threading
from contextlib import suppress
from queue import SimpleQueue

from pixelide.agents.controls import mini_loop
from pixelide.agents.controls.control import Control
from pixelide.calling.credentials import without_secrets
from pixelide.models.agents import Brief
from pixelide.models.errors import ChannelError
from pixelide.prompting.history import Message


class _Closed(BaseException):
    """Unwinds the loop, which catches every `Exception`."""


class MiniSweAgent(Control):
    needs = ("bash", "finish")

    def __init__(self, brief: Brief) -> None:
        super().__init__(brief)
        given = self.settings.system_prompt
        self.system_prompt = mini_loop.stock("agent")["system_template"].strip() if given is None else given
        self._from_loop: asyncio.Queue[Message | Exception] = asyncio.Queue()
        self._to_loop: SimpleQueue[Message | None] = SimpleQueue()

    async def start(self, instruction: str, images: list[str]) -> None:
        events = asyncio.get_running_loop()

        def post(message: Message | Exception) -> None:
            with suppress(RuntimeError):  # The event loop has closed.
                events.call_soon_threadsafe(self._from_loop.put_nowait, message)

        def exchange(message: Message) -> Message:
            post(message)
            if (answer := self._to_loop.get()) is None:
                raise _Closed
            return answer

        def run() -> None:
            try:
                post(mini_loop.run(exchange, self.settings, self.system_prompt, instruction, images))
            except _Closed:
                pass
            except Exception as error:
                post(error)

        threading.Thread(target=run, name="mini-swe-agent", daemon=True).start()

    async def receive(self) -> Message:
        if isinstance(message := await self._from_loop.get(), Exception):
            cause = without_secrets(repr(message), self.settings)[:1000]
            raise ChannelError(f"mini-swe-agent broke down: {cause}. Check its version against pixelide's.")
        return message

    def send(self, answer: Message) -> None:
        self._to_loop.put(answer)

    async def stop(self) -> None:
        self._to_loop.put(None)
