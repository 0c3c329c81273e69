import pytest

import pixelide
from pixelide.prompting import conversation
from tests.support import write_task


@pytest.mark.parametrize(
    ("agent", "model"), [("litellm", "any"), ("anthropic", "claude-sonnet-4-5"), ("openai", "gpt-5.4")]
)
def test_a_model_is_told_its_tasks_folder_and_network(tmp_path, agent, model):
    task = write_task(tmp_path, extra='work_root = "/testbed"\nnetwork = true')
    talk = conversation(pixelide.Env(task, mode="text").brief(agent=agent, model=model))
    talk.see(pixelide.Observation(instruction="Do it."))
    assert "Its files are in /testbed. You can reach the network." in str(talk.request())
