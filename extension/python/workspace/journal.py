"""Which files have changed. inotify says where to look, and where it cannot, the trees are walked."""

import os
import re
import stat
import time
from collections.abc import Iterable

from workspace.inotify import ANY_CHANGE, CLOSE_WRITE, DELETE, IS_FOLDER, MODIFY, OVERFLOW, Inotify
from workspace.trees import KINDS, Trees

# A file that changed this recently can change again and keep its time.
_TICK_NS = 20_000_000


def _root(key: str) -> str:
    return key.partition("/")[0]


class Journal:
    def __init__(self, trees: Trees, left_out: str) -> None:
        self._trees = trees
        self._left_out = re.compile(left_out).fullmatch
        self._inotify: Inotify | None = None
        self._watched: dict[int, str] = {}
        self._to_walk = set(trees.roots)
        self._inside: dict[str, set[str]] = {}
        self._linked: set[str] = set()
        self.seen: dict[str, tuple[int, ...]] = {}
        """Each key's inode, mode, size, and times of modification and change. No program can set the last."""
        self.changed: set[str] = set()
        """The caller takes out what it has dealt with."""

    def watch(self) -> None:
        """Until this, every look walks the trees. A user has few inotify instances, so it is not at once."""
        self._inotify = self._inotify or Inotify()

    def look(self, suspects: Iterable[str] = ()) -> None:
        """Bring `changed` up to date. `suspects` may have changed in a way that leaves no sign."""
        walked, self._to_walk = self._to_walk, set()
        written, touched = set(suspects), set(self._trees.roots)
        self._read_events(walked, written, touched)
        try:
            for key in sorted(walked | written | touched):
                parent = key.rpartition("/")[0]
                if not parent or (parent in self._inside and _root(key) not in walked):
                    self._examine(key, walk=key in walked)
            # A file's other names get no event.
            for root in self._linked - walked:
                self._examine(root, walk=True)
        except OSError:
            self._to_walk |= self._trees.roots.keys()
            raise
        finally:
            self._linked.clear()
            self.changed |= written & self.seen.keys()

    def _read_events(self, walked: set[str], written: set[str], touched: set[str]) -> None:
        modified = set()
        for watch, mask, name in self._inotify.take() if self._inotify else ():
            if mask & OVERFLOW:
                walked |= self._trees.roots.keys()
            if not name or watch not in self._watched:
                continue
            key = f"{self._watched[watch]}/{name}"
            (walked if mask & IS_FOLDER else written if mask & (MODIFY | CLOSE_WRITE) else touched).add(key)
            if mask & MODIFY:
                modified.add(key)
            elif mask & DELETE and key in modified and "/.git/" not in key:
                walked.add(_root(key))  # It may have been a hard link to any file.

    def _examine(self, top: str, *, walk: bool) -> None:
        recent = time.time_ns() - _TICK_NS
        pending = [top]
        while pending:
            if self._left_out(key := pending.pop()):
                continue
            facts = self._trees.facts(key)
            if not facts or stat.S_IFMT(facts.st_mode) not in KINDS:
                self._forget(key)
                continue
            before = self.seen.get(key)
            self._note(key, facts, recent)
            if not stat.S_ISDIR(facts.st_mode):
                for name in self._inside.pop(key, ()):
                    self._forget(f"{key}/{name}")
            elif walk or key not in self._inside or not before or before[0] != facts.st_ino:
                walk = True
                self._enter(key)
                names = self._inside.setdefault(key, set()).union(self._trees.names(key))
                pending += [f"{key}/{name}" for name in names]

    def _note(self, key: str, facts: os.stat_result, recent: int) -> None:
        is_folder = stat.S_ISDIR(facts.st_mode)
        state = (0, 0, 0) if is_folder else (facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
        signature = (facts.st_ino, self._trees.mode(key, facts), *state)
        if signature == self.seen.get(key):
            return
        self.seen[key] = (*signature[:-1], 0) if signature[-1] > recent else signature
        self.changed.add(key)
        if not is_folder and facts.st_nlink > 1:
            self._linked.add(_root(key))
        parent, _, name = key.rpartition("/")
        if parent:
            self._inside[parent].add(name)

    def _enter(self, key: str) -> None:
        number = self._inotify.watch(self._trees.path(key), ANY_CHANGE | CLOSE_WRITE) if self._inotify else -1
        if number < 0:
            self._to_walk.add(key)
        else:
            self._watched[number] = key

    def _forget(self, top: str) -> None:
        parent, _, name = top.rpartition("/")
        self._inside.get(parent, set()).discard(name)
        pending = [top] if top in self.seen else []
        while pending:
            del self.seen[key := pending.pop()]
            self.changed.add(key)
            pending += [f"{key}/{name}" for name in self._inside.pop(key, ())]
