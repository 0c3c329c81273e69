"""Which look a person's click gets as its `before`."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from unittest.mock import AsyncMock, Mock

import numpy as np
import pytest

from pixelide.ide.settle import View
from pixelide.models.actions import MouseDown, Move
from pixelide.models.state import EditorState, Element
from pixelide.recorder.glances import Watcher
from pixelide.recorder.steps import Steps
from pixelide.recorder.strokes import Stroke

TAB = Element(role="tab", name="a.txt", box=(0, 0, 20, 10), point=(5, 5))
CLOSE = Element(role="button", name="Close", box=(15, 0, 20, 10), point=(17, 5))
TOAST = Element(role="dialog", name="Done", box=(80, 80, 99, 99), point=(90, 90))
PLAIN = View(np.zeros((100, 100, 3), np.uint8), [TAB], EditorState(), [])
LIT = replace(PLAIN, frame=np.pad(np.ones((10, 20, 3), np.uint8), ((0, 90), (0, 80), (0, 0))))
LIT = replace(LIT, elements=[TAB, CLOSE])


async def chosen(first=PLAIN, then=LIT, point=TAB.point, *, inputs=0, still_for=0, after_step=False):
    settler = Mock(glance=AsyncMock(side_effect=[first, then]))
    watcher = Watcher(Mock(settler=settler, ide=Mock(take_restarts=bool)), 1)
    await watcher.look([])
    watcher._unaimed = replace(watcher.latest, at=time.monotonic() - still_for - 1)
    watcher.pointed_at, watcher.inputs = time.monotonic() - still_for, inputs
    await watcher.look([])
    steps = Steps(Mock(), 20, datetime.now(UTC), 0)
    if after_step:
        steps.add(Stroke(Move(x=70, y=70), at=time.monotonic(), revealed=True), watcher.moment())
    steps.add(Stroke(MouseDown(x=point[0], y=point[1]), at=time.monotonic()), watcher.moment())
    return steps._drafts[-1].moment.glance.view


async def test_a_background_job_is_recorded_without_its_arguments():
    view = replace(PLAIN, running=("make test", "curl -u me:secret &"))
    watcher = Watcher(
        Mock(settler=Mock(glance=AsyncMock(return_value=view)), ide=Mock(take_restarts=bool)), 1
    )
    await watcher.look([])
    Steps(recording := Mock(), 20, datetime.now(UTC), 0)._store(watcher.moment())
    assert recording.store.call_args.args[0].running == ("make test", "curl &")


async def test_a_click_gets_the_frame_from_before_its_target_lit_up():
    assert await chosen() is PLAIN


@pytest.mark.parametrize(
    "case",
    [
        {"point": CLOSE.point},
        {"point": (50, 50)},
        {"inputs": 1},
        {"still_for": 3},
        {"after_step": True},
        {"first": replace(PLAIN, waiting_for=["a timer"])},
        {"then": replace(LIT, elements=[TAB, TOAST])},
        {"then": replace(LIT, editor=EditorState(terminal="passed"))},
        {"then": replace(LIT, frame=PLAIN.frame + 1)},
    ],
)
async def test_it_keeps_the_latest_frame_where_more_than_pointing_may_have_changed_it(case):
    assert await chosen(**case) is case.get("then", LIT)
