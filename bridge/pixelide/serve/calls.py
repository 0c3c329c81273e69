"""What a client asks of an environment on another machine, and what comes back. docs/scale.md lists it."""

from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, Field, JsonValue

from pixelide.models import errors
from pixelide.models.checkpoints import CheckpointError
from pixelide.models.errors import Error, TaskError
from pixelide.models.messages import Call
from pixelide.models.results import Grade, Outcome
from pixelide.models.state import Command
from pixelide.models.surroundings import Surroundings
from pixelide.serve.mirror import FrameName, Shipment
from pixelide.serve.parcel import Parcel, Wanted
from pixelide.traces.format import Json

VERSION: Final = 2


class BusyError(Error):
    """The server holds as many environments as it may. Try again when one has closed."""


class NotThere(TaskError):
    """The other machine does not have the task, so its files must be sent."""


class Greeting(BaseModel, frozen=True):
    """A server's first message, as JSON text, which any release can read."""

    version: int = VERSION
    max_envs: int = 1
    full: bool = False


class Opened(BaseModel, frozen=True):
    has_generator: bool
    surroundings: Surroundings


class Open(Call[Opened], frozen=True):
    """The first call. `options` never hold `trace`: a trace is sent back for the client to store."""

    method: Literal["open"] = "open"
    version: int = VERSION
    task: Wanted
    parcel: Parcel | None = None
    options: Json
    traced: bool


class Reset(Call[Outcome], frozen=True):
    method: Literal["reset"] = "reset"
    seed: int | None
    labels: Json


class Step(Call[Outcome], frozen=True):
    """Both are JSON text, so that whatever an agent sent reaches the step that will refuse it."""

    method: Literal["step"] = "step"
    action: str
    annotations: str


class GradeNow(Call[Grade], frozen=True):
    method: Literal["grade"] = "grade"


class Stop(Call[Grade], frozen=True):
    method: Literal["stop"] = "stop"
    agent_error: str | None


class TakeCheckpoint(Call[bytes], frozen=True):
    """It goes to the client whole, so the server keeps none, and any server can restore it."""

    method: Literal["checkpoint"] = "checkpoint"


class Restore(Call[Outcome], frozen=True):
    method: Literal["restore"] = "restore"
    point: bytes


class Commands(Call[list[Command]], frozen=True):
    method: Literal["commands"] = "commands"


class RunCommand(Call[None], frozen=True):
    method: Literal["run_command"] = "run_command"
    command: str
    arguments: list[JsonValue]


class Dom(Call[str], frozen=True):
    method: Literal["dom"] = "dom"


class Close(Call[None], frozen=True):
    method: Literal["close"] = "close"


EnvCall = Annotated[
    Open | Reset | Step | GradeNow | Stop | TakeCheckpoint | Restore | Commands | RunCommand | Dom | Close,
    Field(discriminator="method"),
]

_ERRORS: dict[str, type[Error]] = {
    kind.__name__: kind
    for kind in (*vars(errors).values(), BusyError, CheckpointError, NotThere)
    if isinstance(kind, type) and issubclass(kind, Error)
}


class Fault(BaseModel, frozen=True):
    """An error, to be raised again as the same type."""

    kind: str
    message: str

    @classmethod
    def of(cls, error: Error) -> "Fault":
        kind = next(kind for kind in type(error).__mro__ if kind in _ERRORS.values())
        return cls(kind=kind.__name__, message=str(error))

    @property
    def error(self) -> Error:
        return _ERRORS.get(self.kind, Error)(self.message)


class Reply(BaseModel, frozen=True):
    """`traces` is what the call added to them, whether it failed or not."""

    result: Any = None
    fault: Fault | None = None
    traces: list[Shipment] = []
    frame: FrameName | None = None
    """The outcome's screenshot, if the trace has it. It is not sent again. The client draws `marked`."""
    running: bool = True
    """False once there is no episode, as after most faults."""
