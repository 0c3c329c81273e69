import json

from tests.support import cli, write_double_task


def test_real_runs_are_reported_and_compared(tmp_path):
    task = write_double_task(tmp_path / "mine/double")
    runs = [tmp_path / agent for agent in ("null", "reference")]
    for run in runs:
        assert cli("run", task, "--agent", run.name, "--mode", "text", "--out", run).returncode == 0

    null, reference = json.loads(cli("report", *runs, "--json").stdout)["conditions"]
    assert (null["families"]["mine"]["score"], reference["overall"]["score"]) == (0, 1)
    assert reference["overall"]["activity"]["action_shares"]["file"]["rate"] == 1
    said = cli("compare", *runs).stdout
    assert "+100.0" in said and "cannot tell" in said
