"""Deleting all that one person recorded."""

import shutil
from contextlib import suppress
from pathlib import Path

from filelock import Timeout
from pydantic import BaseModel

from pixelide.models.errors import TraceError, UsageError, unknown
from pixelide.recorder.people import PEOPLE_FILE, Roster
from pixelide.traces.finding import find_traces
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


def forget(path: Path, name: str) -> Forgotten:
    """Take away the person's links at or below `path`, then delete their traces and their consent."""
    if not path.is_dir():
        raise UsageError(f"There is no folder at {path}. Give the --out of `pixelide record`.")
    owners = _owners(path)
    folders = {path, *(folder.parent.parent for folder in owners)}
    rosters = [Roster(folder) for folder in folders if (folder / PEOPLE_FILE).is_file()]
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


def _remove(roster: Roster, name: str) -> list[Path]:
    """The person's own folder goes whole, since a trace that was cut short may not name them."""
    roster.revoke(name, renew=False)
    own, lock = roster.folder / name, roster.lock(name)
    try:
        # A running server lets go once it has seen the link revoked and has closed the trace.
        with lock.acquire(timeout=_CLOSING_SECONDS):
            traces = list(find_traces(own)) if own.is_dir() else []
            if own.is_dir():
                shutil.rmtree(own)
            roster.remove(name)
    except Timeout:
        raise UsageError(f"`pixelide record` is still writing for {name}. Stop it, and try again.") from None
    Path(lock.lock_file).unlink(missing_ok=True)
    return traces
