"""Actions that send no input."""

import asyncio

from pixelide.models.actions import Finish, Screenshot, Wait
from pixelide.tools.context import StepContext, perform


@perform.register
async def _screenshot(action: Screenshot, step: StepContext) -> None:
    """Every step ends with one."""


@perform.register
async def _wait(action: Wait, step: StepContext) -> None:
    await (step.desk.terminals.wait if step.desk else asyncio.sleep)(action.seconds)


@perform.register
async def _finish(action: Finish, step: StepContext) -> None:
    step.finished, step.answer = True, action.answer
