"""A tree of files as plain data, so that none of its paths or links is ever followed on the host."""

import stat
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal


@dataclass(frozen=True)
class Entry:
    """`content` is a file's bytes, or where a link points."""

    content: bytes = b""
    kind: Literal["file", "folder", "link"] = "file"
    mode: int = 0o644


Files = Mapping[str, Entry]


@dataclass(frozen=True)
class Snapshot:
    """What an agent left behind: the work root and, unless it is too large to hold, the home folder."""

    work: Files
    home: Files | None


def read_folder(root: Path) -> Files:
    """A folder on the host, without following its links. One that does not exist is empty."""
    files = {}
    for path in sorted(root.rglob("*")):
        name, mode = path.relative_to(root).as_posix(), path.lstat().st_mode
        if "__pycache__" in name.split("/"):
            continue
        if stat.S_ISLNK(mode):
            files[name] = Entry(bytes(path.readlink()), "link")
        elif stat.S_ISDIR(mode):
            files[name] = Entry(kind="folder", mode=0o755)
        elif stat.S_ISREG(mode):
            files[name] = Entry(path.read_bytes(), mode=0o755 if mode & stat.S_IXUSR else 0o644)
    return files


def overlay(base: Files, top: Files) -> Files:
    """`top` laid over `base`. Whatever in `base` is in the way goes, such as a link in place of a folder."""
    folders = {parent for name in top for parent in _parents(name)}
    leaves = {name for name, entry in top.items() if entry.kind != "folder"}
    kept = {
        name: entry
        for name, entry in base.items()
        if name not in folders and leaves.isdisjoint(_parents(name))
    }
    return {**kept, **top}


def _parents(name: str) -> list[str]:
    return [str(parent) for parent in PurePosixPath(name).parents[:-1]]
