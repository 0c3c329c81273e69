"""A tree of files as plain data, so that none of its paths or links is ever followed on the host."""

import os
import stat
import time
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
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

_FOLDER = Entry(kind="folder", mode=0o755)
_LARGE_BYTES = 2**22
# A file that changed this recently can change again and keep its times.
_SETTLED_NS = 3 * 10**9
_in_use: WeakValueDictionary[tuple[str | int, ...], Entry] = WeakValueDictionary()
_large_last: deque[Entry] = deque(maxlen=1)


@dataclass(frozen=True)
class Snapshot:
    """What an agent left behind: the work root and, unless it is too large to hold, the home folder."""

    work: Files
    home: Files | None


def read_folder(root: Path) -> Files:
    """A folder on the host, without following its links. One that does not exist is empty."""
    return dict(_walk(str(root), "")) if root.is_dir() else {}


def _walk(folder: str, prefix: str) -> Iterator[tuple[str, Entry]]:
    with os.scandir(folder) as listing:
        found = sorted((each for each in listing if each.name != "__pycache__"), key=lambda each: each.name)
    for each in found:
        name = prefix + each.name
        if each.is_symlink():
            yield name, Entry(bytes(Path(each).readlink()), "link")
        elif each.is_dir():
            yield name, _FOLDER
            yield from _walk(each.path, f"{name}/")
        elif each.is_file():
            yield name, _read_file(each.path, each.stat())


def _read_file(path: str, facts: os.stat_result) -> Entry:
    """A file is read once while in use. So is the last large one, which hundreds of tasks may link to."""
    # By name too, since a listing on Windows gives every file the inode 0.
    name = "" if _is_shared(facts) else path
    identity = (name, facts.st_dev, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
    if not (entry := _in_use.get(identity)):
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (making a Path costs more than the read)
            entry = Entry(file.readall(), "file", 0o755 if facts.st_mode & stat.S_IXUSR else 0o644)
        if _is_shared(facts) or time.time_ns() - max(facts.st_ctime_ns, facts.st_mtime_ns) > _SETTLED_NS:
            _in_use[identity] = entry
    if _is_shared(facts):
        _large_last.append(entry)
    return entry


def _is_shared(facts: os.stat_result) -> bool:
    return facts.st_nlink > 1 and facts.st_size >= _LARGE_BYTES


def text_of(files: Files, name: str) -> str:
    """A file's text, or none for a link, a folder or a file that is missing."""
    entry = files.get(name)
    return entry.content.decode("utf-8-sig", "replace") if entry and entry.kind == "file" else ""


def overlay(base: Files, top: Files) -> Files:
    """`top` laid over `base`. Whatever in `base` is in the way goes, such as a link in place of a folder."""
    folders = _folders_of(top)
    leaves = {name for name, entry in top.items() if entry.kind != "folder"}
    buried = tuple(f"{name}/" for name in leaves.intersection(_folders_of(base)))
    kept = {
        name: entry for name, entry in base.items() if name not in folders and not name.startswith(buried)
    }
    return {**kept, **top}


def _folders_of(files: Files) -> set[str]:
    """Those that hold anything."""
    folders: set[str] = set()
    for name in files:
        folder = name
        while (folder := folder.rpartition("/")[0]) and folder not in folders:
            folders.add(folder)
    return folders
