"""A tree of files as plain data, so that none of its paths or links is ever followed on the host."""

import stat
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Literal
from weakref import WeakValueDictionary


@dataclass(frozen=True)
class Entry:
    """`content` is a file's bytes, or where a link points."""

    content: bytes = b""
    kind: Literal["file", "folder", "link"] = "file"
    mode: int = 0o644

    @cached_property
    def digest(self) -> str:
        return sha256(self.content).hexdigest()


Files = Mapping[str, Entry]

_LARGE_BYTES = 2**22
_large_in_use: WeakValueDictionary[tuple[int, ...], Entry] = WeakValueDictionary()
_large_last: deque[Entry] = deque(maxlen=1)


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
            files[name] = _read_file(path)
    return files


def _read_file(path: Path) -> Entry:
    """Hundreds of tasks may link to one large file. It is read once while in use, or if it was the last."""
    facts = path.stat()
    identity = (facts.st_dev, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
    entry = _large_in_use.get(identity) or Entry(
        path.read_bytes(), mode=0o755 if facts.st_mode & stat.S_IXUSR else 0o644
    )
    if facts.st_nlink > 1 and facts.st_size >= _LARGE_BYTES:
        _large_in_use[identity] = entry
        _large_last.append(entry)
    return entry


def text_of(files: Files, name: str) -> str:
    """A file's text, or none for a link, a folder or a file that is missing."""
    entry = files.get(name)
    return entry.content.decode("utf-8-sig", "replace") if entry and entry.kind == "file" else ""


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
