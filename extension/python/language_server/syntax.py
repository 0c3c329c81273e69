"""Syntax trees from parso, which also reads code that is half typed."""

from pathlib import Path
from typing import Any

import parso.cache
from parso.utils import split_lines

from . import stored_trees
from .source import Source
from .stored_trees import GRAMMAR

# parso's node classes share no typed interface.
Node = Any

# Past 600 files parso would drop trees that a search still holds, and parse them again.
parso.cache._CACHED_SIZE_TRIGGER = 1_000_000


def parse(text: str, path: Path | None) -> Node:
    """Only what changed since the last call is parsed again, in place."""
    known = parso.cache.parser_cache.setdefault(GRAMMAR._hashed, {})
    if path and path not in known and (stored := stored_trees.load(text)):
        lines = split_lines(text, keepends=True)
        known[path] = parso.cache._NodeCacheItem(stored, lines)  # type: ignore[no-untyped-call]
    return GRAMMAR.parse(text, path=path, diff_cache=bool(path))


def tree(source: Source) -> Node:
    """jedi gets the same one."""
    return parse(source.text, source.path)
