"""What an episode did to the files of its work root."""

import difflib
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from pixelide.models.files import Entry, Files

_MAX_DIFFED_BYTES = 200_000
_MAX_DIFFS = 200
_CACHES = {".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}


class FileChange(BaseModel, frozen=True):
    """`diff` is null for a binary or large file, and past the first 200. `mode` is the permissions."""

    path: str
    kind: Literal["added", "changed", "deleted"]
    sha256: str | None
    diff: str | None
    mode: int | None = None


Changes = TypeAdapter(list[FileChange])


def _lines(entry: Entry | None) -> list[str] | None:
    content = entry.content if entry else b""
    if len(content) > _MAX_DIFFED_BYTES or b"\0" in content:
        return None
    return [line.decode(errors="replace") for line in content.splitlines(keepends=True)]


def _diff(before: Entry | None, after: Entry | None) -> str | None:
    old, new = _lines(before), _lines(after)
    if old is None or new is None:
        return None
    hunks = list(difflib.unified_diff(old, new))[2:]
    return "".join(line if line.endswith("\n") else f"{line}\n" for line in hunks)


def _kept(files: Files) -> Files:
    """Git's own files and Python's caches hold times, so no two episodes leave them alike."""
    return {
        path: entry
        for path, entry in files.items()
        if entry.kind != "folder" and _CACHES.isdisjoint(path.split("/"))
    }


def file_changes(start: Files, end: Files) -> list[FileChange]:
    start, end = _kept(start), _kept(end)
    changes: list[FileChange] = []
    for path in sorted({*start, *end}):
        before, after = start.get(path), end.get(path)
        if before != after:
            changes.append(
                FileChange(
                    path=path.encode(errors="backslashreplace").decode(),
                    kind="deleted" if not after else "changed" if before else "added",
                    sha256=after.digest if after else None,
                    diff=_diff(before, after) if len(changes) < _MAX_DIFFS else None,
                    mode=after.mode if after and after.kind == "file" else None,
                )
            )
    return changes
