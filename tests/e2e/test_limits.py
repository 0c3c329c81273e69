"""Limits in episodes. Tests that take `backend` hold for any. Each excess is small and bounded."""

import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import pixelide
from pixelide import AsyncEnv, GraderError, Trace
from pixelide.models.errors import SandboxError
from pixelide.models.limits import Limits
from pixelide.sandbox import cgroups
from pixelide.sandbox.base import SiteSpec
from pixelide.sandbox.commands import run_script
from pixelide.sandbox.local import LocalBackend
from tests.backends import require
from tests.support import FIXED, Driver, act, alive, bash, descendants, typed, until, write_task

SMALL = {"memory_mb": 200, "processes": 40, "disk_mb": 20}
HOG = "python -c 'import time; held = b\"x\" * 400 * 2**20; time.sleep(30)'"
EXCESSES = {
    "processes": "for n in $(seq 120); do sleep 30 & done; wait",
    "memory_mb": HOG,
    # No one folder gets as much as the limit.
    "disk_mb": "for to in . /tmp ~ /dev/shm; do head -c 6M /dev/zero >$to/filler; done",
}
GREPS = 'kind = "command"\ncommand = "grep -q 2 main.py"'
needs_groups = pytest.mark.skipif(len(cgroups.parents()) < 3, reason="This user may not make control groups.")


@pytest.fixture(params=["local", "local without groups", "docker"])
def backend(request, monkeypatch):
    if request.param == "docker":
        return require("docker")
    if request.param == "local without groups":
        monkeypatch.setattr(cgroups, "parents", dict)
    elif not cgroups.parents():
        pytest.skip("This user may not make control groups.")
    return "local"


@pytest.mark.parametrize("limit", EXCESSES)
async def test_an_excess_ends_its_own_episode_which_is_graded_while_a_neighbour_goes_on(
    backend, limit, tmp_path
):
    task = write_task(tmp_path / "task", {"main.py": ""}, grade=GREPS)
    options = {"mode": "text", "backend": backend, "limits": SMALL, "trace": tmp_path / "traces"}
    async with AsyncEnv(task, **options) as greedy, AsyncEnv(task, **options) as neighbour:
        await greedy.reset()
        await neighbour.reset()
        assert not (await greedy.step(act("write", path="main.py", text=FIXED))).truncated

        ended = await greedy.step(bash(EXCESSES[limit]))
        assert (ended.truncated, ended.terminated, ended.reward) == (True, False, 1)
        assert f"limit of {SMALL[limit]} " in ended.obs.error
        assert f"({limit})" in ended.info.limit_reached

        calm = await neighbour.step(
            bash("head -c 10M /dev/zero >file && seq 20 | xargs -P 20 -n 1 true; echo ok")
        )
        assert (calm.obs.text.strip(), calm.obs.error, calm.truncated) == ("ok", "", False)
    header = Trace(ended.info.trace).episode
    assert (header.ending, header.limit_reached) == ("limit", ended.obs.error)
    assert header.limits[limit] == SMALL[limit]
    assert limit not in header.unenforced


async def test_code_that_reaches_a_limit_under_the_grader_scores_0_unless_the_solution_does_too(
    backend, tmp_path
):
    grade, limits = 'kind = "command"\ncommand = "bash run.sh; true"', "limits = {memory_mb = 200}"
    fair = write_task(tmp_path / "fair", {"run.sh": HOG}, solution={"run.sh": ""}, grade=grade, extra=limits)
    async with AsyncEnv(fair, mode="text", backend=backend) as env:
        await env.reset()
        verdict = await env.grade()
        assert verdict.score == 0
        assert "limit of 200 MB of memory" in verdict.explanation
    unfair = write_task(tmp_path / "unfair", {"run.sh": HOG}, solution={"a": ""}, grade=grade, extra=limits)
    async with AsyncEnv(unfair, mode="text", backend=backend) as env:
        await env.reset()
        with pytest.raises(GraderError, match=r"Even the solution.*memory_mb"):
            await env.grade()


