"""Patches in git's format, and the reference solution that one makes."""

import glob
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath

from pixelide.models.errors import TaskError
from pixelide.models.files import Entry, read_folder
from pixelide.tasks.family import Content
from pixelide.tasks.repositories.scripts import apply_command

Tree = Mapping[str, Entry | Path]
"""A repository's files. A `Path` is a plain file, which tasks can share on disk."""

_SECTION = re.compile(r"^(?=diff --git )", re.MULTILINE)
_SAME_NAME = re.compile(r"diff --git a/(.*) b/\1\r?$", re.MULTILINE)
_NAMES = re.compile(r'diff --git ("a/.*"|a/.*) ("b/.*"|b/.*?)\r?$', re.MULTILINE)


def _unquoted(name: str) -> str:
    if name.startswith('"'):
        name = os.fsdecode(name[1:-1].encode().decode("unicode_escape").encode("latin-1"))
    return name[2:]


def touched(patch: str) -> list[str]:
    """The files that it changes, adds, deletes or renames."""
    names = []
    for part in _SECTION.split(patch):
        if same := _SAME_NAME.match(part):
            names.append(same[1])
        elif pair := _NAMES.match(part):
            names += map(_unquoted, pair.groups())
    return list(dict.fromkeys(names))


def only(patch: str, keep: Callable[[str], bool]) -> str:
    """Its parts for the files to keep, less those that say only that a binary file differs."""
    parts = (part for part in _SECTION.split(patch) if not re.search(r"^Binary files ", part, re.MULTILINE))
    return "".join(part for part in parts if (names := touched(part)) and all(map(keep, names)))


def fitting(patch: str, tree: Tree) -> str:
    """Less its changes to files that are not there, as in a release that ships only some tests."""
    parts = _SECTION.split(only(patch, lambda name: True))
    return "".join(
        part for part in parts if part and ("\nnew file mode " in part or touched(part)[0] in tree)
    )


def entry_of(content: Entry | Path) -> Entry:
    if isinstance(content, Entry):
        return content
    return Entry(content.read_bytes(), mode=0o755 if content.stat().st_mode & 0o100 else 0o644)


def patched(tree: Tree, patch: str, *, reverse: bool = False) -> Tree:
    names = touched(patch)
    above = (tree.get(str(parent)) for name in names for parent in PurePosixPath(name).parents)
    if any(isinstance(entry, Entry) and entry.kind == "link" for entry in above):
        raise TaskError("Its patch puts a file below a link.")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "tree")
        root.mkdir()
        for name in filter(tree.__contains__, names):
            entry, path = entry_of(tree[name]), root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if entry.kind == "link":
                path.symlink_to(os.fsdecode(entry.content))
            elif entry.kind == "file":
                path.write_bytes(entry.content)
                path.chmod(entry.mode)
        # No repository around the folder, and no setting of the user's, may change the result.
        own = {"GIT_CEILING_DIRECTORIES": scratch, "GIT_CONFIG_NOSYSTEM": "1", "PATH": os.environ["PATH"]}
        command = ["git", "apply", "--whitespace=nowarn", *(["--reverse"] if reverse else [])]
        done = subprocess.run(command, cwd=root, env=own, input=patch.encode(), capture_output=True)
        if done.returncode:
            raise TaskError(
                f"Its patch does not apply: {done.stderr.decode(errors='replace')[-300:].strip()}"
            )
        changed = {name: entry for name, entry in read_folder(root).items() if entry.kind != "folder"}
    return {**{name: content for name, content in tree.items() if name not in names}, **changed}


def _is_text(entry: Entry) -> bool:
    return entry.kind == "file" and entry.content.decode(errors="ignore").encode() == entry.content


def solution(tree: Tree | None, patch: str) -> dict[str, Content]:
    """The patched files, which any mode can enter, and a command where writing them would not do."""
    command = {"solution.jsonl": json.dumps({"type": "bash", "command": apply_command(patch)}) + "\n"}
    if tree is None:
        return {**command}
    after = patched(tree, patch)
    files = {name: entry_of(after[name]) for name in touched(patch) if name in after}
    modes = {name: entry_of(tree.get(name, Entry())).mode for name in touched(patch)}
    is_plain = modes == {name: entry.mode for name, entry in files.items() if _is_text(entry)}
    return {**{f"solution/{name}": entry for name, entry in files.items()}, **({} if is_plain else command)}


def findable(tree: Tree | None, files: Mapping[str, Content]) -> list[str] | None:
    """The solution's files that are only moved or copied, and so are no secret."""
    solved = {name: e for name, e in files.items() if name.startswith("solution/") and isinstance(e, Entry)}
    sizes = {len(entry.content) for entry in solved.values()}
    alike = (e for e in (tree or {}).values() if isinstance(e, Entry) or e.stat().st_size in sizes)
    given = {entry_of(each).content for each in alike}
    return [glob.escape(name) for name, entry in solved.items() if entry.content in given][:100] or None
