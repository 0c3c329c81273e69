"""What `pixelide run` answers."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, computed_field

from pixelide.experiments.plan import Failure, Slot
from pixelide.models.agents import Usage
from pixelide.traces.reader import Trace

Stop = Literal["cost_cap", "provider"]


class Result(BaseModel, frozen=True):
    """One slot's episode, or with `failure`, why there is none. A failure is never a score of 0."""

    task: str
    condition: str
    repeat: int
    score: float | None = None
    steps: int | None = None
    trace: Path | None = None
    agent_error: str | None = None
    """The last line of the agent's crash. The trace has the rest."""
    failure: str | None = None
    failure_kind: str | None = None

    @classmethod
    def of(cls, slot: Slot, trace: Trace) -> Self:
        episode = trace.episode
        crash = episode.agent_error and episode.agent_error.strip().rpartition("\n")[2][:300]
        return cls(
            **slot._asdict(),
            score=episode.grade.score if episode.grade else None,
            steps=episode.steps,
            trace=trace.folder.absolute(),
            agent_error=crash and crash.encode(errors="replace").decode(),
        )

    @classmethod
    def failed(cls, slot: Slot, failure: Failure) -> Self:
        return cls(**slot._asdict(), failure=failure.message, failure_kind=failure.kind)


class Scores(BaseModel, frozen=True):
    results: list[Result]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def graded(self) -> int:
        return sum(result.score is not None for result in self.results)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def solved(self) -> int:
        return sum(result.score == 1 for result in self.results)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def mean_score(self) -> float | None:
        return sum(result.score or 0 for result in self.results) / self.graded if self.graded else None


class Summary(Scores, frozen=True):
    out: Path
    spent: Usage
    """By every command on this folder."""
    unplayed: int
    stopped: Stop | None


class ConditionForecast(BaseModel, frozen=True):
    name: str
    agent: str
    model: str | None
    mode: str
    graded: int
    to_play: int
    estimate: float | None
    """Dollars for what is left to play, by the mean of its graded episodes."""
    ceiling: float | None


class Forecast(BaseModel, frozen=True):
    """What a run would do."""

    out: Path
    tasks: int
    repeats: int
    jobs: int
    max_cost: float | None
    spent: Usage
    conditions: list[ConditionForecast]
