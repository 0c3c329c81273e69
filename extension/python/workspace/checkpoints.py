"""The sandbox's part in checkpoints. A payload is a line of JSON, then the contents that it lists."""

import json
import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from workspace.census import Census, end_agents
from workspace.journal import Journal
from workspace.shell import Shell
from workspace.trees import KINDS, Trees

Json = dict[str, Any]
_OWN_HOME = "own-home"
_ANY_BYTES = "surrogateescape"


def _roots(asked: dict[str, str]) -> dict[str, str]:
    """The user's own home counts only where it is apart from the others."""
    roots = {name: Path(folder).expanduser() for name, folder in asked.items()}
    own = roots.pop(_OWN_HOME)
    if not any(own.is_relative_to(root) or root.is_relative_to(own) for root in roots.values()):
        roots[_OWN_HOME] = own
    return {name: str(folder) for name, folder in roots.items()}


class Checkpoints:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._journal: Journal | None = None
        self._first_times: dict[str, int] = {}
        self._whole = True

    def answer(self, request: Json, payload: bytes) -> bytes:
        if not self._journal:
            self._trees = Trees(_roots(request["roots"]))
            self._journal = Journal(self._trees, request["left_out"])
        if request["watch"]:
            self._journal.watch()
        try:
            said, contents = getattr(self, request["part"])(self._journal, request, payload)
        finally:
            self._trees.close_again()
        return b"".join([json.dumps(said).encode(), b"\n", *contents])

    def begin(self, journal: Journal, request: Json, payload: bytes) -> tuple[Json, list[bytes]]:
        """The payload names what the bridge has in the work root. All else counts as changed."""
        start = {f"work/{name}" for name in os.fsdecode(payload).split("\0") if name}
        if latest := request["not_after"]:
            for path in map(self._trees.path, start):
                with suppress(OSError):
                    if os.lstat(path).st_mtime_ns > latest:
                        os.utime(path, ns=(latest, latest), follow_symlinks=False)
        journal.look()
        journal.changed = {key for key in start ^ journal.seen.keys() if not key.startswith(_OWN_HOME)}
        self._first_times = {key: journal.seen[key][3] for key in start & journal.seen.keys()}
        self._whole = False
        elders = [member.name for member in Census([], self._shell.pid).agents()]
        return {"time": latest or time.time_ns(), "elders": elders}, []

    def _look(self, journal: Journal, census: Census) -> None:
        roots = self._trees.roots.items()
        mapped = census.mapped_files()
        journal.look(
            name + path[len(root) :] for path in mapped for name, root in roots if path.startswith(f"{root}/")
        )

    def _all_that_may_differ(self, journal: Journal, began: int) -> set[str]:
        def is_old(key: str) -> bool:
            facts = self._trees.facts(key)
            return facts is not None and facts.st_ctime_ns < began

        return {key for key in journal.seen if not (key.startswith(_OWN_HOME) and is_old(key))}

    def _reported(self, journal: Journal) -> Json:
        whole, self._whole = self._whole, False
        journal.changed.clear()
        return {"whole": whole}

    def read(self, journal: Journal, request: Json, _: bytes) -> tuple[Json, list[bytes]]:
        """What has changed since the last report. A time of None is the one that the file began with."""
        census = Census(request["elders"], self._shell.pid)
        self._look(journal, census)
        if request["whole"] or self._whole:
            self._whole, journal.changed = True, self._all_that_may_differ(journal, request["time"])
        found = {key: self._trees.facts(key) if key in journal.seen else None for key in journal.changed}
        size = sum(facts.st_size for facts in found.values() if facts and stat.S_ISREG(facts.st_mode))
        if size > request["max_bytes"] or len(found) > request["max_files"]:
            return {"too_large": True}, []
        rows: list[Any] = []
        contents = [self._shell.state()]
        for key, facts in found.items():
            row: list[Any] | None = None
            with suppress(FileNotFoundError, PermissionError):
                if facts:
                    contents.append(self._trees.content(key, facts))
                    kind = KINDS[stat.S_IFMT(facts.st_mode)]
                    is_first = kind == "folder" or facts.st_mtime_ns == self._first_times.get(key)
                    modified = None if is_first else facts.st_mtime_ns
                    row = [kind, self._trees.mode(key, facts), modified, len(contents[-1])]
            rows.append([quote(key, errors=_ANY_BYTES), row])
        said = {"rows": rows, "shell": len(contents[0]), "dropped": census.dropped()[:1000]}
        return said | self._reported(journal), contents

    def halt(self, journal: Journal, request: Json, _: bytes) -> tuple[Json, list[bytes]]:
        """End the agent's processes, and name what has changed since the last report."""
        census = Census(request["elders"], self._shell.pid)
        if not census.elders_live():
            raise OSError("A process from the task's setup has ended")
        self._look(journal, census)
        end_agents(request["elders"], 0, extensions=request["extensions"])
        journal.look()
        rows = [[quote(key, errors=_ANY_BYTES), None] for key in journal.changed]
        return {"rows": rows} | self._reported(journal), []

    def write(self, journal: Journal, request: Json, payload: bytes) -> tuple[Json, list[bytes]]:
        at = payload.index(b"\n") + 1
        rows = [(unquote(key, errors=_ANY_BYTES), row) for key, row in json.loads(payload[:at])]
        for key, row in rows:
            if not row:
                self._trees.remove(key)
        for key, row in rows:
            if row:
                kind, mode, modified, size = row
                first = self._first_times.get(key, int(request["time"]))
                modified = first if modified is None else modified
                # A root may belong to the backend.
                with suppress(*[] if "/" in key else [PermissionError]):
                    self._trees.write(key, kind, mode, modified, payload[at : at + size])
                at += size
        self._shell.resume(payload[at:])
        journal.look()
        journal.changed -= {key for key, _ in rows}
        return {}, []
