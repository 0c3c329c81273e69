"""Backends by name, and which is this machine's default."""

import os
from contextlib import suppress

from pixelide.models.errors import UsageError, unknown
from pixelide.runtime.places import cache_dir, write_whole
from pixelide.sandbox.base import Backend

BACKENDS = ("local", "docker")


def backend_name(name: str | None) -> str:
    """For None: $PIXELIDE_BACKEND, or else the one that setup found working."""
    name = name or os.environ.get("PIXELIDE_BACKEND") or _remembered()
    if name.lower() not in BACKENDS:
        raise UsageError(unknown("backend", name, BACKENDS))
    return name.lower()


def find_backend(name: str | None) -> Backend:
    # Imported late, since they need Linux and reading a task does not.
    if backend_name(name) == "docker":
        from pixelide.sandbox.docker.backend import DockerBackend

        return DockerBackend()
    from pixelide.sandbox.local import LocalBackend

    return LocalBackend()


def _remembered() -> str:
    with suppress(OSError, ValueError):
        if (name := (cache_dir() / "backend").read_text(encoding="utf-8-sig").strip()) in BACKENDS:
            return name
    return "local"


def remember_default(name: str) -> None:
    if name != _remembered():
        write_whole(cache_dir() / "backend", name.encode())
