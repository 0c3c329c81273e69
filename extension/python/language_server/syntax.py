"""Syntax trees from parso, which also reads code that is half typed."""

from typing import Any

import parso.cache
from parso.grammar import load_grammar

from .source import Source

# parso's node classes share no typed interface.
Node = Any

# Past 600 files parso would drop trees that a search still holds, and parse them again.
parso.cache._CACHED_SIZE_TRIGGER = 1_000_000

# One grammar for every task, since newer ones read older code.
GRAMMAR = load_grammar(version="3.14")


def tree(source: Source) -> Node:
    """Only what changed since the last call is parsed again, in place. jedi gets the same tree."""
    return GRAMMAR.parse(source.text, path=source.path, diff_cache=True)
