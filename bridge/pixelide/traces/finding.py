"""The traces in a folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pixelide.traces.format import EPISODE_FILE


def find_traces(path: Path) -> Iterator[Path]:
    """The folders of the traces at or below `path`, by name. Links are not followed."""
    if (path / EPISODE_FILE).is_file():
        yield path
        return
    with os.scandir(path) as entries:
        names = sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
    for name in names:
        with suppress(FileNotFoundError):  # A demonstration may be deleted meanwhile.
            yield from find_traces(path / name)
