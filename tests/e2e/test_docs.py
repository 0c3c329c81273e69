import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import cli

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("page", "printed"),
    [("README.md", "\n1.0\n"), ("docs/environment.md", ", 0.0)]\n"), ("docs/agents.md", "1.0\n")],
)
def test_the_python_example_runs(page, printed):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    result = subprocess.run([sys.executable, "-c", example], capture_output=True, text=True, check=False)
    assert result.stderr == ""
    assert result.stdout.endswith(printed)


def test_the_list_of_actions_is_what_an_agent_is_told():
    _, listed = (ROOT / "docs/actions.md").read_text().split("\n\n", 1)
    assert listed == cli("actions", "--mode=assisted").stdout
