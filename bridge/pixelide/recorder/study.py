"""What all the people of one `pixelide record` share."""

from collections.abc import Callable
from dataclasses import dataclass

from pixelide.env.pool import Pool
from pixelide.models.options import Options
from pixelide.recorder.people import Roster
from pixelide.recorder.queue import Queue


@dataclass(frozen=True)
class Study:
    roster: Roster
    queue: Queue
    pool: Pool
    options: Options
    consent: str
    seed: int
    away_seconds: float
    """How long an IDE is kept for a person whose page is closed."""
    tell: Callable[[str], None]
    """Reports to the lab, and never to a person."""
