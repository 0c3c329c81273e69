"""What is loaded before a shell step, and what must work although it is loaded late."""

import os
import subprocess
import sys

import pytest
from typer.main import get_command

from pixelide.cli.commands import app
from pixelide.cli.printing import harmless
from pixelide.cli.stepping import read_plain
from pixelide.models.errors import UsageError
from pixelide.serve.client import session_folder
from tests.support import cli, write_task

STEP = """
import sys
known = set(sys.modules)
from pixelide.cli.app import main
main()
print(*(name for name in set(sys.modules) - known if not name.startswith("pixelide")))
"""


def python(code, *arguments, **options):
    command = [sys.executable, "-W", "error", "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def test_a_step_from_the_shell_imports_no_library(tmp_path):
    options = {"env": {**os.environ, "XDG_STATE_HOME": str(tmp_path), "PIXELIDE_EPISODE": "é.1"}}
    task = write_task(tmp_path / "task")
    assert cli("start", task, "--mode=text", "--trace", tmp_path / "traces", **options).returncode == 0
    try:
        said = python(STEP, "step", '{"type": "bash", "command": "echo 雪"}', **options)
    finally:
        assert "score: " in cli("stop", **options).stdout
    assert set(said.split()) - {"_socket"} == {"雪"}


@pytest.mark.parametrize(
    "arguments",
    [["a", "b c"], ["--json", "a"], ["a", "--name", "--json"], ["--name=x", "a", "--name", "y", "--json"]],
)
def test_a_plain_step_is_read_as_the_library_reads_it(arguments):
    read = get_command(app).commands["step"].make_context("step", list(arguments)).params
    assert read_plain(["step", *arguments]) == ("step", list(read["actions"]), read["name"], read["as_json"])


@pytest.mark.parametrize(
    "arguments", ["", "run", "stop a", "step --json", "step a --help", "step a --name", "step -- a"]
)
def test_any_other_command_is_left_to_the_library(arguments):
    assert read_plain(arguments.split()) is None


@pytest.mark.parametrize("name", ["", "..", "-a", "a/b", "a\n", "a" * 65])
def test_an_episodes_name_stays_in_its_folder(name):
    with pytest.raises(UsageError, match="cannot name"):
        session_folder(name)


def test_what_a_terminal_would_obey_is_made_visible():
    assert harmless("\x1b[2J\r\x9b\ud800\t雪\n") == "\\x1b[2J\\r\\x9b\\ud800\t雪\n"


@pytest.mark.parametrize(
    "imports",
    [
        "import gymnasium, pixelide",
        "import pixelide, sys, importlib.util as u; u.find_spec('gymnasium'); "
        "assert 'gymnasium' not in sys.modules; import gymnasium.vector",
        "import pixelide, sys; sys.meta_path.reverse(); import gymnasium; pixelide.Env",
    ],
)
def test_gymnasium_knows_the_environment_whichever_is_imported_first(imports):
    assert python(f"{imports}; print(gymnasium.spec('pixelide/Task-v0').name)") == "Task\n"


OVERTAKEN_IMPORT = """
import sys
from importlib.machinery import PathFinder

import pixelide

class Slow:
    def find_spec(self, name, *_):
        if name == "this":
            import gymnasium  # As another thread may, just now.

sys.meta_path.insert(sys.meta_path.index(PathFinder), Slow())
import this
"""


def test_loading_gymnasium_leaves_an_import_that_is_under_way_its_finders():
    assert "Zen" in python(OVERTAKEN_IMPORT)
