"""Where pixelide keeps things on this machine."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    return platformdirs.user_cache_path("pixelide")


def data_dir() -> Path:
    return platformdirs.user_data_path("pixelide")


def state_dir() -> Path:
    return platformdirs.user_state_path("pixelide")


def asset(name: str) -> Path:
    """A path under `images`, `extension` or `tasks`. A wheel carries them, and a checkout at its root."""
    package = Path(__file__).parents[1]
    return package / "assets" / name if (package / "assets").is_dir() else package.parents[1] / name


@contextmanager
def building(target: Path) -> Iterator[Path]:
    """Fill a folder that becomes `target` whole or not at all. Of several builders, the first wins."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=target.parent))
    try:
        yield draft
        try:
            draft.rename(target)
        except OSError:
            if not target.is_dir():
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def make_readable(folder: Path) -> None:
    """Undo a strict umask: root's sandboxes run as another user, who must read what is mounted."""
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            mode = path.stat().st_mode
            path.chmod(mode | (0o055 if mode & 0o100 else 0o044))


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file, so that a reader or a kill finds the old content or the new and never a part."""
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(content)
    draft.replace(path)
