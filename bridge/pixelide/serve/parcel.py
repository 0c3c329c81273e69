"""Getting a task to another machine: by its name if that machine has it, and otherwise as files."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Literal, Self

from pydantic import BaseModel, Field

from pixelide.models.errors import TaskError, quoted, unknown
from pixelide.models.files import Entry, read_folder
from pixelide.tasks.catalog import family_names, find_task, find_tasks
from pixelide.tasks.task import Task

_MOST_FILES = 200_000
_MOST_BYTES = 200 * 2**20  # With their names, they must fit one message.
_PINNED = re.compile(r"(.*?)(?:@(\d{1,18}))?", re.DOTALL)
_OFFER_IT = "Import it on the other machine too, or offer it there with `pixelide serve --tasks FOLDER`."


class Wanted(BaseModel, frozen=True):
    """`id` is what the trace will say. It is never taken as a path."""

    id: str = Field(max_length=4096)
    hash: str | None = None

    @property
    def name(self) -> str:
        return self._parts[1]

    @property
    def seed(self) -> int | None:
        return int(self._parts[2]) if self._parts[2] else None

    @property
    def _parts(self) -> re.Match[str]:
        parts = _PINNED.fullmatch(self.id)
        assert parts
        return parts


class Parcel(BaseModel, frozen=True):
    """A task's folder."""

    files: dict[str, tuple[Literal["file", "folder", "link"], int, bytes]] = Field(max_length=_MOST_FILES)

    @classmethod
    def of(cls, task: Task) -> Self:
        files = {}
        try:
            # A task follows the links at its top, and no others.
            parts = [part for part in task.folder.iterdir() if part.name != ".git" and part.exists()]
            sizes = [part.stat().st_size for part in parts]
            sizes += [path.lstat().st_size for part in parts for path in part.rglob("*")]
            if len(sizes) > _MOST_FILES or sum(sizes) > _MOST_BYTES:
                raise TaskError(
                    f"{task.id} is over {_MOST_BYTES // 2**20} MiB or {_MOST_FILES:,} files, "
                    f"too large to send. {_OFFER_IT}"
                )
            for part in parts:
                if part.is_dir():
                    files[part.name] = Entry(kind="folder")
                    files |= {f"{part.name}/{name}": entry for name, entry in read_folder(part).items()}
                elif part.is_file():
                    files[part.name] = Entry(part.read_bytes())
        except OSError as error:
            raise TaskError(f"Cannot read {error.filename}: {error.strerror}.") from None
        return cls(files={name: (entry.kind, entry.mode, entry.content) for name, entry in files.items()})

    def unpack(self, folder: Path, wanted: Wanted, *, trusted: bool) -> Task:
        """Each entry goes into a folder that this made, so nothing is written through a link."""
        folders = {PurePosixPath()}
        try:
            folder.mkdir()
            for name, (kind, mode, content) in sorted(self.files.items()):
                path = PurePosixPath(name)
                if path.parent not in folders or path.name in ("", ".."):
                    raise TaskError(f"{quoted(name)} is not a place in a task's folder.")
                if kind == "folder":
                    (folder / path).mkdir()
                    folders.add(path)
                elif kind == "link":
                    if not (trusted or _stays_inside(path, os.fsdecode(content))):
                        raise TaskError(f"The link {quoted(name)} leads out of {wanted.id}. {_OFFER_IT}")
                    (folder / path).symlink_to(os.fsdecode(content))
                else:
                    with (folder / path).open("xb") as file:
                        file.write(content)
                    (folder / path).chmod(0o755 if mode & 0o100 else 0o644)
        except (OSError, ValueError) as error:
            raise TaskError(f"The files of {wanted.id} cannot be stored: {error}.") from None
        return (Task if trusted else _Guest).load(folder, wanted.id, wanted.seed or 0)


def _stays_inside(link: PurePosixPath, target: str) -> bool:
    """It may climb only at its start, where it passes real folders and no other link."""
    steps = PurePosixPath(target).parts
    climbs = steps.count("..")
    return not target.startswith("/") and climbs < len(link.parts) and ".." not in steps[climbs:]


class _Guest(Task):
    """A client's task. It is checked at each load, since a generator can set any key by the seed."""

    @classmethod
    def load(cls, folder: Path, name: str, seed: int = 0) -> Self:
        task = super().load(folder, name, seed)
        spec = task.spec
        asked = {
            "an image": spec.image,
            "the network": spec.network,
            "a toolchain of its own": spec.toolchain.endswith(".toml"),
            "a model to grade it": spec.grade.get("judge") or spec.grade.get("image_model"),
        }
        if needs := [what for what, value in asked.items() if value]:
            raise TaskError(
                f"{name} needs {needs[0]}, which only the server's own tasks may have. {_OFFER_IT}"
            )
        return task


def in_catalog(name: str) -> bool:
    family, _, member = name.lower().partition("/")
    return family in family_names() and bool(re.fullmatch(r"\w[^/\0]*", member))


class Shelf:
    """The tasks that a machine has: its families, and the folders that its owner offers."""

    def __init__(self, offered: Iterable[Path] = ()) -> None:
        self._offered: dict[str, Path] = {}
        for folder in offered:
            if not folder.is_dir():
                raise TaskError(f"{folder} is no folder. Offer a task's folder, or one that holds them.")
            for task in find_tasks(folder.absolute()):
                if self._offered.setdefault(name := _short(str(task.folder)), task.folder) != task.folder:
                    raise TaskError(f"Two of the tasks would be offered as {name}. Rename a folder.")

    def find(self, wanted: Wanted) -> Task | None:
        """With a hash, None unless this is the very task."""
        if wanted.hash is None:
            return self._named(wanted)
        with suppress(TaskError):
            if (task := self._named(wanted)).hash == wanted.hash:
                return task
        return None

    def _named(self, wanted: Wanted) -> Task:
        if folder := self._offered.get(_short(wanted.name)):
            return Task.load(folder, wanted.id, wanted.seed or 0)
        if not in_catalog(wanted.name):
            known = unknown("family", wanted.name.partition("/")[0], family_names(), listed=30)
            raise TaskError(
                f"{quoted(wanted.id, 300)} is no task folder here, and no family/id on the server. {known}"
            )
        return find_task(wanted.id)


def _short(path: str) -> str:
    """The last two parts, whatever the client's system."""
    return "/".join(re.split(r"[/\\]", path)[-2:])
