"""The folder that an export goes to."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pixelide.models.errors import UsageError

_DRAFT = ".unfinished"


@contextmanager
def filling(out: Path, name: str) -> Iterator[Path]:
    """A hidden folder that becomes `out/name` once it is whole. It is inside `out`, which may be a mount."""
    draft, is_new = out / _DRAFT, not out.exists()
    if draft.exists():
        raise UsageError(
            f"Another export is writing to {out}, or was killed. Wait for it, or delete {draft}."
        )
    if not is_new and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"{out} is in use, and an export overwrites nothing. Name a new or empty folder.")
    try:
        draft.mkdir(parents=True)
    except OSError as error:
        raise UsageError(f"Cannot write to {out}: {error.strerror}. Choose another --out.") from None
    try:
        yield draft
        draft.rename(out / name)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                out.rmdir()
        raise
