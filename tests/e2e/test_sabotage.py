"""An agent that interferes with our programs in its workspace is graded, and gets no second attempt."""

import pytest

from pixelide import AsyncEnv
from pixelide.workspace import helper
from tests.backends import foreign_image
from tests.support import bash, write_task

PASSES = 'kind = "command"\ncommand = "true"'


async def test_an_agent_that_keeps_killing_every_program_scores_0(tmp_path):
    async with AsyncEnv(write_task(tmp_path, grade=PASSES), mode="text") as env:
        await env.reset()
        await env.step(bash("setsid bash -c 'while :; do kill -9 -1; done' &>/dev/null & sleep 60"))
        ended = await env.step(bash("true"))
    assert (ended.truncated, ended.reward) == (True, 0)
    assert "keeps killing" in ended.info.grade.explanation


@pytest.mark.heavy
async def test_a_shell_that_never_answers_ends_the_episode(tmp_path, monkeypatch):
    with foreign_image("") as name:
        task = write_task(tmp_path, grade=PASSES, extra=f'image = "{name}"')
        async with AsyncEnv(task, mode="text", backend="docker") as env:
            await env.reset()
            mute = "rm /bin/bash; printf '#!/bin/sh\\nsleep 999' >/bin/bash; chmod +x /bin/bash; kill -9 -1"
            await env.step(bash(mute))
            monkeypatch.setattr(helper, "_PATIENCE", 0.1)
            ended = await env.step(bash("true"))
    assert ended.truncated
    assert "gave no answer" in ended.obs.error
