import asyncio
from types import SimpleNamespace

import pytest

from pixelide import AsyncEnv, Pool, UsageError
from pixelide.env import pool as module
from pixelide.models.errors import DeskError

SMALL, LARGE = (SimpleNamespace(size=size, site=SimpleNamespace(ide=True)) for size in (1, 2))


@pytest.fixture
def booted(monkeypatch):
    machines = []

    class Machine:
        well, closed, gate = True, False, None

        @classmethod
        async def boot(cls, blueprint, *, ahead=False):
            if ahead and getattr(blueprint, "fails_ahead", False):
                raise DeskError("Xvfb did not start.")
            if ahead and cls.gate:
                await cls.gate.wait()
            machines.append(self := cls())
            self.blueprint, self.ahead = blueprint, ahead
            return self

        async def is_well(self):
            return self.well

        async def close(self):
            if self.gate:
                await self.gate.wait()
            self.closed = True

    monkeypatch.setattr(module, "Machine", Machine)
    monkeypatch.setattr(module.Blueprint, "of", lambda *_: SMALL)
    return machines


async def filled(pool, blueprint):
    await pool.replenish(blueprint)
    await asyncio.wait([boot for _, boot in pool._spares])


async def test_each_spare_is_handed_out_once_and_only_for_its_kind(booted):
    async with Pool(2) as pool:
        await filled(pool, SMALL)
        other = await pool.take(LARGE)
        taken = await asyncio.gather(*(pool.take(SMALL) for _ in range(3)))
    assert (other.blueprint, other.ahead) == (LARGE, False)
    assert [machine.ahead for machine in taken] == [True, True, False]
    assert len(set(taken)) == 3
    assert not any(machine.closed for machine in booted)


async def test_the_oldest_spare_makes_room_for_a_new_kind(booted):
    async with Pool(2) as pool:
        await filled(pool, SMALL)
        await filled(pool, LARGE)
        assert [(each.blueprint, each.closed) for each in booted] == [
            (SMALL, True),
            (SMALL, False),
            (LARGE, False),
        ]
    assert all(machine.closed for machine in booted)


async def test_a_spare_that_died_or_never_started_is_passed_over(booted):
    async with Pool(1) as pool:
        await filled(pool, SMALL)
        booted[0].well = False
        assert await pool.take(SMALL) is not booted[0]
        assert booted[0].closed
        failing = SimpleNamespace(site=SMALL.site, fails_ahead=True)
        await filled(pool, failing)
        assert not (await pool.take(failing)).ahead


async def test_warming_is_not_cancelled_when_its_spare_makes_room(booted):
    module.Machine.gate = asyncio.Event()
    async with Pool(1) as pool:
        warming = asyncio.create_task(pool.awarm("humaneval/0"))
        while not pool._spares:
            await asyncio.sleep(0)
        await pool.replenish(LARGE)
        await asyncio.wait([warming])
        assert not warming.cancelled()


async def test_warming_reports_a_failed_start_and_can_be_tried_again(booted, monkeypatch):
    async with Pool(1) as pool:
        monkeypatch.setattr(SMALL, "fails_ahead", True, raising=False)
        with pytest.raises(DeskError):
            await pool.awarm("humaneval/0")
        SMALL.fails_ahead = False
        await pool.awarm("humaneval/0")
        assert (await pool.take(SMALL)).ahead


async def test_a_spare_that_makes_room_is_closed_though_the_reset_is_cancelled(booted):
    async with Pool(1) as pool:
        await filled(pool, SMALL)
        booted[0].gate = asyncio.Event()
        evicting = asyncio.create_task(pool.replenish(LARGE))
        while len(booted) < 2:
            await asyncio.sleep(0)
        evicting.cancel()
        await asyncio.wait([evicting])
        booted[0].gate.set()
    assert [machine.closed for machine in booted] == [True, True]


def test_a_pool_refuses_a_second_event_loop_and_a_wrong_size(booted):
    pool = Pool()
    asyncio.run(filled(pool, SMALL))
    with pytest.raises(UsageError, match="another event loop"):
        asyncio.run(pool.take(SMALL))
    with pytest.raises(UsageError, match="aclose"):
        pool.close()
    with pytest.raises(UsageError, match="0 to 256"):
        Pool(-1)
    with pytest.raises(UsageError, match="takes a Pool"):
        AsyncEnv("humaneval/0", pool=2)
