"""What an agent is told of the place where it works."""

from pydantic import BaseModel


class Surroundings(BaseModel, frozen=True):
    work_root: str | None = "/workspace"
    """None where the task's image decides."""
    network: bool = False
