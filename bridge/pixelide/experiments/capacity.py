"""How many episodes this machine can hold."""

import os
from collections.abc import Collection
from pathlib import Path

import psutil

from pixelide.agents import uses_model
from pixelide.experiments.conditions import Setup

_BYTES_IF_HEAVY = 2**30
_BYTES_IN_TEXT_MODE = 2**28
# More than this meets providers' rate limits, and keeps the one bridge process busy.
_MOST_JOBS = 32


def cores() -> int:
    return len(os.sched_getaffinity(0))


def _free_memory() -> int:
    """psutil gives the host's figure inside a container too."""
    free = psutil.virtual_memory().available
    try:
        return min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    except (OSError, ValueError):
        return free


def default_jobs(setups: Collection[Setup]) -> int:
    has_ide = any(setup.options.has_desk for setup in setups)
    mostly_waits = all(uses_model(setup.settings) for setup in setups)
    per_core = (2 if has_ide else 4) if mostly_waits else 1
    # OpenHands runs in a Python of its own for each episode.
    is_heavy = has_ide or any(setup.settings.agent == "openhands" for setup in setups)
    by_memory = _free_memory() // (_BYTES_IF_HEAVY if is_heavy else _BYTES_IN_TEXT_MODE)
    return max(1, min(cores() * per_core, by_memory, _MOST_JOBS))
