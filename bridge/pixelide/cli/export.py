"""`pixelide export`."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
