"""Serve over stdio: `python -I <this folder>`."""

import sys
from importlib import import_module
from pathlib import Path

# Python put this folder first on the path, where its modules would hide others of the same name.
sys.path[:] = [*sys.path[1:], str(Path(__file__).parents[1])]

import_module("language_server.server").server.start_io()
