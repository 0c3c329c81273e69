"""Whose shortage it was, from the kernel's counts as files."""

import asyncio
import os
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from pixelide.models.errors import SandboxError
from pixelide.models.limits import Limits
from pixelide.sandbox.docker import gauges


@pytest.fixture
def verdict(tmp_path, monkeypatch):
    disk = SimpleNamespace(holds=AsyncMock(return_value=False))
    monkeypatch.setattr(gauges, "Disk", lambda *_: disk)
    monkeypatch.setattr(gauges, "engine", lambda: SimpleNamespace(unenforced=("memory_mb",)))

    async def check(counts):
        for name, text in {"/dev/shm": "", **{f"/sys/fs/cgroup/{n}": t for n, t in counts.items()}}.items():
            (tmp_path / name.replace("/", "_")).write_text(f"{text}\n")
        container = SimpleNamespace(
            name="box",
            clear=AsyncMock(),
            open=lambda path: os.open(tmp_path / path.replace("/", "_"), os.O_RDONLY),
        )
        plan = SimpleNamespace(limits=Limits(processes=100, memory_mb=100), in_memory=(), writable=False)
        watching = gauges.Gauges(container, plan)
        try:
            return await watching.limit_reached()
        finally:
            await watching.close()

    return lambda counts: asyncio.run(check(counts))


@pytest.mark.parametrize(
    "counts",
    [
        {"pids.events": "max 1", "pids.peak": 12},
        {"pids/pids.events": "max 1", "pids/pids.peak": 12},
        {"memory.events": "oom 0\noom_kill 1"},
        {"memory/memory.oom_control": "oom_kill 1", "memory/memory.max_usage_in_bytes": 2**20},
    ],
)
def test_a_shortage_of_the_whole_machine_is_a_fault_and_gives_no_score(verdict, counts):
    with pytest.raises(SandboxError, match="ran out before the workspace"):
        verdict(counts)


@pytest.mark.parametrize(
    ("counts", "limit"),
    [
        ({"pids.events": "max 1", "pids.peak": 100}, "(processes)"),
        ({"pids/pids.events": "max 1"}, "(processes)"),
        ({"memory.events": "oom 1\noom_kill 1"}, "(memory_mb)"),
    ],
)
def test_a_full_workspace_has_reached_its_limit(verdict, counts, limit):
    assert limit in verdict(counts)
