"""The folder that is being viewed. Every path that a request leads to is checked here."""

import os
import shutil
import time
from pathlib import Path

from pixelide.models.errors import Error, TraceError, UsageError, quoted
from pixelide.traces.finding import find_traces
from pixelide.traces.format import DRAFT_FILE, EPISODE_FILE, FRAMES_FOLDER, INPUT_FILE, STEPS_FILE
from pixelide.traces.holding import is_held
from pixelide.traces.reader import Trace

RUN_FILE = "run.json"
# Only a recorder holds its trace. Any other that has been quiet this long is taken for dead.
_QUIET_SECONDS = 600
_GROWING = (EPISODE_FILE, STEPS_FILE, DRAFT_FILE, INPUT_FILE)

Stamps = dict[str, tuple[int, int, int]]


class Refused(Error):
    """A request asks for what the viewer must not do."""


class Missing(Error):
    """A request names what is not there."""


def _refuse_link(path: str) -> Refused:
    return Refused(f"{path} is a symbolic link, which the viewer never follows. Replace it with a copy.")


def stamps_of(folder: Path) -> Stamps:
    """The time, size and inode of each entry. A folder with a link or a special file is refused."""
    stamps = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                raise _refuse_link(entry.path)
            if not (entry.is_file() or entry.is_dir()):
                raise Refused(f"{entry.path} is neither a file nor a folder. Remove it.")
            if not entry.name.startswith("."):  # A draft may be renamed at any moment.
                status = entry.stat()
                stamps[entry.name] = status.st_mtime_ns, status.st_size, status.st_ino
    return stamps


def may_go_on(folder: Path, stamps: Stamps) -> bool:
    latest = max((stamps[name][0] for name in _GROWING if name in stamps), default=0)
    return time.time() - latest / 1e9 < _QUIET_SECONDS or is_held(folder)


def is_complete(trace: Trace) -> bool:
    """Whether nothing more will be written. An attempt that a person left, redid or skipped is not graded."""
    episode = trace.episode
    return bool(episode.grade or (episode.person and episode.ending in ("stopped", "redone", "skipped")))


def run_of(trace: Path) -> Path | None:
    run = trace.parent.parent
    return run if trace.parent.name == "episodes" and (run / RUN_FILE).exists() else None


def why_kept(trace: Trace) -> str:
    """Why the viewer may not delete this trace, or nothing if it may."""
    if not trace.episode.person:
        return "It is no demonstration. Reject it instead."
    if is_held(trace.folder):
        return "It is still being recorded."
    if not is_complete(trace) and may_go_on(trace.folder, stamps_of(trace.folder)):
        return f"Its recording may still go on. Try again {_QUIET_SECONDS // 60} minutes after its last step."
    if run_of(trace.folder) or any(trace.folder.rglob(RUN_FILE)):
        return "It belongs to a run, whose results would change. Reject it instead."
    return ""


class Folder:
    """A trace or a run is named by its path from `root`, with forward slashes. "." is the root itself."""

    def __init__(self, path: Path) -> None:
        if path.name in (EPISODE_FILE, STEPS_FILE, RUN_FILE) and path.is_file():
            path = path.parent
        remedy = "Give a trace's folder, or the --out of `pixelide run` or `pixelide record`."
        if not path.is_dir():
            raise UsageError(f"{path} is no folder. {remedy}")
        self.root = path.resolve()
        self.is_trace = (self.root / EPISODE_FILE).exists()
        if not ((self.root / RUN_FILE).exists() or any(find_traces(self.root))):
            raise UsageError(f"{path} holds no trace. {remedy}")

    def name_of(self, path: Path) -> str:
        return "/".join(path.parts[len(self.root.parts) :]) or "."

    def _inside(self, name: str) -> Path:
        path = self.root / name
        if "\0" in name or ".." in path.parts or not path.is_relative_to(self.root):
            raise Refused(f"{quoted(name)} is outside the folder that is being viewed.")
        if Path(os.path.realpath(path)) != path:
            raise _refuse_link(quoted(name))
        return path

    def _holding(self, name: str, file: str, what: str) -> Path:
        path = self._inside(name)
        if not path.is_dir() or file not in stamps_of(path):
            raise Missing(f"There is no {what} {quoted(name)} here. It may have been deleted.")
        return path

    def trace(self, name: str) -> Trace:
        return Trace(self._holding(name, EPISODE_FILE, "episode"))

    def run(self, name: str) -> Path:
        """A run in which a report's reader meets no link."""
        path = self._holding(name, RUN_FILE, "run")
        for folder in (*path.glob("episodes/"), *path.glob("episodes/*/")):
            stamps_of(folder)
        return path

    def check_frame(self, trace: Trace, frame: str) -> None:
        if not (frame.isascii() and frame.isalnum()):
            raise Refused(f"{quoted(frame)} is no frame's name.")
        frames = trace.folder / FRAMES_FOLDER
        for path in (frames / f"{frame}.png", frames / f"{frame}.ppm"):
            if self._inside(self.name_of(path)).exists() and not path.is_file():
                raise TraceError(f"{path} is no picture.")

    def delete(self, name: str) -> None:
        trace = self.trace(name)
        if reason := why_kept(trace):
            raise Refused(f"This episode cannot be deleted. {reason}")
        # The header goes last, so whatever a failure leaves is still listed and can be deleted again.
        for path in sorted(trace.folder.iterdir(), key=lambda path: path.name == EPISODE_FILE):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        trace.folder.rmdir()
