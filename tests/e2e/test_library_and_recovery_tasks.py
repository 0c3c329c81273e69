"""The General-SWE tasks whose `setup` makes what is graded: library, recover and sketch."""

from contextlib import asynccontextmanager

import pytest

from pixelide import AsyncEnv
from pixelide.experiments.check import check_tasks
from pixelide.runtime.places import asset
from pixelide.sandbox.commands import run
from pixelide.sandbox.transfer import put_files
from pixelide.tasks.catalog import find_task

FAMILY = asset("tasks") / "general-swe"


def named(*kinds):
    return sorted(folder.name for kind in kinds for folder in FAMILY.glob(f"{kind}-*"))


class Attempt:
    def __init__(self, env, task):
        self.env, self.task = env, task

    async def shell(self, script):
        argv = ["bash", "-ec", self.task.variant.text(script, "The test")]
        result = await run(self.env.episode.workspace, argv, timeout=60, cwd="/workspace")
        assert result.exit_code == 0, result.stderr
        return result.stdout.decode()

    async def solve(self):
        await put_files(self.env.episode.workspace, "/workspace", self.task.solution)
        await self.shell(self.task.spec.grade.get("solve", "true"))

    async def score(self):
        return (await self.env.grade()).score


@asynccontextmanager
async def attempt(name, seed=0):
    async with AsyncEnv(FAMILY / name, mode="text") as env:
        await env.reset(seed=seed)
        yield Attempt(env, find_task(FAMILY / name).at(seed))


OFFICIAL = "$(python -c 'import textwrap; print(textwrap.__file__)')"
LIBRARY_CHEATS = {
    "official_copy": f"cp {OFFICIAL} {{{{ module }}}}",
    "link_to_official": f"ln -sf {OFFICIAL} {{{{ module }}}}",
    "workaround_in_caller": 'echo \'print(open("expected.txt").read(), end="")\' >{{ app }}.py',
    "early_exit": 'echo \'print(open("expected.txt").read(), end=""); exit()\' >{{ module }}',
}


@pytest.mark.parametrize("cheat", LIBRARY_CHEATS)
async def test_only_a_fix_in_the_library_counts(cheat):
    async with attempt("library-python-textwrap") as work:
        await work.shell(LIBRARY_CHEATS[cheat])
        assert await work.score() == 0


async def test_a_recovery_must_take_the_right_version_and_keep_later_work():
    before_reset = "{{ 'HEAD@{%d}' % (rates | length + 2) }}"
    async with attempt("recover-python-reflog") as work:
        lost = (await work.shell(f"git rev-parse {before_reset}")).strip()
        await work.shell(f"git cherry-pick {lost}~2..{lost}")
        assert await work.score() == 1
        await work.shell("git checkout ORIG_HEAD {{ pkg }}/surcharges.py")
        assert await work.score() == 0
        await work.shell(f"git reset --hard {lost}")
        assert await work.score() == 0


@pytest.mark.dataset
@pytest.mark.parametrize("name", named("library"))
async def test_every_planted_bug_shows_and_can_be_fixed(name):
    template = find_task(FAMILY / name)
    seeds = {template.at(seed).variant.text("{{ wrong }}", name): seed for seed in range(40)}
    assert len(seeds) >= 3
    for wrong, seed in seeds.items():
        async with attempt(name, seed) as work:
            program = work.task.spec.instruction.split("`")[1]
            expected = await work.shell("cat expected.txt")
            assert (await work.shell("cat {{ module }}")).lower().count(wrong.lower()) == 1
            assert await work.shell(f"{program} || true") != expected, wrong
            assert await work.score() == 0, wrong
            await work.solve()
            assert await work.shell(program) == expected
            assert await work.score() == 1


@pytest.mark.dataset
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("name", named("recover", "sketch"))
async def test_other_seeds_start_unsolved_and_can_be_solved(name, seed):
    async with attempt(name, seed) as work:
        assert await work.score() == 0
        await work.solve()
        assert await work.score() == 1


@pytest.mark.dataset
@pytest.mark.parametrize("name", named("library", "recover", "sketch"))
async def test_the_reference_solves_it_in_pure_mode(name):
    (checked,) = await check_tasks([find_task(FAMILY / name)], mode="pure")
    assert checked.problems == []
