"""How many episodes this machine can hold."""

import os
from collections.abc import Collection
from pathlib import Path

import psutil

from pixelide.agents import uses_model
from pixelide.experiments.conditions import Setup

BYTES_IF_HEAVY = 2**30
BYTES_IN_TEXT_MODE = 2**28
# More than this meets providers' rate limits, and keeps the one bridge process busy.
MOST_JOBS = 32
_MOST_REMOTE_JOBS = 256
_SERVED_PER_CORE = 8


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def free_memory() -> int:
    """psutil gives the host's figure inside a container too."""
    free = psutil.virtual_memory().available
    try:
        return min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    except (OSError, ValueError):
        return free


def per_core(*, has_ide: bool, mostly_waits: bool) -> int:
    return (2 if has_ide else 4) if mostly_waits else 1


def _has_heavy_agent(setups: Collection[Setup]) -> bool:
    """OpenHands runs in a Python of its own for each episode."""
    return any(setup.settings.agent == "openhands" for setup in setups)


def remote_jobs(setups: Collection[Setup], room: int) -> int:
    """Where `room` environments fit elsewhere. Their agents are still on this machine."""
    by_memory = free_memory() // BYTES_IF_HEAVY if _has_heavy_agent(setups) else room
    return max(1, min(room, by_memory, _MOST_REMOTE_JOBS))


def default_jobs(setups: Collection[Setup]) -> int:
    has_ide = any(setup.options.has_desk for setup in setups)
    sharing = per_core(has_ide=has_ide, mostly_waits=all(uses_model(setup.settings) for setup in setups))
    is_heavy = has_ide or _has_heavy_agent(setups)
    by_memory = free_memory() // (BYTES_IF_HEAVY if is_heavy else BYTES_IN_TEXT_MODE)
    return max(1, min(cores() * sharing, by_memory, MOST_JOBS))


def most_environments(warm: int) -> int:
    """For a server. One that is idle takes only memory, so even two cores can hold a group of forks."""
    return max(1, min(free_memory() // BYTES_IF_HEAVY - warm, cores() * _SERVED_PER_CORE))
