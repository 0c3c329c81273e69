"""What a run has spent, what an episode is likely to cost, and the cap."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from pixelide.agents import uses_model
from pixelide.agents.prices import priced
from pixelide.experiments.conditions import Setup
from pixelide.experiments.plan import Slot
from pixelide.experiments.store import Charge
from pixelide.models.agents import Usage
from pixelide.models.errors import UsageError

_CHARACTERS_PER_TOKEN = 3
_PIXELS_PER_TOKEN = 750
_GIVE_A_PRICE = "Give dollars per million tokens as in --price 3,15, or leave out --max-cost."


class CapReached(Exception):
    """Ends an episode before its next call of the model."""


def rough_ceiling(setup: Setup) -> float | None:
    """An episode's cost if every step sent a full context, uncached, and got the longest reply."""
    settings, options = setup.settings, setup.options
    if not uses_model(settings):
        return 0
    images = (settings.keep_images + settings.prune_every) * options.has_desk
    pixels = images * math.prod(options.picture_size)
    tokens = settings.context_characters // _CHARACTERS_PER_TOKEN + pixels // _PIXELS_PER_TOKEN
    step = priced(Usage(input_tokens=tokens, output_tokens=settings.max_tokens), settings).cost
    return step and step * (options.max_steps or math.inf)


class Budget:
    def __init__(self, cap: float | None, setups: Iterable[Setup]) -> None:
        self.cap = cap
        self.spent = Usage(cost=0)
        self._setups = {setup.name: setup for setup in setups}
        self.ceilings = {name: rough_ceiling(setup) for name, setup in self._setups.items()}
        self._by_episode: defaultdict[str, float] = defaultdict(float)
        self._latest: dict[Slot, str] = {}
        self._totals: defaultdict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def require_prices(self, conditions: Iterable[str]) -> None:
        for name in conditions:
            if self.cap is not None and self.ceilings[name] is None:
                settings = self._setups[name].settings
                raise UsageError(
                    f"A cost cap needs a price, and none is known for {settings.model or settings.agent}. "
                    + _GIVE_A_PRICE
                )

    def recall(self, charges: Iterable[Charge], graded: Mapping[Slot, str]) -> None:
        """Take in earlier commands' spending. `graded` names each slot's episode."""
        for charge in charges:
            setup = self._setups.get(charge.slot.condition)
            if charge.usage.cost is None and setup:  # It may have been given a price since.
                charge = charge.model_copy(update={"usage": priced(charge.usage, setup.settings)})
            self.add(charge)
        self._latest.clear()
        for slot, episode in graded.items():
            self.finish(slot, episode)

    def add(self, charge: Charge) -> None:
        self.spent += charge.usage
        self._by_episode[charge.episode] += charge.usage.cost or 0
        self._latest[charge.slot] = charge.episode
        if self.cap is not None and self.spent.cost is None:
            raise UsageError(
                f"A reply in {charge.slot.condition!r} had no price or token count, so no cap can hold. "
                + _GIVE_A_PRICE
            )

    def finish(self, slot: Slot, episode: str) -> None:
        if episode in self._by_episode:
            self._totals[slot.condition] += self._by_episode.pop(episode)
            self._counts[slot.condition] += 1

    def mean(self, condition: str) -> float | None:
        """The cost of its graded episodes."""
        if self.ceilings[condition] is None or not self._counts[condition]:
            return None
        return self._totals[condition] / self._counts[condition]

    @property
    def _left(self) -> float:
        return math.inf if self.cap is None else round(self.cap - (self.spent.cost or 0), 9)

    def before_call(self) -> None:
        if self._left <= 0:
            raise CapReached

    def admits(self, slot: Slot, running: Iterable[Slot]) -> bool:
        """Whether it can probably finish, once those that are running have had what they need."""
        if self.cap is None or not uses_model(self._setups[slot.condition].settings):
            return True
        owed = [self._still_needs(each) for each in running]
        if not owed and self.mean(slot.condition) is None:
            # Only playing tells the cost. The ceiling is far above it, so other conditions are the guide.
            needed = sum(self._totals.values()) / max(1, self._counts.total())
        else:
            needed = self._still_needs(slot) + sum(owed)
        return self._left > 0 and round(needed, 9) <= self._left

    def _still_needs(self, slot: Slot) -> float:
        mean = self.mean(slot.condition)
        expected = (self.ceilings[slot.condition] or 0) if mean is None else mean
        return max(0, expected - self._by_episode.get(self._latest.get(slot, ""), 0))
