"""Serve over stdio: `python -I <this folder>`."""

import sys
from importlib import import_module
from pathlib import Path

# Python put this folder first on the path, where its modules would hide others of the same name.
sys.path[:] = [*sys.path[1:], str(Path(__file__).parents[1])]


def serve() -> None:
    import_module("language_server.server").serve()


# CPython keeps frames in 16 kB chunks, and maps a new one at every call that crosses a chunk's end. Where
# the parser's inner loop lay there, a completion took four times as long. This frame gets a 2 MB chunk and
# leaves half of it free.
serve.__code__ = serve.__code__.replace(co_stacksize=2**17)
serve()
