"""What an agent is, and the loop that plays one."""

from collections.abc import Sequence
from typing import Protocol

from pixelide.env.core import Core
from pixelide.models.actions import Finish, Turn
from pixelide.models.results import Observation, Outcome
from pixelide.traces.format import Json


class Agent(Protocol):
    """Plays one episode, and sees its observations alone."""

    async def act(self, obs: Observation) -> Turn: ...


class Scripted:
    """Takes the given turns, then finishes."""

    def __init__(self, turns: Sequence[Turn] = ()) -> None:
        self._turns = iter(turns)

    async def act(self, obs: Observation) -> Turn:
        return next(self._turns, Finish())


async def play(env: Core, agent: Agent, *, seed: int, labels: Json) -> Outcome:
    """Play an episode to its end, and return the last outcome."""
    outcome = await env.reset(seed=seed, labels=labels)
    while not outcome.done:
        outcome = await env.step(await agent.act(outcome.obs))
    return outcome