async def test_a_limit_reached_between_steps_is_in_the_trace_and_not_in_a_restored_branch(tmp_path):
    options = {"mode": "text", "limits": SMALL, "trace": tmp_path / "traces"}
    async with AsyncEnv(write_task(tmp_path / "task"), **options) as env:

        async def fill():
            await run_script(env.episode.workspace, EXCESSES["disk_mb"], timeout=30, cwd="/workspace")

        await env.reset()
        point = await env.checkpoint()
        await fill()
        await env.restore(point)
        calm = await env.step(bash("true"))
        assert not calm.truncated
        await fill()
        await env.stop()
    assert "(disk_mb)" in Trace(calm.info.trace).episode.limit_reached


async def test_a_setup_that_reaches_a_limit_is_the_tasks_fault(backend, tmp_path):
    extra = f"limits = {{disk_mb = 20}}\nsetup = '{EXCESSES['disk_mb']}'"
    async with AsyncEnv(write_task(tmp_path, extra=extra), mode="text", backend=backend) as env:
        with pytest.raises(pixelide.TaskError, match=r"disk_mb.*before the first step"):
            await env.reset()


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("limit", "value", "command"),
    [
        ("processes", 200, "for n in $(seq 400); do sleep 60 & done"),
        ("memory_mb", 900, HOG.replace("400", "1200")),
        ("disk_mb", 100, "head -c 120M /dev/zero >/tmp/filler"),
    ],
)
def test_the_desk_outlives_an_excess_in_the_terminal(backend, limit, value, command, tmp_path):
    task = write_task(tmp_path, {"main.py": ""}, open=["main.py"], grade=GREPS)
    with pixelide.Env(
        task, backend=require(backend, desk=True), limits={limit: value}, max_steps=None
    ) as env:
        vscode = Driver(env)
        vscode.do(typed("2"), "xdotool key ctrl+grave")
        until(
            lambda: vscode.attempt(typed(f"{command}\n")) or until(lambda: vscode.attempt(act("screenshot")))
        )
        assert f"({limit})" in vscode.obs["error"]
        assert (vscode.truncated, vscode.reward) == (True, 1)
        assert vscode.obs["screenshot"].std() > 5


SHARING = {
    "forked workers": "held = b'x' * 60 * 2**20; os.fork(); os.fork(); os.fork(); time.sleep(0.4)",
    "a mapped file": "file = open('/dev/shm/a', 'w+b'); file.truncate(120 * 2**20); "
    "held = mmap.mmap(file.fileno(), 0); held[::4096] = bytes(120 * 256); time.sleep(0.4)",
    # Opening the pipe holds the child between its vfork and its exec.
    "a starting child": "held = b'x' * 120 * 2**20; os.mkfifo('/tmp/p'); "
    "os.system('sleep 0.4 && : >/tmp/p &'); "
    "os.posix_spawn('/bin/true', ['true'], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, '/tmp/p', 0, 0)])",
}


@pytest.mark.parametrize("case", SHARING)
async def test_the_watcher_counts_shared_memory_once(case, monkeypatch):
    monkeypatch.setattr(cgroups, "parents", dict)
    site = await LocalBackend().start(SiteSpec(limits=Limits(memory_mb=200)))
    try:
        script = f'python -c "import mmap, os, time; {SHARING[case]}"'
        assert (await run_script(site.workspace, script, timeout=30, cwd="/")).exit_code == 0
        assert await site.limit_reached() is None
    finally:
        await site.close()


async def test_a_cpu_limit_that_the_host_cannot_hold_is_in_the_trace(monkeypatch, tmp_path):
    monkeypatch.setattr(cgroups, "parents", dict)
    async with AsyncEnv("humaneval/0", mode="text", limits={"cpus": 0.5}, trace=tmp_path) as env:
        assert list(Trace((await env.reset()).info.trace).episode.unenforced) == ["cpus"]


