"""Syntax trees of the library modules that most completions need. Loading one is far quicker than parsing.

`setup` runs this file, to store them with this interpreter, which sandboxes can only read.
"""

import pickle
import sys
from hashlib import sha256
from pathlib import Path
from typing import Any

from parso.grammar import load_grammar

# One grammar for every task, since newer ones read older code.
GRAMMAR = load_grammar(version="3.14")
_FOLDER = Path(sys.prefix, "share/syntax-trees")
_MODULES = """
    builtins typing typing_extensions _typeshed types abc sys collections _collections_abc os posix posixpath
    ntpath genericpath re enum math itertools functools operator _operator io _io json pathlib dataclasses
    contextlib datetime time random string heapq bisect copy subprocess logging
"""


def _place(text: str) -> Path:
    return _FOLDER / sha256(text.encode(errors="surrogatepass")).hexdigest()


def load(text: str) -> Any:
    """The tree of exactly this text, if it was stored."""
    place = _place(text)
    return pickle.loads(place.read_bytes()) if place.exists() else None


def _store() -> None:
    library = Path(pickle.__file__).parent
    homes = library, library / "site-packages", library / "site-packages/jedi/third_party/typeshed/stdlib"
    _FOLDER.mkdir()
    for module in _MODULES.split():
        names = [f"{module}{ending}" for ending in (".py", ".pyi", "/__init__.py", "/__init__.pyi")]
        for path in filter(Path.is_file, (home / name for home in homes for name in names)):
            text = path.read_text("utf-8")
            _place(text).write_bytes(pickle.dumps(GRAMMAR.parse(text), pickle.HIGHEST_PROTOCOL))


if __name__ == "__main__":
    _store()
