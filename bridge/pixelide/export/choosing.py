"""Which traces go into an export."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path, PurePosixPath

from pixelide.export.report import Reason
from pixelide.models.errors import Error, UsageError, unknown
from pixelide.models.standing import Standing
from pixelide.tasks.catalog import find_task
from pixelide.tasks.standing import allows_training, family_named, standing_of
from pixelide.traces.format import Header
from pixelide.traces.reader import Trace
from pixelide.traces.review import read_review

Identity = tuple[str, datetime]
_Assignment = tuple[str, str, int | None]

INCLUDES = {
    "test-sets": "from a benchmark's test or dev set",
    "reference": "played by the reference agent, or a replay",
    "rejected": "rejected in review",
    "skipped": "skipped by the person",
    "superseded": "redone, or attempted again by the same person",
    "ungraded": "cut short, or never graded",
    "unknown": "the task's family or split cannot be established",
}


@dataclass(frozen=True)
class Filters:
    """`include` names what the training formats would leave out."""

    min_score: float | None = None
    max_score: float | None = None
    accepted: bool = False
    include: Collection[str] = ()

    def __post_init__(self) -> None:
        for name in self.include:
            if name not in INCLUDES:
                raise UsageError(unknown("--include", name, INCLUDES))
        low, high = self._bounds
        if not 0 <= low <= high <= 1:
            raise UsageError("Scores run from 0 to 1, and --min-score must not be above --max-score.")

    @property
    def _bounds(self) -> tuple[float, float]:
        return self.min_score or 0, 1 if self.max_score is None else self.max_score

    def admits(self, score: float | None) -> bool:
        if score is None:
            return self.min_score is None and self.max_score is None
        return self._bounds[0] <= score <= self._bounds[1]


def standing(episode: Header) -> Standing:
    """As the trace has it, or for an older one, as its task has it if that is unchanged."""
    found = episode.standing or _looked_up(episode.task, episode.task_hash, episode.seed or 0)
    return found.model_copy(update={"trainable": found.trainable and allows_training(found.family)})


@lru_cache(maxsize=4096)
def _looked_up(name: str, task_hash: str, seed: int) -> Standing:
    with suppress(Error, OSError):
        task = find_task(name).at(seed)
        if task.hash == task_hash:
            return standing_of(task, seed)
    return Standing(family=family_named(PurePosixPath(name).parent.name), split="unknown", trainable=True)


def identity(trace: Trace) -> Identity:
    """The same for every copy of a trace."""
    return trace.folder.resolve().name, trace.episode.started


def _assignment(episode: Header) -> _Assignment | None:
    """With another seed it is other work, as it is for the recorder's queue."""
    return (episode.person.name, episode.task, episode.seed) if episode.person else None


@dataclass
class Chooser:
    filters: Filters
    for_training: bool
    _latest: dict[_Assignment, datetime] = field(default_factory=dict)
    _rejected: set[Identity] = field(default_factory=set)

    def learn_attempts(self, folders: Iterable[Path]) -> None:
        """A later attempt speaks against a trace, and so does the rejection of any copy of it."""
        for folder in folders:
            with suppress(Error):
                episode = (trace := Trace(folder)).episode
                if key := _assignment(episode):
                    self._latest[key] = max(episode.started, self._latest.get(key, episode.started))
                if read_review(folder) == "rejected":
                    self._rejected.add(identity(trace))

    def against(self, trace: Trace) -> list[Reason]:
        """Every reason that a flag would lift, so that one more try is enough."""
        episode, verdict = trace.episode, read_review(trace.folder)
        if not self.filters.admits(episode.grade.score if episode.grade else None):
            return [Reason("the score is not in the range asked for")]
        if self.filters.accepted and verdict != "accepted":
            return [Reason("not accepted in review")]
        if not self.for_training:
            return []
        task = standing(episode)
        if not task.trainable:
            return [Reason(f"the licence of {task.family} forbids training on it")]
        kinds = [
            *self._kinds(episode, task),
            *["rejected"] * (verdict == "rejected" or identity(trace) in self._rejected),
        ]
        return [
            Reason(INCLUDES[kind], f"--include {kind}") for kind in kinds if kind not in self.filters.include
        ]

    def _kinds(self, episode: Header, task: Standing) -> Iterator[str]:
        if task.split in ("test", "dev"):
            yield "test-sets"
        if task.split == "unknown":
            yield "unknown"
        if episode.labels.get("agent") in ("reference", "replay"):
            yield "reference"
        latest = self._latest.get(key) if (key := _assignment(episode)) else None
        is_superseded = episode.ending == "redone" or (latest is not None and latest > episode.started)
        if episode.ending == "skipped":
            yield "skipped"
        elif is_superseded:
            yield "superseded"
        elif not episode.grade:
            yield "ungraded"
