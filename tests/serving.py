"""Servers for tests and benchmarks, on the loopback address."""

import subprocess
import sys
from contextlib import AsyncExitStack, contextmanager

from pixelide.env import background
from pixelide.serve.server import Server

TOKEN = "a-token-for-these-tests"


@contextmanager
def serving(max_envs=16, idle_seconds=600, **more):
    """A server in this process, which saves a second each time. Gives its URL."""
    stack, server = AsyncExitStack(), Server(TOKEN, max_envs, idle_seconds, **more)
    port = background.run(stack.enter_async_context(server.listening("127.0.0.1", 0)))
    try:
        yield f"ws://127.0.0.1:{port}/?token={TOKEN}"
    finally:
        background.run(stack.aclose())


@contextmanager
def serve_command(*flags):
    """`pixelide serve`, as its URL and its process."""
    command = [sys.executable, "-m", "pixelide", "serve", "--port=0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip(), server
        finally:
            server.terminate()
