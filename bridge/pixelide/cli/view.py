"""`pixelide view`."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
