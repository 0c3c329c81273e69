"""What an action is performed with, and the table of performers."""

from dataclasses import dataclass, field
from functools import singledispatch

from pixelide.desk.scale import Scale
from pixelide.ide.ide import Ide
from pixelide.ide.settle import Settler
from pixelide.models.actions import Action
from pixelide.models.errors import ActionError
from pixelide.models.results import Pixels
from pixelide.models.state import Element


@dataclass
class StepContext:
    """One step's view of the IDE, and what its actions have produced so far."""

    ide: Ide
    settler: Settler
    scale: Scale
    marks: list[Element] | None
    """The controls that the agent was last shown, in screen pixels. A mark's id is its place here, from 1."""
    output: list[str] = field(default_factory=list)
    images: list[Pixels] = field(default_factory=list)
    hit: Element | None = None
    finished: bool = False
    answer: str | None = None


@singledispatch
async def perform(action: Action, step: StepContext) -> None:
    """Do an action, and return once the page has its input. Each kind registers its own way."""
    raise ActionError(f"The {action.type} action is not available.")
