"""What an action is, its kinds, and the table of all of them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, Field, ValidationError

from pixelide.models.errors import ActionError, explain, unknown

WorkPath = Annotated[
    str,
    Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$", description="Relative to the workspace."),
]


class Action(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """Something an agent does. A subclass that gives `type` a default is registered under it."""

    registry: ClassVar[dict[str, type["Action"]]] = {}
    palette_commands: ClassVar[tuple[str, ...]] = ()
    """Ids of the IDE's commands that do the same, with * for any text. They are switched off with it."""

    type: str

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        name = cls.model_fields["type"]
        if not name.is_required():
            Action.registry[name.default] = cls


class ControlAction(Action, frozen=True):
    """Needs neither a desk nor files."""


class GuiAction(Action, frozen=True):
    """Done at the desk."""


class FileAction(Action, frozen=True):
    """Done in the workspace, with or without an IDE."""


class AssistedAction(Action, frozen=True):
    """A hook into a feature of the IDE, performed by the bridge."""


class IdeAction(AssistedAction, frozen=True):
    """An assisted action that the extension performs. Its TypeScript type is generated from the model."""

    def seconds(self) -> float:
        """How long the extension may take."""
        return 120


ActionLike = Action | Mapping[str, Any] | str
Turn = ActionLike | Sequence[ActionLike]


def build_action(fields: Mapping[str, Any]) -> Action:
    """The action that a dict describes."""
    name = fields.get("type")
    if not isinstance(name, str) or name not in Action.registry:
        raise ActionError(unknown("action type", name, Action.registry))
    model = Action.registry[name]
    try:
        return model.model_validate(dict(fields))
    except ValidationError as error:
        raise ActionError(f"Invalid {name} action. {explain(error, model.model_fields)}") from None
