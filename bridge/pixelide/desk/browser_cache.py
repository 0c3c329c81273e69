"""The browser's cache of downloads and compiled code, which `setup` primes and each desk gets a copy of."""

import asyncio
from hashlib import sha256
from pathlib import Path

from pixelide.desk.chromium import V8_FLAGS
from pixelide.models.errors import DeskError
from pixelide.runtime import conda
from pixelide.runtime.places import part
from pixelide.sandbox.backends import backend_name
from pixelide.sandbox.base import Sandbox
from pixelide.sandbox.commands import run

_IN_DESK = "/tmp/cache"
FLAGS = [
    f"--disk-cache-dir={_IN_DESK}",
    # It takes no file that is over an eighth of its size.
    f"--disk-cache-size={2**28}",
]


def folder(backend: str | None) -> Path:
    """It holds one archive, named after the browser's version. Another version ignores the code in it."""
    digest = sha256(f"{conda.folder('ide').name} {V8_FLAGS}".encode()).hexdigest()
    return part(f"browser-{backend_name(backend)}-{digest[:12]}")


def _read(primed: Path | None) -> bytes:
    try:
        return next(primed.glob("*.tar")).read_bytes() if primed else b""
    except (StopIteration, OSError):
        return b""  # The start is only slower.


async def _run(desk: Sandbox, script: str, stdin: bytes = b"") -> bytes:
    result = await run(desk, ["sh", "-c", script, _IN_DESK], stdin=stdin, timeout=60, max_stdout=2**28)
    if result.exit_code != 0:
        raise DeskError(f"Could not move Chromium's cache: {result.stderr[-600:]} Run `pixelide doctor`.")
    return result.stdout


async def _unpack(desk: Sandbox, primed: Path | None, first: str) -> None:
    archive = await asyncio.to_thread(_read, primed)
    unpack = 'tar -x -b 128 -B --no-same-owner --skip-old-files -C "$0"' if archive else "true"
    await _run(desk, f"{first} && {unpack}", archive)


async def put(desk: Sandbox, primed: Path | None) -> None:
    """In place of whatever an earlier browser stored."""
    await _unpack(desk, primed, 'rm -rf "$0" && mkdir "$0"')


async def refill(desk: Sandbox, primed: Path | None) -> None:
    """Undo `trim`, for a page that is about to load again."""
    await _unpack(desk, primed, "true")


async def take(desk: Sandbox) -> bytes:
    """Without the files of our own extension, which change while their addresses stay."""
    return await _run(desk, 'cd "$0" && grep -rlZ extensions%2Fpixelide | xargs -0r rm && tar -c -b 128 .')


async def trim(desk: Sandbox) -> None:
    """Free the memory that holds the workbench's script and its code, once the page has them."""
    await _run(desk, 'find "$0" -ignore_readdir_race -type f -size +2M -delete')
