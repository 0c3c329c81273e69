"""`pixelide serve`."""

import asyncio
import os
import secrets
import socket
import sys
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from pixelide.cli import common
from pixelide.cli.common import report
from pixelide.cli.printing import tell
from pixelide.models.errors import UsageError

_SHORTEST_TOKEN = 16


class _Listening(BaseModel):
    url: str
    max_envs: int


def _token(variable: str) -> str:
    token = os.environ.get(variable, "").strip() or secrets.token_urlsafe(24)
    if len(token) < _SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
        raise UsageError(f"{variable} must have {_SHORTEST_TOKEN} or more ASCII characters. Or unset it.")
    return token


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
    max_envs: Annotated[
        int | None, typer.Option(min=1, help="Environments at once. Default: by cores and memory.")
    ] = None,
    idle: Annotated[
        float, typer.Option(min=0.1, help="Close an environment unused for these seconds.")
    ] = 1800,
    warm: Annotated[int, typer.Option(help="IDEs to keep started ahead.")] = 0,
    tasks: Annotated[
        list[Path] | None,
        typer.Option(metavar="FOLDER", help="Offer these task folders beside the families."),
    ] = None,
    as_json: common.Json = False,
) -> None:
    """Offer environments to `pixelide.connect` and `run --server`. PIXELIDE_TOKEN sets the token."""
    from urllib.parse import quote

    from pixelide.cli.interrupts import run_until_stopped
    from pixelide.env.pool import Pool
    from pixelide.experiments.capacity import cores, most_environments
    from pixelide.runtime.system import require_linux
    from pixelide.serve.link import TOKEN_VARIABLE
    from pixelide.serve.parcel import Shelf
    from pixelide.serve.server import Server

    require_linux()
    pool = Pool(warm)
    server = Server(
        _token(TOKEN_VARIABLE), max_envs or most_environments(warm), idle, Shelf(tasks or ()), pool
    )
    server.starting = asyncio.Semaphore(cores())
    name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host

    async def listen() -> None:
        async with pool, server.listening(host, port) as bound:
            if warm:  # Of the commonest kind, until clients ask for another.
                await pool.awarm("humaneval/0")
            url = f"ws://{name}:{bound}/?token={quote(server.token, safe='')}"
            if host not in ("127.0.0.1", "::1", "localhost"):
                tell("Warning: nothing is encrypted. Beyond a network that you trust, use an SSH tunnel.")
            tell(f"Serving up to {server.max_envs} environments. Ctrl-C stops them.")
            report(_Listening(url=url, max_envs=server.max_envs), [url], as_json=as_json)
            sys.stdout.flush()
            await asyncio.Event().wait()

    run_until_stopped(listen(), "Stopped.")


COMMANDS = (serve,)