async def test_a_site_with_a_stopped_program_closes():
    site = await LocalBackend().start(SiteSpec())
    await site.workspace.spawn(["sh", "-c", "kill -STOP $$"])
    until(
        lambda: [
            each for each in alive(descendants()) if (each.name(), each.status()) == ("nsenter", "stopped")
        ]
    )
    await asyncio.wait_for(site.close(), 30)


def groups_of(pid):
    return [
        group
        for parent in cgroups.parents().values()
        for group in parent.folder.glob(f"pixelide-site-{pid}-*")
    ]


@needs_groups
async def test_a_busy_program_is_slowed_and_closing_leaves_no_group():
    site = await LocalBackend().start(SiteSpec(limits=Limits(cpus=0.1)))
    try:
        script = "TIMEFORMAT=%P; time for ((n = 0; n < 30000; n++)); do :; done"
        percent = float((await run_script(site.workspace, script, timeout=60, cwd="/")).stderr)
        assert percent < 30
        assert (list(site.unenforced), await site.limit_reached()) == ([], None)
        assert groups_of(os.getpid())
    finally:
        await site.close()
    assert not groups_of(os.getpid())


THREADS = "python -c 'import threading as t; [t.Timer(0.2, int).start() for _ in range(40)]'"


@needs_groups
@pytest.mark.heavy
@pytest.mark.parametrize(("limit", "most"), [("processes", 30), ("memory_mb", 100)])
async def test_a_shortage_in_the_whole_job_is_an_error_and_no_score(limit, most, monkeypatch, tmp_path):
    command = THREADS if limit == "processes" else HOG
    parent = cgroups.parents()[limit]
    job = parent.folder / f"pixelide-test-{os.getpid()}"
    job.mkdir()
    try:
        if parent.version == 2 or (limit == "processes" and not (job / "pids.peak").exists()):
            pytest.skip("This needs version 1 of control groups, and Linux 6.1.")
        name, value = next(iter(cgroups.settings(limit, most, 1).items()))
        (job / name).write_text(str(value))
        monkeypatch.setattr(cgroups, "parents", lambda: {limit: cgroups.Parent(job, 1)})
        task = write_task(tmp_path, {"run.sh": command}, grade='kind = "command"\ncommand = "bash run.sh"')
        async with AsyncEnv(task, mode="text", backend="local") as env:
            await env.reset()
            with pytest.raises(SandboxError, match=f"the job ran out.*{limit}"):
                await env.grade()
    finally:
        job.rmdir()


OWNER = """
import asyncio, time
from pixelide.sandbox.base import SiteSpec
from pixelide.sandbox.local import LocalBackend

async def main():
    site = await LocalBackend().start(SiteSpec())
    sleeper = await site.workspace.spawn(["sh", "-c", "echo; kill -STOP $$"])
    print(await sleeper.stdout.readline(), flush=True)
    await sleeper.wait()

asyncio.run(main())
"""


@needs_groups
def test_sigkill_leaves_no_group():
    with subprocess.Popen([sys.executable, "-c", OWNER], stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        assert groups_of(owner.pid)
        owner.send_signal(signal.SIGKILL)
    until(lambda: not groups_of(owner.pid))


def test_version_2_is_used_only_where_the_bridges_group_hands_controllers_down(tmp_path):
    mounts = f"30 24 0:26 / {tmp_path} rw shared:4 - cgroup2 cgroup2 rw,nsdelegate"
    (own := Path(tmp_path, "job")).mkdir()
    (own / "cgroup.subtree_control").write_text("\n")
    assert cgroups.find_parents("0::/job", mounts) == {}
    (own / "cgroup.subtree_control").write_text("memory pids\n")
    parent = cgroups.Parent(own, 2)
    assert cgroups.find_parents("0::/job", mounts) == {"memory_mb": parent, "processes": parent}
