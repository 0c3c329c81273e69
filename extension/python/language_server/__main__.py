"""Serve over stdio: `python -I <this folder>`."""

import sys
from pathlib import Path

# Python put this folder first on the path, where its modules would hide others of the same name.
sys.path[:] = [*sys.path[1:], str(Path(__file__).parents[1])]

from language_server.server import server  # noqa: E402

server.start_io()
