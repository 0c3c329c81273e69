"""`pixelide run --ray`, on a cluster of this machine."""

import asyncio
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from pixelide import Trace
from pixelide.experiments.store import RunFolder
from tests.ray_cluster import kill_tree, ray_cluster
from tests.runs import Paid, write_tasks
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


def test_killing_one_of_two_nodes_still_ends_with_every_episode_exactly_once(tmp_path):
    tasks, out, gate = write_tasks(tmp_path / "tasks", 6), tmp_path / "out", tmp_path / "gate"
    flags = [f"--agent={__name__}:Gated", "--mode=text", "--price=1000,0", f"--set=extra={{gate='{gate}'}}"]
    flags += ["--set=limits={cpus=1}", f"--out={out}", "--json"]
    with ray_cluster(2) as cluster:
        command = [sys.executable, "-m", "pixelide", "run", tasks, *flags, "--ray", cluster.address]
        with subprocess.Popen(command, cwd=ROOT, env=cluster.variables, stdout=subprocess.PIPE) as run:
            try:
                # Each episode asks for a node's one CPU, so with two under way there is one on each.
                until(lambda: sum(bool(f.stat().st_size) for f in out.glob("*/*/steps.jsonl")) == 2, 120)
                kill_tree(cluster.nodes[1])
                gate.touch()
                summary = json.loads(run.communicate(timeout=180)[0])
            finally:
                run.kill()
    assert (run.returncode, summary["graded"], summary["solved"]) == (0, 6, 6)
    traces = [Trace(folder) for folder in out.glob("episodes/*")]
    graded = Counter(trace.episode.task for trace in traces if trace.episode.grade)
    assert graded == {str(task): 1 for task in tasks.iterdir()}
    assert [len(list(trace.steps())) for trace in traces if not trace.episode.grade] == [1]
    (lost,) = RunFolder(out).failed_tries
    assert "Ray worker was lost" in lost.failure.message
    assert summary["spent"]["cost"] == 14  # The lost try's two replies are paid for too.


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
