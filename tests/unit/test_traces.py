import json
from datetime import UTC, datetime

import numpy as np
import pytest

import pixelide
from pixelide.models.results import Info, Observation
from pixelide.models.state import EditorState
from pixelide.traces.format import Header, Step
from pixelide.traces.writer import TraceWriter

FRAME = np.random.default_rng(0).integers(0, 256, (48, 64, 3), dtype=np.uint8)
ACTION = {"type": "from_a_later_release", "text": "\u2028 \ud800 雪"}


@pytest.fixture
def folder(tmp_path):
    writer = TraceWriter(tmp_path, "../odd name/1")
    seen = writer.store(
        Observation(instruction="", screenshot=FRAME), Info(settled=True, editor=EditorState())
    )
    now = datetime.now(UTC)
    writer.begin(
        Header(
            task="t", task_hash="", instruction="", seed=0, options={}, versions={}, started=now, first=seen
        )
    )
    for number in (1, 2):
        writer.append(
            Step(number=number, time=now, seconds=0, before=seen, given=None, actions=[ACTION], after=seen)
        )
    writer.close()
    assert writer.folder.parent == tmp_path
    return writer.folder


def test_a_trace_keeps_frames_losslessly_and_actions_that_it_does_not_know(folder):
    trace = pixelide.Trace(folder)
    assert [step.actions for step in trace.steps()] == [[ACTION], [ACTION]]
    assert np.array_equal(trace.frame(trace.episode.first), FRAME)


def test_a_step_cut_short_is_left_out_but_other_damage_is_an_error(folder):
    steps = folder / "steps.jsonl"
    whole = steps.read_bytes()
    steps.write_bytes(whole[:-20])
    assert [step.number for step in pixelide.Trace(folder).steps()] == [1]
    steps.write_bytes(whole[20:])
    with pytest.raises(pixelide.Error, match="Line 1"):
        list(pixelide.Trace(folder).steps())


def test_a_later_format_and_a_frame_outside_the_trace_are_refused(folder):
    trace = pixelide.Trace(folder)
    with pytest.raises(pixelide.Error, match="no frame's name"):
        trace.frame(trace.episode.first.model_copy(update={"frame": "../../picture"}))
    (folder / "episode.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(pixelide.Error, match="Upgrade"):
        pixelide.Trace(folder)


def test_format_1_still_opens_whole(folder):
    frame = pixelide.Trace(folder).episode.first.frame
    seen = {"frame": frame, "text": "x:1 y:2", "error": "", "marks": None, "editor": {"path": "a"}}
    seen |= {"settled": True, "recovered": False}
    header = {"format": 1, "task": "t", "task_hash": "", "instruction": "", "seed": 0, "options": {}}
    header |= {"versions": {}, "started": "2027-01-01T00:00:00+00:00", "first": seen}
    (folder / "episode.json").write_text(json.dumps(header))
    trace = pixelide.Trace(folder)
    first = trace.episode.first
    assert first.model_dump() == {
        **seen,
        "show_screenshot": True,
        "images": [],
        "outputs": [],
        "exit_code": None,
    }
    assert np.array_equal(trace.frame(first), FRAME)
