import asyncio
from types import SimpleNamespace

import pytest

from pixelide import AsyncEnv, Pool, UsageError
from pixelide.env import pool as module
from pixelide.env import spare
from pixelide.env.machine import Restless
from pixelide.env.spare import Order
from pixelide.models.errors import DeskError
from pixelide.tasks.catalog import find_task
from tests.support import write_task

SMALL, LARGE = (
    SimpleNamespace(size=size, extensions={}, site=SimpleNamespace(ide=True, network=False))
    for size in (1, 2)
)


@pytest.fixture
def booted(monkeypatch):
    machines = []

    class Machine:
        well, closed, gate, task = True, False, None, None

        def __init__(self, blueprint):
            self.blueprint = blueprint

        @classmethod
        async def boot(cls, blueprint):
            return await cls(blueprint).start(ahead=False)

        async def start(self, *, ahead, is_awaited=None):
            if ahead and getattr(self.blueprint, "fails_ahead", False):
                raise DeskError("Xvfb did not start.")
            if ahead and self.gate:
                await self.gate.wait()
            machines.append(self)
            self.ahead = ahead
            return self

        def give_way(self, on):
            self.gives_way = on

        async def load_ahead(self, task):
            if task.spec.setup:
                raise Restless("Its setup leaves a program running.")
            self.task = task

        async def is_well(self):
            return self.well

        async def close(self):
            if self.gate:
                await self.gate.wait()
            self.closed = True

    monkeypatch.setattr(module, "Machine", Machine)
    monkeypatch.setattr(spare, "Machine", Machine)
    monkeypatch.setattr(module.Blueprint, "of", lambda *_: SMALL)
    return machines


async def filled(pool, blueprint):
    await pool.replenish(blueprint)
    await asyncio.wait([*(each.ready for each in pool._spares), *pool._ending])


@pytest.fixture
def tasks(tmp_path):
    for name in "abcd":
        (tmp_path / name).mkdir()
    return {name: find_task(write_task(tmp_path / name, {"file": name})) for name in "abcd"}


async def reset(pool, task):
    """How it was served: loaded ahead, warm or cold."""
    machine = await pool.take(SMALL, await Order.of(task, SMALL))
    assert machine.task is None or machine.task.workspace == task.workspace
    await pool.replenish(SMALL)
    return "L" if machine.task else "w" if machine.ahead else "c"


@pytest.mark.parametrize(
    ("size", "asked", "served"),
    [
        (1, "abcdabcd", "cwwwwwww"),
        (1, "aaaaaa", "cwLLLL"),
        (1, "aaaaaabbbbbbcccccc", "cwLLLLcLLLLLwLLLLL"),
        (2, "aaaaaabbb", "cwLLLLwLL"),
        (1, "aabccdaab", "cwcwwwwww"),
    ],
)
async def test_a_task_that_keeps_coming_is_loaded_ahead(booted, tasks, size, asked, served):
    async with Pool(size) as pool:
        assert "".join([await reset(pool, tasks[name]) for name in asked]) == served


async def test_expected_tasks_are_loaded_in_turn_and_nothing_else_is_started(booted, tasks):
    async with Pool(2, guess=False) as pool:
        await pool.aexpect(tasks["a"], times=2)
        await pool.aexpect(tasks["b"].folder)
        await pool.aexpect(tasks["c"].folder)
        assert [await reset(pool, tasks[name]) for name in "adbac"] == ["L", "c", "L", "L", "L"]
        assert not pool._spares
    assert len(booted) == 5


@pytest.mark.parametrize(("told", "served"), [("aexpect", "L"), ("awarm", "w")])
async def test_a_guess_makes_room_for_what_the_pool_is_told(booted, tasks, told, served):
    async with Pool(1) as pool:
        assert [await reset(pool, tasks["a"]) for _ in range(3)] == ["c", "w", "L"]
        await getattr(pool, told)(tasks["b"])
        assert await reset(pool, tasks["b"]) == served


async def test_a_guess_that_is_then_expected_counts_as_that_reset(booted, tasks):
    async with Pool(1) as pool:
        assert [await reset(pool, tasks["a"]) for _ in range(3)] == ["c", "w", "L"]
        await pool.aexpect(tasks["a"])
        await pool.aexpect(tasks["b"])
        assert [await reset(pool, tasks[name]) for name in "ab"] == ["L", "L"]


async def test_a_setup_with_a_network_waits_for_its_reset_and_each_gets_an_empty_spare(
    booted, tmp_path, monkeypatch
):
    monkeypatch.setattr(SMALL.site, "network", True)
    task = find_task(write_task(tmp_path, extra='setup = "reset-the-server"'))
    async with Pool(1, guess=False) as pool:
        await pool.aexpect(task, times=3)
        assert not pool._spares[0].order
        assert [await reset(pool, task) for _ in range(3)] == ["w", "w", "w"]
        assert not pool._spares


async def test_a_task_that_was_edited_since_it_was_expected_gets_another_machine(booted, tasks):
    async with Pool(1) as pool:
        await pool.aexpect(tasks["a"])
        (tasks["a"].folder / "workspace/file").write_text("edited")
        assert await reset(pool, tasks["a"].unread()) == "c"


async def test_a_task_that_does_not_keep_gets_an_empty_spare(booted, tmp_path):
    task = find_task(write_task(tmp_path, extra='setup = "serve &"'))
    async with Pool(1) as pool:
        await pool.aexpect(task)
        await pool.awarm(task)
        assert await reset(pool, task) == "w"
        assert booted[0].closed


async def test_a_spare_gives_way_until_it_is_asked_for(booted):
    gate = module.Machine.gate = asyncio.Event()
    async with Pool(1) as pool:
        await pool.replenish(SMALL)
        machine = pool._spares[0]._machine
        while not getattr(machine, "gives_way", False):
            await asyncio.sleep(0)
        taking = asyncio.create_task(pool.take(SMALL))
        await asyncio.sleep(0)
        assert not machine.gives_way
        gate.set()
        assert await taking is machine


async def test_a_spare_that_is_asked_for_does_not_wait_its_turn(booted):
    async with Pool(1) as pool:
        pool._turns = asyncio.Semaphore(0)
        await pool.replenish(SMALL)
        assert (await pool.take(SMALL)).ahead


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
        await asyncio.wait(pool._ending)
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


async def test_a_spare_that_makes_room_is_closed_though_nobody_waits(booted):
    async with Pool(1) as pool:
        await filled(pool, SMALL)
        booted[0].gate = asyncio.Event()
        await pool.replenish(LARGE)
        await pool._spares[0].ready
        assert not booted[0].closed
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
