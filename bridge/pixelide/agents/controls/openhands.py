"""OpenHands, whose loop runs in a child process because it needs other versions of Python and LiteLLM."""

import json
import tempfile
from pathlib import Path

from pixelide.agents.controls.control import Control
from pixelide.calling.litellm import route
from pixelide.models.agents import Brief
from pixelide.models.errors import ChannelError
from pixelide.prompting.history import Message
from pixelide.runtime import conda
from pixelide.sandbox.base import WORK_ROOT
from pixelide.sandbox.process import HostProcess

_LOOP = Path(__file__).with_name("openhands_loop.py")


class OpenHands(Control):
    needs = ("bash", "read", "write", "replace", "insert", "wait", "finish")

    def __init__(self, brief: Brief) -> None:
        super().__init__(brief)
        self.system_prompt = self.settings.system_prompt
        self._python = conda.installed("openhands") / "bin/python"
        self._process: HostProcess | None = None
        self._home: tempfile.TemporaryDirectory[str] | None = None

    async def start(self, instruction: str, images: list[str]) -> None:
        self._home = tempfile.TemporaryDirectory(prefix="pixelide-openhands-", ignore_cleanup_errors=True)
        # It inherits no variable, and so no key. It ends when its standard input does.
        self._process = await HostProcess.start([str(self._python), "-I", str(_LOOP), self._home.name])
        settings = self.settings.model_dump(include={"max_tokens", "system_prompt"})
        settings["model"] = route(self.settings)["model"]
        self.send({**settings, "instruction": instruction, "images": images, "work_root": WORK_ROOT})

    async def receive(self) -> Message:
        assert self._process
        if not (line := await self._process.stdout.readline()).endswith(b"\n"):
            status = await self._process.wait()
            said = self._process.stderr[-1000:]
            raise ChannelError(f"OpenHands broke down with status {status}: {said or 'no output'}")
        message: Message = json.loads(line)
        return message

    def send(self, answer: Message) -> None:
        assert self._process
        self._process.stdin.write(json.dumps(answer).encode() + b"\n")

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            await process.kill()
        if self._home:
            self._home.cleanup()
