"""The process that holds a shell episode. It prints one line once it listens, or why it cannot."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, TypeAdapter
from websockets.asyncio.server import ServerConnection, unix_serve
from websockets.exceptions import ConnectionClosed

from pixelide.channel.peer import SOCKET_OPTIONS
from pixelide.env.core import AsyncEnv
from pixelide.models.errors import Error, UsageError
from pixelide.models.messages import Hello, Request, Response
from pixelide.models.results import Outcome, Pixels, to_png
from pixelide.serve.session import Ended, SessionCall, Shown, Start, Step, socket_path

_calls: TypeAdapter[SessionCall] = TypeAdapter(SessionCall)
_START_PATIENCE = 30


class _Daemon:
    def __init__(self, folder: Path, lock: FileLock) -> None:
        self._folder = folder
        self._lock = lock
        self._env: AsyncEnv | None = None
        self._trace = Path()
        self._shown = 0
        self.over = asyncio.Event()

    async def attend(self, connection: ServerConnection) -> None:
        """Answer one call. It runs to its end even if the caller has gone."""
        with suppress(ConnectionClosed):
            await connection.send(Hello().model_dump_json())
            request = Request.model_validate(json.loads(await connection.recv()))
            call = _calls.validate_python(request.call)
            try:
                response = Response(id=request.id, result=await self._answer(call))
            except Error as error:
                response = Response(id=request.id, error=str(error)[:4096])
            if not isinstance(call, Step) and (response.error or not isinstance(call, Start)):
                await self.end()
            await connection.send(response.model_dump_json())

    async def _answer(self, call: SessionCall) -> BaseModel:
        if isinstance(call, Start):
            self._env = AsyncEnv(call.task, **dict(call.options))
            outcome = await self._env.reset(seed=call.seed, labels={"agent": "shell"})
            self._trace = Path(str(outcome.info.trace))
            return await self._show(outcome)
        if self._env is None or not self._env.running:
            raise UsageError("The episode was lost to a fault. Run `pixelide stop`, then `pixelide start`.")
        if not isinstance(call, Step):
            return Ended(score=(await self._env.stop()).score, trace=self._trace)
        if self._env.episode.ending:
            raise UsageError("The episode has ended. Run `pixelide stop`.")
        return await self._show(
            await self._env.step(call.actions[0] if len(call.actions) == 1 else call.actions)
        )

    async def _show(self, outcome: Outcome) -> Shown:
        obs, number = outcome.obs, self._shown
        self._shown += 1

        def saved(pixels: Pixels, suffix: str) -> Path:
            path = self._folder / f"step-{number:03}{suffix}.png"
            path.write_bytes(to_png(pixels))
            return path

        async def optional(pixels: Pixels | None, suffix: str) -> Path | None:
            return None if pixels is None else await asyncio.to_thread(saved, pixels, suffix)

        screenshot, marked = await asyncio.gather(
            optional(obs.screenshot, ""), optional(obs.marked, "-marked")
        )
        images = [saved(image, f"-image-{count}") for count, image in enumerate(obs.images, 1)]
        said = obs.model_dump(include={"instruction", "text", "error", "marks"})
        return Shown(**said, images=images, screenshot=screenshot, marked=marked, done=outcome.done)

    async def end(self) -> None:
        """Free the name before the answer goes out, so that the next `start` finds it free."""
        if self._env:
            await self._env.close()
        (self._folder / "socket").unlink(missing_ok=True)
        self._lock.release()
        self.over.set()

    def end_unless_started(self) -> None:
        if self._env is None:
            self.over.set()


async def _serve(folder: Path, lock: FileLock) -> None:
    for stale in (folder / "socket", *folder.glob("step-*.png")):
        stale.unlink(missing_ok=True)
    daemon = _Daemon(folder, lock)
    with socket_path(folder) as path:
        async with unix_serve(daemon.attend, path, **SOCKET_OPTIONS) as server:
            print("listening", flush=True)
            asyncio.get_running_loop().call_later(_START_PATIENCE, daemon.end_unless_started)
            await daemon.over.wait()
            server.close(close_connections=False)


def main() -> None:
    folder = Path(sys.argv[1])
    lock = FileLock(folder / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        print("taken", flush=True)
        return
    os.dup2(os.open(folder / "log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), 2)
    asyncio.run(_serve(folder, lock))


if __name__ == "__main__":
    main()
