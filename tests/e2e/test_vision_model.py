"""A real, tiny vision model plays. Run with `pytest -m heavy -s tests/e2e/test_vision_model.py`.

The first run makes a venv with torch in the user's cache. PIXELIDE_TORCH_PYTHON names another Python.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import platformdirs
import pytest

from pixelide.models.agents import Usage
from tests.support import played, write_double_task

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
PACKAGES = ("torch==2.13.0", "transformers==5.27.1", "pillow")
EPISODES = [
    ({}, {"dialect": "pyautogui", "coordinates": "0-1"}),
    ({"marks": True}, {"dialect": "json"}),
    ({}, {"dialect": "ui-tars", "coordinates": "0-1000"}),
]


def python_with_torch():
    if given := os.environ.get("PIXELIDE_TORCH_PYTHON"):
        return given
    venv = platformdirs.user_cache_path("pixelide-tests") / "torch"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/pip", "install", "--quiet", *PACKAGES], check=True)
    return venv / "bin/python"


@pytest.fixture
def server():
    command = [python_with_torch(), "-P", Path(__file__).parents[1] / "vision_server.py", MODEL]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        yield process
        process.kill()


@pytest.mark.heavy
@pytest.mark.timeout(1800)
async def test_three_episodes_end_graded_with_the_servers_token_counts(server, tmp_path):
    where = {"model": MODEL, "base_url": f"http://127.0.0.1:{int(server.stdout.readline())}/v1"}
    task = write_double_task(tmp_path / "task")
    for options, settings in EPISODES:
        options = {"max_steps": 2, **options}
        trace = await played(
            task, tmp_path / "traces", options, agent="litellm", max_tokens=32, **where, **settings
        )
        steps = list(trace.steps())
        counted = [json.loads(server.stdout.readline()) for _ in steps]
        total = sum((Usage(**step.annotations["usage"]) for step in steps), Usage())
        print(settings, total, trace.episode.grade.score, *counted, sep="\n  ")

        assert trace.episode.grade is not None and trace.episode.agent_error is None
        assert total.input_tokens == sum(reply["prompt_tokens"] for reply in counted) > 0
        assert total.output_tokens == sum(reply["completion_tokens"] for reply in counted) > 0
        assert all(reply["images"] for reply in counted)
    server.kill()
    assert server.stdout.read() == "", "The server answered a request that no trace counts."
