"""`pixelide run --ray`, on a cluster of this machine."""

import asyncio
import json
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from pixelide import Trace
from pixelide.experiments.store import RunFolder
from tests.ray_cluster import kill_tree, ray_cluster
from tests.runs import Paid, assert_refused, run, write_tasks  # noqa: F401
from tests.support import cli, until, write_double_task

ROOT = Path(__file__).parents[2]


class Gated(Paid):
    """Holds back its last reply until the file `extra.gate` is there."""

    async def reset(self, brief):
        await super().reset(brief)
        self.gate = Path(brief.settings.extra["gate"])

    async def act(self, obs):
        while len(self.turns) == 1 and not self.gate.exists():
            await asyncio.sleep(0.02)
        return await super().act(obs)


def gated(gate, out):
    agent = [f"--agent={__name__}:Gated", "--price=1000,0", f"--set=extra={{gate='{gate}'}}"]
    return [*agent, "--mode=text", f"--out={out}", "--json"]


def under_way(out):
    return sum(bool(steps.stat().st_size) for steps in out.glob("episodes/*/steps.jsonl"))


def test_killing_one_of_two_nodes_still_ends_with_every_episode_exactly_once(tmp_path):
    tasks, out, gate = write_tasks(tmp_path / "tasks", 6), tmp_path / "out", tmp_path / "gate"
    flags = [*gated(gate, out), "--set=limits={cpus=1}"]
    with ray_cluster(2) as cluster:
        command = [sys.executable, "-m", "pixelide", "run", tasks, *flags, "--ray", cluster.address]
        with subprocess.Popen(command, cwd=ROOT, env=cluster.variables, stdout=subprocess.PIPE) as driver:
            try:
                # Each episode asks for a node's one CPU, so with two under way there is one on each.
                until(lambda: under_way(out) == 2, 120)
                kill_tree(cluster.nodes[1])
                gate.touch()
                summary = json.loads(driver.communicate(timeout=180)[0])
            finally:
                driver.kill()
    assert (driver.returncode, summary["graded"], summary["solved"]) == (0, 6, 6)
    traces = [Trace(folder) for folder in out.glob("episodes/*")]
    graded = Counter(trace.episode.task for trace in traces if trace.episode.grade)
    assert graded == {str(task): 1 for task in tasks.iterdir()}
    assert [len(list(trace.steps())) for trace in traces if not trace.episode.grade] == [1]
    (lost,) = RunFolder(out).failed_tries
    assert "Ray worker was lost" in lost.failure.message
    assert summary["spent"]["cost"] == 14  # The lost try's two replies are paid for too.


@pytest.mark.heavy
def test_a_run_is_stopped_capped_and_resumed_as_on_one_machine(tmp_path):
    tasks, out, gate = write_tasks(tmp_path / "tasks", 3), tmp_path / "out", tmp_path / "gate"
    with ray_cluster(1) as cluster:
        flags = ["run", tasks, *gated(gate, out), "--ray", cluster.address, "--jobs=1"]
        options = {"cwd": ROOT, "env": cluster.variables}
        with subprocess.Popen([sys.executable, "-m", "pixelide", *flags], **options) as driver:
            try:
                until(lambda: under_way(out), 120)
                driver.send_signal(signal.SIGINT)
                assert driver.wait(60) == 130
            finally:
                driver.kill()
        assert not list(cluster.folder.glob("pixelide-*"))
        gate.touch()
        capped, rest = cli(*flags, "--max-cost=4", **options), cli(*flags, **options)
    assert (capped.returncode, json.loads(capped.stdout)["solved"]) == (3, 1)
    assert (rest.returncode, json.loads(rest.stdout)["solved"]) == (0, 3)


def test_an_address_without_a_port_starts_no_cluster(run):  # noqa: F811
    assert_refused(run("humaneval/0", "--agent=null", "--ray="), "HOST:6379")


@pytest.mark.heavy
def test_an_ide_episode_comes_back_with_its_frames_and_a_task_too_large_is_refused(tmp_path):
    task, out = write_double_task(tmp_path / "task"), tmp_path / "out"
    with ray_cluster(1) as cluster:
        flags = ["--agent=reference", "--ray", cluster.address, "--out", out]
        refused = cli("run", task, *flags, "--set=limits={cpus=2}", env=cluster.variables)
        result = cli("run", task, *flags, "--json", env=cluster.variables)
    assert "asks for 2 CPUs" in refused.stderr
    assert result.returncode == 0, result.stderr
    (played,) = json.loads(result.stdout)["results"]
    trace = Trace(played["trace"])
    assert played["score"] == 1
    assert {trace.frame(step.after).shape for step in trace.steps()} == {(800, 1280, 3)}
