import re
from pathlib import Path

import pytest

from pixelide.experiments.experiment import Experiment
from pixelide.experiments.file import READY
from pixelide.models.options import Options
from pixelide.tasks.catalog import find_tasks
from tests.runs import assert_refused, run, write_tasks

__all__ = ["run"]

FILE = """\
format = 1
tasks = ["tasks"]
out = "results"
repeats = 2
model = "small"
mode = "file-bash"
size = "1024x768"
tools = ["-bash"]
request = {top_p = 0.5}

[[conditions]]
name = "plain"

[[conditions]]
name = "rename"
tools = ["+rename"]
hint = '''Use
rename.'''
max_steps = 50
request = {seed = 1}
"""
VARIANTS = {
    "clean": FILE,
    "windows": "\ufeff" + FILE.replace("\n", "\r\n"),
    "capitals": re.sub(r"(?m)^(\[\[)?\w+(?= =|\]\])", lambda key: key[0].upper(), FILE),
    "spaced": "\n\n# Mine.\n" + FILE.replace(" = ", "\t=  ").rstrip(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_conditions_take_the_files_defaults_then_the_flags_then_their_own(tmp_path, variant):
    write_tasks(tmp_path / "tasks", 2)
    (tmp_path / "e.toml").write_bytes(VARIANTS[variant].encode())
    flags = {"model": "claude-x", "max_steps": 5, "tools": ["-wait"], "repeats": 3}
    experiment = Experiment.of([str(tmp_path / "e.toml")], flags)
    assert list(experiment.tasks) == [str(tmp_path / "tasks" / name) for name in "01"]
    assert (experiment.out, experiment.outline.repeats) == (tmp_path / "results", 3)
    plain, rename = experiment.setups.values()
    assert plain.options == Options(mode="file-bash", size=(1024, 768), tools=("-bash", "-wait"), max_steps=5)
    assert (plain.settings.agent, rename.settings.model) == ("anthropic", "claude-x")
    assert (rename.options.tools, rename.options.max_steps) == (("-bash", "-wait", "+rename"), 50)
    assert (rename.options.hint, rename.settings.request) == ("Use\nrename.", {"top_p": 0.5, "seed": 1})
    assert experiment.notes == ["The file sets max_steps for rename, so the flag does not apply there."]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("oops", "not valid TOML"),
        ("format = 2", "Upgrade pixelide"),
        ("repeat = 2", "Did you mean 'repeats'"),
        ("repeats = 0", "repeats"),
        ("trace = 'here'", "Unknown setting 'trace'"),
        ("tools = '-bash'", "takes a list"),
        ("[conditions]\nmode = 'text'", "conditions"),
        ("[[conditions]]\nname = 'a'\nmax_step = 3", "Condition 'a': Unknown setting 'max_step'"),
        ("[[conditions]]\nname = 3", "is no name"),
        ("[[conditions]]\nhint = 'a'\n[[conditions]]\nhint = 'b'", "Two conditions are called"),
        ("[[conditions]]\nname = 'a'\n[[conditions]]\nname = 'b'\ntools = ['-rename']", "come out the same"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, run, text, named):
    (tmp_path / "e.toml").write_text(text)
    assert_refused(run("e.toml", "humaneval/0", "--agent", "null"), named)
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("ladder --agent null --mode pure", "Every condition sets its own mode"),
        ("leave-one-tool-out --agent null --tool=-rename", "'all-tools' and 'no-rename' come out the same"),
        ("ladder --agent null --condition puer", "Did you mean 'pure'"),
        ("ladder", "Give --model or --agent"),
        ("lader --agent null", "Did you mean 'ladder'"),
        ("ladder specialists", "one experiment file"),
        ("missing.toml", "Cannot read missing.toml"),
        ("humaneval/0 --agent null --model x", "uses no model"),
        ("humaneval/0 --model x --price 3", "'price.output' is missing"),
        ("humaneval/0 --model x --price 1,2,3,4,5", "is no price"),
        ("humaneval/0 --agent null --max-cost nan", "max_cost"),
        ("humaneval/0 --agent null --set max_token=1", "Did you mean 'max_tokens'"),
        ("humaneval/0 --agent null --out /dev/null/run --dry-run", "no writable folder"),
        ("humaneval --agent null --repeats 10000", "Split it"),
    ],
)
def test_wrong_flags_are_refused_with_their_cause(run, arguments, named):
    assert_refused(run(*arguments.split()), named)


@pytest.mark.parametrize("name", ["ladder", "leave-one-tool-out"])
def test_a_ready_file_dry_runs_and_writes_nothing(tmp_path, run, name):
    result = run(name, "--agent", "reference", "--dry-run", "--json")
    assert result.data["tasks"] == len(find_tasks("lite"))
    assert all(each["to_play"] == result.data["tasks"] for each in result.data["conditions"])
    assert list(tmp_path.iterdir()) == []


def test_the_specialists_dry_run_with_a_bare_models_name_and_a_cap(run, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
    # OpenHands is too large for the default install.
    some = [f"--condition={name}" for name in ("pure", "file-bash", "mini-swe-agent")]
    result = run("specialists", *some, "--model", "claude-sonnet-4-5", "--max-cost", 9, "--dry-run", "--json")
    conditions = result.data["conditions"]
    assert [each["agent"] for each in conditions] == ["anthropic", "anthropic", "mini-swe-agent"]
    assert all(each["ceiling"] > 0 for each in conditions)


def test_the_ready_files_have_the_papers_set_up_and_leave_out_each_tool_once():
    setups = {name: Experiment.of([name, "humaneval/0"], {"model": "m"}).defined for name in READY}
    assert {(s.options.size, s.options.max_steps) for each in setups.values() for s in each} == {
        ((1920, 1080), 20)
    }
    whole, *rest = (setup.options.actions for setup in setups["leave-one-tool-out"])
    left_out = sorted(tool for actions in rest for tool in whole - actions)
    assert left_out == sorted(whole - Options(mode="file-bash").actions)


def test_the_manuals_file_is_valid(tmp_path):
    page = (Path(__file__).parents[2] / "docs/experiments.md").read_text()
    (tmp_path / "e.toml").write_text(re.findall(r"```toml\n(.*?)```", page, re.DOTALL)[0])
    write_tasks(tmp_path / "my-tasks", 1)
    assert list(Experiment.of([str(tmp_path / "e.toml")], {}).setups) == ["plain", "hint", "tool"]
