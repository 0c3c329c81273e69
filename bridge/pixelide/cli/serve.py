"""`pixelide serve`."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
