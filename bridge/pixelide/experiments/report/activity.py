"""What an agent did and spent, over graded episodes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from pydantic import BaseModel, computed_field

from pixelide.experiments.report.arms import Episode
from pixelide.models.agents import Usage

KINDS = ("gui", "file", "bash", "ide", "custom")
# Each diagnostic's count in a tally, and the count that it is a share of.
GROUNDING = {
    "clicks_on_nothing": ("clicks_on_nothing", "clicks"),
    "typing_outside_any_input": ("typings_outside_input", "typings"),
    "inputs_with_no_effect": ("no_effect", "inputs"),
    "repeated_inputs": ("repeats", "inputs"),
}


class Rate(BaseModel, frozen=True):
    count: int
    of: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def rate(self) -> float | None:
        return self.count / self.of if self.of else None


class Activity(BaseModel, frozen=True):
    """Null means unknown, never 0."""

    mean_steps: float | None
    mean_seconds: float | None
    usage: Usage | None
    """The total of the episodes that report any. It has a cost only if every episode has."""
    episodes_with_usage: int
    mean_cost: float | None
    agent_failures: dict[str, int]
    """Episodes in which each happened. They are graded like any other."""
    action_shares: dict[str, Rate]
    features: dict[str, Rate]
    """The episodes that used each IDE feature, of those whose traces record it."""
    grounding: dict[str, Rate]


def _total(counts: Iterable[Mapping[str, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for each in counts:
        total.update({name: int(number) for name, number in each.items()})
    return total


def _failures(episode: Episode) -> dict[str, int]:
    return {
        "step_limit": episode.ending == "step_limit",
        "wrecked": episode.ending == "wrecked",
        "agent_error": episode.agent_error,
        "refusal": bool(episode.tally.faults.get("refusal")),
        "reply_cut_off": bool(episode.tally.faults.get("length")),
    }


def _usage(episodes: Sequence[Episode]) -> tuple[Usage | None, int]:
    reported = [episode.tally.usage for episode in episodes if episode.tally.usage]
    start = Usage(cost=0 if len(reported) == len(episodes) else None)
    return sum(reported, start) if reported else None, len(reported)


def feature_rate(episodes: Sequence[Episode], features: Sequence[str]) -> Rate:
    """The episodes that used any of them, of those whose traces would show it."""
    counts = (episode.tally.features or {} for episode in episodes)
    recorded = [each for each in counts if not each.keys().isdisjoint(features)]
    return Rate(count=sum(any(map(each.get, features)) for each in recorded), of=len(recorded))


def activity_of(episodes: Sequence[Episode]) -> Activity:
    tallies = [episode.tally for episode in episodes]
    kinds, grounding = _total(each.kinds for each in tallies), _total(each.grounding for each in tallies)
    tracked = {name for each in tallies for name in each.features or ()}
    usage, with_usage = _usage(episodes)
    return Activity(
        mean_steps=fmean(episode.steps for episode in episodes) if episodes else None,
        mean_seconds=fmean(each.seconds for each in tallies) if episodes else None,
        usage=usage,
        episodes_with_usage=with_usage,
        mean_cost=None if usage is None or usage.cost is None else usage.cost / len(episodes),
        agent_failures=_total(map(_failures, episodes)),
        action_shares={
            kind: Rate(count=kinds[kind], of=sum(kinds[each] for each in KINDS)) for kind in KINDS
        },
        features={name: feature_rate(episodes, [name]) for name in sorted(tracked)},
        grounding={
            name: Rate(count=grounding[part], of=grounding[whole])
            for name, (part, whole) in GROUNDING.items()
        },
    )
