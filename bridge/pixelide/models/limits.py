"""What a workspace may use of its machine. docs/limits.md describes them."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

Cpus = Annotated[float, Field(ge=0.1, le=1024)]
Megabytes = Annotated[int, Field(ge=8, le=2**24)]
Processes = Annotated[int, Field(ge=16, le=2**22)]
# A workspace that wants more processors is only slowed.
Exhaustible = Literal["memory_mb", "processes", "disk_mb"]
_UNITS = {"memory_mb": "MB of memory", "processes": "processes and threads", "disk_mb": "MB of disk"}


class Limits(BaseModel, frozen=True):
    cpus: Cpus = 4
    memory_mb: Megabytes = 8192
    processes: Processes = 4096
    disk_mb: Megabytes = 4096


class AskedLimits(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """The limits that a task or an environment names."""

    cpus: Cpus | None = None
    memory_mb: Megabytes | None = None
    processes: Processes | None = None
    disk_mb: Megabytes | None = None


def limits_from(*asked: AskedLimits | None) -> Limits:
    """The defaults, but for what was asked. A later request wins."""
    return Limits(**{name: value for each in asked for name, value in each or () if value is not None})


def reached(name: Exhaustible, limits: Limits) -> str:
    return f"The workspace reached its limit of {getattr(limits, name):,} {_UNITS[name]} ({name})."
