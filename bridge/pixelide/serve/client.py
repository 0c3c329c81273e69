"""The shell commands' side of a session."""

import asyncio
import subprocess
import sys

from websockets.asyncio.client import unix_connect

from pixelide.channel.peer import SOCKET_OPTIONS, Peer
from pixelide.models.errors import Error, UsageError
from pixelide.models.messages import Call, Result
from pixelide.serve.session import session_folder, socket_path


def launch(name: str) -> None:
    """Start the process that will hold the episode, and leave it running."""
    folder = session_folder(name)
    command = [sys.executable, "-P", "-m", "pixelide.serve.daemon", str(folder)]
    nothing = subprocess.DEVNULL
    daemon = subprocess.Popen(
        command, stdin=nothing, stdout=subprocess.PIPE, stderr=nothing, start_new_session=True
    )
    assert daemon.stdout is not None
    with daemon.stdout:
        said = daemon.stdout.readline().strip()
    if said == b"taken":
        raise UsageError(
            f"The episode {name!r} is still running. Run `pixelide stop`, or pass another --name."
        )
    if said != b"listening":
        raise Error(f"The episode's process did not start. See {folder / 'log'}.")


async def ask(name: str, call: Call[Result]) -> Result:
    try:
        with socket_path(session_folder(name)) as path:
            connection = await unix_connect(path, open_timeout=None, **SOCKET_OPTIONS)
    except (FileNotFoundError, ConnectionRefusedError):
        raise UsageError(f"No episode named {name!r} is running. Run `pixelide start TASK`.") from None
    async with connection:
        peer = Peer(connection, "The episode's process")
        await peer.greeted()
        listening = asyncio.create_task(peer.listen())
        try:
            return await peer.call(call, timeout=None)
        finally:
            listening.cancel()
