"""An episode's steps, counted. The trace stores this, so that a report need not read every step."""

from pydantic import BaseModel

from pixelide.models.agents import Usage


class Tally(BaseModel, frozen=True):
    seconds: float = 0
    """From the first observation to the end of the last step, the agent's thinking included."""
    usage: Usage | None = None
    actions: dict[str, int] = {}
    """Actions begun, by type."""
    kinds: dict[str, int] = {}
    """The same as "gui", "file", "bash", "ide" and "control", and "custom" if a user's own were begun."""
    features: dict[str, int] | None = None
    """Uses of each IDE feature, by whichever way in. None where the trace does not record them."""
    grounding: dict[str, int] = {}
    """Counts of clicks, clicks_on_nothing, typings, typings_outside_input, inputs, no_effect and repeats."""
    faults: dict[str, int] = {}
    """Steps with an "error", a "refusal" or a reply cut at its "length", and "unsettled" ones."""
