"""What a workspace may use of its machine. docs/limits.md describes them."""

from typing import Annotated

from pydantic import BaseModel, Field

Cpus = Annotated[float, Field(ge=0.1, le=1024)]
Megabytes = Annotated[int, Field(ge=8, le=2**24)]
Processes = Annotated[int, Field(ge=16, le=2**22)]


class Limits(BaseModel, frozen=True):
    cpus: Cpus = 4
    memory_mb: Megabytes = 8192
    processes: Processes = 2048
    disk_mb: Megabytes = 2048


class AskedLimits(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """The limits that a task or an environment names."""

    cpus: Cpus | None = None
    memory_mb: Megabytes | None = None
    processes: Processes | None = None
    disk_mb: Megabytes | None = None


def limits_from(*asked: AskedLimits | None) -> Limits:
    """The defaults, but for what was asked. A later request wins."""
    return Limits(**{name: value for each in asked for name, value in each or () if value is not None})
