"""Serves the file and bash actions from inside the sandbox, so that no path is resolved on the host."""
