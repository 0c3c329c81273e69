"""Backends by name."""

from pixelide.models.errors import UsageError, unknown
from pixelide.sandbox.base import Backend
from pixelide.sandbox.local import LocalBackend

_BACKENDS: dict[str, type[Backend]] = {"local": LocalBackend}


def find_backend(name: str | None) -> Backend:
    name = name or "local"
    if name not in _BACKENDS:
        raise UsageError(unknown("backend", name, _BACKENDS))
    return _BACKENDS[name]()
