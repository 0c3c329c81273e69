import json

import pixelide
from tests.support import FIXED, HIDDEN_TEST, cli, write_double_task, write_task


def test_a_new_task_passes_its_check_and_a_folder_in_use_is_kept(tmp_path):
    assert cli("tasks", "new", tmp_path / "mine").returncode == 0
    assert "1 of 1 tasks pass" in cli("tasks", "check", tmp_path / "mine").stdout
    again = cli("tasks", "new", tmp_path / "mine")
    assert (again.returncode, "is in use" in again.stderr) == (1, True)


def test_check_names_each_way_in_which_a_task_cannot_be_trusted(tmp_path):
    history = f"git init -q . && printf %s '{FIXED}' | git hash-object -w --stdin"
    write_double_task(tmp_path / "unsolved", solution={"main.py": "def double(n):\n    return 0\n"})
    write_double_task(tmp_path / "solved", grade='kind = "command"\ncommand = "true"')
    write_double_task(tmp_path / "history", extra=f"setup = {json.dumps(history)}")
    write_double_task(tmp_path / "meant", extra=f"setup = {json.dumps(history)}\nfindable = ['solution/*']")
    copied = json.dumps(f"printf %s '{HIDDEN_TEST}' >~/copy")
    write_double_task(tmp_path / "copied", extra=f"setup = {copied}")
    result = cli("tasks", "check", tmp_path, "--json")
    problems = {each["task"].split("/")[-1]: " ".join(each["problems"]) for each in json.loads(result.stdout)}
    assert result.returncode == 1
    assert problems.pop("unsolved").startswith("The reference scores 0")
    assert problems == {
        "solved": "The untouched task scores full.",
        "history": "solution/main.py is readable in git's history.",
        "copied": "hidden/test_main.py is readable as /home/agent/copy.",
        "meant": "",
    }


def test_a_template_is_played_and_graded_by_the_episodes_seed(tmp_path):
    grade = 'kind = "command"\ncommand = "grep -qx {{ n }} a"'
    files = {"a": "", "wanted.jinja": "{{ n }}"}
    task = write_task(
        tmp_path / "t", files, solution={"a.jinja": "{{ n }}"}, grade=grade, extra='generator = "g"'
    )
    (task / "g").write_text("{% set n = number(1, 10**9) %}")
    with pixelide.Env(task, mode="text", trace=tmp_path / "traces") as env:

        def wanted(seed):
            _, info = env.reset(seed=seed)
            text = env.step({"type": "bash", "command": "tee a <wanted"})[0]["text"]
            assert env.grade().score == 1
            return text, pixelide.Trace(info["trace"]).episode.seed

        first, second, unseeded = wanted(1), wanted(2), wanted(None)
        assert len({first[0], second[0], unseeded[0]}) == 3
        assert wanted(unseeded[1]) == unseeded
    ran = cli(
        "run", task, "--agent=reference", "--mode=text", "--repeats=3", f"--out={tmp_path / 'run'}", "--json"
    )
    assert json.loads(ran.stdout)["solved"] == 3
