"""A run's folder. Its traces are its results, so no second record can disagree with them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from pixelide.models.errors import UsageError
from pixelide.runtime.places import write_whole
from pixelide.traces.format import EPISODE_FILE, Json
from pixelide.traces.reader import Trace

FORMAT = 1
_RUN_FILE = "run.json"


class Conditions(BaseModel, frozen=True):
    """run.json: what must stay the same for a run to resume."""

    format: int = FORMAT
    agent: str
    seed: int
    options: Json


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.episodes = path / "episodes"

    @contextmanager
    def claimed(self, conditions: Conditions) -> Iterator[None]:
        """Hold the folder for one process, making it or checking that it holds the same run."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / ".lock", timeout=0).acquire()
        except Timeout:
            raise UsageError(
                f"Another run is writing to {self.path}. Wait for it, or choose another --out."
            ) from None
        except OSError as error:
            raise UsageError(
                f"Cannot write to {self.path}: {error.strerror}. Choose another --out."
            ) from None
        with lock:
            if (self.path / _RUN_FILE).exists():
                self._require_same(conditions)
            else:
                write_whole(self.path / _RUN_FILE, conditions.model_dump_json(indent=2).encode() + b"\n")
            yield

    def _require_same(self, conditions: Conditions) -> None:
        try:
            stored = Conditions.model_validate(json.loads((self.path / _RUN_FILE).read_bytes()))
        except ValueError:
            raise UsageError(
                f"{self.path / _RUN_FILE} is not a run of pixelide's. Choose another --out."
            ) from None
        stored = stored.model_copy(update={"options": {"features": [], **stored.options}})  # Absent if none.
        was, now = ({**each.model_dump(exclude={"options"}), **each.options} for each in (stored, conditions))
        if changed := [
            f"{name} was {was[name]!r}, not {now.get(name)!r}" for name in was if was[name] != now.get(name)
        ]:
            raise UsageError(
                f"{self.path} holds a different run: {'; '.join(changed)}. Choose another --out."
            )

    def graded(self) -> dict[str, Trace]:
        """The finished episode of each task. Those that were cut short stay on disk and do not count."""
        traces = (Trace(path.parent) for path in sorted(self.episodes.glob(f"*/{EPISODE_FILE}")))
        return {trace.episode.task: trace for trace in traces if trace.episode.grade}
