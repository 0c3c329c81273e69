"""Moving files in and out of a sandbox, as tar streams that its own `tar` reads and writes."""

import asyncio
import os
import tarfile
import time
from collections.abc import Sequence
from io import BytesIO
from pathlib import PurePosixPath

from pixelide.models.errors import Error, SandboxError
from pixelide.models.files import Entry, Files, Snapshot
from pixelide.sandbox.base import HOME, KILLED, Damaged, Sandbox
from pixelide.sandbox.commands import run

MAX_BYTES = 2**30
MAX_FILES = 500_000
_TIMEOUT = 300
# tar reads paths of any length, but cannot write one past PATH_MAX back.
_MAX_PATH = 4000
_TAR_TYPES = {"file": tarfile.REGTYPE, "folder": tarfile.DIRTYPE, "link": tarfile.SYMTYPE}


class TooLarge(Error):
    """A folder is past what a snapshot holds."""

    def __init__(self, root: str) -> None:
        super().__init__(f"{root} holds more than {MAX_BYTES // 2**30} GiB or {MAX_FILES:,} files.")


async def put_files(sandbox: Sandbox, root: str, files: Files) -> None:
    archive = await asyncio.to_thread(_pack, files)
    # The two options are tar's defaults for every user but root, which an image may run as.
    script = 'mkdir -p "$0" && exec tar -x -m --no-same-owner --no-same-permissions -C "$0"'
    result = await run(sandbox, ["sh", "-c", script, root], stdin=archive, timeout=_TIMEOUT)
    if result.exit_code != 0:
        raise SandboxError(f"Could not write files to {root}: {result.stderr or 'timed out'}")


async def mirror_files(sandbox: Sandbox, root: str, files: Files) -> None:
    """Leave exactly `files` in `root`. Those that are there already keep their dates, for builds."""
    found = await get_files(sandbox, root)
    folders = {str(folder) for name in files for folder in PurePosixPath(name).parents}
    folders |= {name for name, entry in files.items() if entry.kind == "folder"}
    kept = {
        name
        for name, entry in found.items()
        if (name in folders if entry.kind == "folder" else entry == files.get(name))
    }
    if unwanted := b"".join(os.fsencode(name) + b"\0" for name in found if name not in kept):
        result = await run(
            sandbox, ["xargs", "-0", "rm", "-rf", "--"], cwd=root, stdin=unwanted, timeout=_TIMEOUT
        )
        if result.exit_code != 0:
            raise SandboxError(f"Could not remove files from {root}: {result.stderr or 'timed out'}")
    await put_files(sandbox, root, {name: entry for name, entry in files.items() if name not in kept})


async def get_files(sandbox: Sandbox, root: str, names: Sequence[str] = (".",)) -> Files:
    """Files, folders and links. Sockets, pipes, overlong paths and whatever is unreadable are left out."""
    script = 'cd "$0" || set --; exec tar -c --hard-dereference --ignore-failed-read -T /dev/null -- "$@"'
    result = await run(sandbox, ["sh", "-c", script, root, *names], timeout=_TIMEOUT, max_stdout=MAX_BYTES)
    if len(result.stdout) > MAX_BYTES:
        raise TooLarge(root)
    # Status 1 says only that a file changed while it was read.
    if result.exit_code not in (0, 1) or not result.stdout:
        kind = SandboxError if result.exit_code in KILLED else Damaged
        raise kind(f"Could not read the files in {root}: {result.stderr or 'tar was stopped'}")
    try:
        return await asyncio.to_thread(_unpack, result.stdout, root)
    except tarfile.TarError as error:
        raise Damaged(f"Could not read the files in {root}: tar wrote no archive ({error}).") from None


async def take_snapshot(sandbox: Sandbox, only: Sequence[str] | None = None) -> Snapshot:
    """With `only`, just those paths of the work root."""
    if only is not None:
        return Snapshot(await get_files(sandbox, sandbox.work_root, only), None)
    work = await get_files(sandbox, sandbox.work_root)
    try:
        return Snapshot(work, await get_files(sandbox, HOME))
    except TooLarge:
        return Snapshot(work, None)


def _pack(files: Files) -> bytes:
    stream = BytesIO()
    with tarfile.open(fileobj=stream, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, entry in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.type, member.mode, member.mtime = _TAR_TYPES[entry.kind], entry.mode, int(time.time())
            if entry.kind == "link":
                member.linkname = os.fsdecode(entry.content)
            else:
                member.size = len(entry.content)
            archive.addfile(member, BytesIO(entry.content))
    return stream.getvalue()


def _unpack(data: bytes, root: str) -> Files:
    files = {}
    with tarfile.open(fileobj=BytesIO(data), mode="r:") as archive:
        for count, member in enumerate(archive):
            if count > MAX_FILES:
                raise TooLarge(root)
            name, mode = member.name.removeprefix("./"), member.mode & 0o777
            if len(os.fsencode(name)) > _MAX_PATH:
                continue
            if member.isfile():
                files[name] = Entry(data[member.offset_data : member.offset_data + member.size], mode=mode)
            elif member.issym():
                files[name] = Entry(os.fsencode(member.linkname), "link")
            elif member.isdir() and name != ".":
                files[name] = Entry(kind="folder", mode=mode | 0o700)
    return files
