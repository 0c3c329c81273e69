"""`pixelide view`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from pixelide.cli import common
from pixelide.cli.printing import tell


class Viewing(BaseModel):
    url: str


def view(
    path: Annotated[Path, typer.Argument(help="A run, a folder of demonstrations or runs, or one trace.")],
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1. 0 takes a free one.")
    ] = 0,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The address of a proxy that forwards to the port.")
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Allow no reviewing or deleting.")] = False,
    as_json: common.Json = False,
) -> None:
    """Print a link to a page for stepping through episodes, and serve it until Ctrl-C."""
    import asyncio

    from pixelide.cli.interrupts import run_until_stopped
    from pixelide.viewer.server import serve_viewer

    async def serve() -> None:
        async with serve_viewer(path, port, public_url, read_only=read_only) as url:
            common.report(Viewing(url=url), [url], as_json=as_json)
            sys.stdout.flush()
            allowed = "see" if read_only else "see and review"
            tell(f"Whoever has this link can {allowed} the episodes in {path}. Ctrl-C stops it.")
            await asyncio.Event().wait()

    run_until_stopped(serve(), "Stopped. The link no longer works.")


COMMANDS: tuple[Callable[..., None], ...] = (view,)
