"""Deleting all that one person recorded."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import Timeout
from pydantic import BaseModel

from pixelide.models.errors import TraceError, UsageError, unknown
from pixelide.recorder.people import PEOPLE_FILE, Roster
from pixelide.traces.finding import find_traces
from pixelide.traces.format import EPISODE_FILE, FRAMES_FOLDER, STEPS_FILE
from pixelide.traces.reader import Trace

_CLOSING_SECONDS = 60


class Forgotten(BaseModel):
    person: str
    traces: list[Path]
    unreadable: list[Path]
    """Traces that do not say whose they are."""


def _owners(path: Path) -> dict[Path, str | None]:
    """For each trace its person, "" if an agent's, and None if it is damaged."""
    owners: dict[Path, str | None] = dict.fromkeys(find_traces(path))
    for folder in owners:
        with suppress(TraceError):
            owners[folder] = person.name if (person := Trace(folder).episode.person) else ""
    return owners


def _rosters(path: Path) -> Iterator[Roster]:
    for folder, below, files in os.walk(path):
        if EPISODE_FILE in files:
            below.clear()
        elif Path(folder, PEOPLE_FILE).is_file():
            yield Roster(Path(folder))


def forget(path: Path, name: str) -> Forgotten:
    """Take away the person's links at or below `path`, then delete their traces and their consent."""
    if not path.is_dir():
        raise UsageError(f"There is no folder at {path}. Give the --out of `pixelide record`.")
    for own in (path.resolve(), *path.resolve().parents):
        if own.name == name and name in Roster(own.parent).members():
            raise UsageError(f"The link and consent of {name} are kept in {own.parent}. Give that folder.")
    owners, rosters = _owners(path), list(_rosters(path))
    known = {*filter(None, owners.values()), *(each for roster in rosters for each in roster.members())}
    if name not in known:
        raise UsageError(unknown("person", name, sorted(known)))
    deleted = []
    for roster in rosters:
        if name in roster.members():
            deleted += _remove(roster, name)
    unreadable = []
    for folder, owner in owners.items():
        if owner == name and folder.exists():
            shutil.rmtree(folder)
            deleted.append(folder)
        elif owner is None and folder.exists():
            unreadable.append(folder)
    return Forgotten(person=name, traces=deleted, unreadable=unreadable)


def _empty(own: Path, name: str) -> list[Path]:
    """Delete the traces in a person's folder. One that was cut short may have no header, or no name in it."""
    if not own.is_dir():
        return []
    begun = [
        frames.parent for frames in own.glob(f"*/{FRAMES_FOLDER}") if (frames.parent / STEPS_FILE).exists()
    ]
    owners = _owners(own)
    named = [folder for folder, owner in owners.items() if owner == name]
    traces = sorted({*named, *(folder for folder in begun if not owners.get(folder))})
    for folder in traces:
        shutil.rmtree(folder)
    with suppress(OSError):  # The lab may keep things of its own there.
        own.rmdir()
    return traces


def _remove(roster: Roster, name: str) -> list[Path]:
    roster.revoke(name, renew=False)
    own, lock = roster.folder / name, roster.lock(name)
    try:
        # A running server lets go once it has seen the link revoked and has closed the trace.
        with lock.acquire(timeout=_CLOSING_SECONDS):
            traces = _empty(own, name)
            roster.remove(name)
    except Timeout:
        raise UsageError(f"`pixelide record` is still writing for {name}. Stop it, and try again.") from None
    Path(lock.lock_file).unlink(missing_ok=True)
    return traces
