import asyncio
from itertools import pairwise
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

from pixelide import AsyncEnv
from pixelide.traces.holding import is_held
from tests.scripted_person import PERSON, files_of, visiting
from tests.support import act, key, typed, write_task

FILES = {"a.txt": "watermelon\n" + "\n" * 100, "b.txt": "moved\n", "box/c.txt": ""}
HASTY = "".join(chr(ord("a") + number * 7 % 26) for number in range(200))
# More characters than the keyboard has spare keys.
FOREIGN = "αβγδεζηθικλμνξοπρστυφχψω 雪🙂"


async def type_hastily(visitor):
    settler = visitor.take._episode.screen.settler
    glance = settler.glance

    async def slow_glance(waiting_for):
        await asyncio.sleep(0.3)
        return await glance(waiting_for)

    with patch.object(settler, "glance", slow_glance):
        visitor.keys("ctrl+End")
        for earlier, char in pairwise([None, *HASTY]):
            visitor.send("key_down", key=char)
            if earlier:
                visitor.send("key_up", key=earlier)
            await asyncio.sleep(0.01)
        visitor.keys("End")
        await visitor.until()


async def edit(visitor):
    await visitor.type(f"\nhelo\blo {FOREIGN}\nwat")
    visitor.keys("ctrl+ ")
    await visitor.find("option", "watermelon")
    visitor.keys("e", "Tab")
    visitor.send("paste", text="\npasted é")
    visitor.send("wheel", x=800, y=400, direction="up", notches=50)
    await visitor.until(lambda view: view.editor.visible_lines[0] == 1)
    left, top, _, _ = next(element.box for element in visitor.view.elements if element.role == "textbox")
    visitor.click((left + 20, top + 8))
    visitor.click((left + 21, top + 9))
    await visitor.until(lambda view: view.editor.selection == "watermelon")
    visitor.keys("K")


async def drag_and_use_menus(visitor):
    start, end = await visitor.find("treeitem", "b.txt"), await visitor.find("treeitem", "box")
    visitor.press(start)
    await visitor.glide(start, end, 8)
    visitor.release(end)
    visitor.click(await visitor.find("button", "Move"))
    visitor.click(await visitor.find("menuitem", "File"))
    await visitor.find("menuitem", "New Text File")
    visitor.move(await visitor.find("menuitem", "View"))
    visitor.move(await visitor.find("menuitem", "Appearance"))
    visitor.click(await visitor.find("menuitemcheckbox", "Status Bar"))


async def record(task, traces):
    async with visiting(task, traces) as visitor:
        visitor.click((800, 400))
        visitor.keys("q")
        for part in (type_hastily, edit, drag_and_use_menus):
            await part(visitor)

        await visitor.take.pause()
        stored = [{path: path.read_bytes() for path in visitor.take.folder.glob("*.json*")}]
        visitor.keys("x")
        await visitor.take._scribe.write()
        stored.append({path: path.read_bytes() for path in visitor.take.folder.glob("*.json*")})
        was_held = is_held(visitor.take.folder)
        visitor.take.resume()

        visitor.keys("ctrl+1", "ctrl+Home", "m", "n")
        visitor.take.note("<b>why</b>")
        visitor.send("key_down", key="Control")
        visitor.move((810, 410))
        grade = await visitor.take.end("finished", "done")
        saved, held = await visitor.files(), visitor.ide.display.pointer()[2]
    trace = visitor.trace
    steps = list(trace.steps())

    async with AsyncEnv(task, max_steps=None) as env:
        await env.reset()
        for step in steps[:-1]:
            assert not (await env.step(step.actions)).obs.error
        replayed = await files_of(env.episode.workspace)
        after_s = (await env.step(typed("s"))).info.editor.text
    return SimpleNamespace(
        trace=trace,
        steps=steps,
        grade=grade,
        saved=saved,
        held=held,
        stored=stored,
        was_held=was_held,
        replayed=replayed,
        after_s=after_s,
    )


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    """One scripted take, and its steps played again as an agent's."""
    folder = tmp_path_factory.mktemp("take")
    grade = 'kind = "command"\ncommand = "test -f box/b.txt"'
    return asyncio.run(record(write_task(folder / "task", FILES, open=["a.txt"], grade=grade), folder))


def test_c29_the_first_instants_input_is_recorded_with_an_earlier_frame(take):
    click, q = take.steps[:2]
    assert (click.actions, q.actions) == ([act("click", x=800, y=400)], [typed("q")])
    assert click.targets[0]["area"] == q.targets[0]["typed_into"][0]["area"] == "editor"
    assert np.array_equal(take.trace.frame(click.before), take.trace.frame(take.trace.episode.first))
    assert (click.before.settled, click.lag.inputs) == (True, 0)
    assert q.before.editor["text"] == FILES["a.txt"]
    assert q.before.marks


def test_c30_a_key_held_at_the_end_is_not_left_down(take):
    assert take.held == 0
    assert take.after_s.startswith("mnsK\n")


def test_c31_overlapping_keys_are_all_there_in_order_and_a_late_look_says_so(take):
    raw = list(take.trace.raw_input())
    assert HASTY in "".join(event["key"] for event in raw if event["kind"] == "key_down")
    for times in ([event["time"] for event in raw], [step.time for step in take.steps]):
        assert times == sorted(times)
    end = next(step for step in take.steps if step.actions == [key("End")])
    assert end.lag.inputs > 0
    assert not end.before.settled


def test_the_steps_replay_to_the_same_files(take):
    assert take.replayed == take.saved
    assert take.saved["box/b.txt"] == b"moved\n"
    text = take.saved["a.txt"].decode()
    assert text.startswith("mnK\n")
    assert text.endswith(f"\n{HASTY}\nhello {FOREIGN}\nwatermelon\npasted é")


def test_gestures_become_an_agents_actions_with_what_they_hit(take):
    actions = [action for step in take.steps for action in step.actions]
    assert key("BackSpace") in actions
    assert act("scroll", x=800, y=400, direction="up", amount=50) in actions
    assert [action.get("count") for action in actions if action["type"] == "click"][:2] == [None, 2]
    drag = next(number for number, step in enumerate(take.steps) if step.actions[0]["type"] == "drag")
    pointing = [
        (step.actions[0]["type"], step.hit and step.hit["name"]) for step in take.steps[drag : drag + 6]
    ]
    assert pointing == [
        ("drag", "b.txt"),
        ("click", "Move"),
        ("click", "File"),
        ("move", None),
        ("move", None),
        ("click", "Status Bar"),
    ]


def test_the_trace_has_the_person_the_ides_events_the_note_and_the_grade(take):
    episode = take.trace.episode
    assert (episode.person, episode.ending, episode.answer) == (PERSON, "finished", "done")
    assert episode.grade.score == take.grade.score == 1
    assert [step.number for step in take.steps] == list(range(1, episode.steps + 1))
    assert all(earlier.after == later.before for earlier, later in pairwise(take.steps))
    assert take.steps[-2].annotations == {"note": "<b>why</b>"}
    events = {(event["name"], event["subject"]) for step in take.steps for event in step.events}
    assert events >= {("edit", "a.txt"), ("save", "a.txt"), ("command", "editor.action.triggerSuggest")}
    assert take.trace.tally().features["completion"] == 1


def test_a_pause_blocks_input_and_records_nothing(take):
    assert take.stored[0] == take.stored[1]
    assert [typed("x")] not in [step.actions for step in take.steps]


def test_the_trace_is_held_against_deletion_until_it_is_closed(take):
    assert take.was_held
    assert not is_held(take.trace.folder)


async def test_what_is_typed_at_a_password_prompt_is_nowhere_in_the_trace(tmp_path):
    task = write_task(tmp_path / "task", {"a.txt": ""}, open=["a.txt"])
    async with visiting(task, tmp_path / "traces") as visitor:
        visitor.keys("ctrl+`")
        await visitor.until(lambda view: view.editor.terminal.endswith("$"))
        await visitor.type("read -sp Pass: p; read -sp Again: q; echo got ${#p} ${#q}\n")
        await visitor.until(lambda view: view.editor.terminal.endswith("Pass:"))
        await visitor.type("Z¶§x\b7\n")
        await visitor.until(lambda view: view.editor.terminal.endswith("Again:"))
        visitor.send("paste", text="Z¶§7\n")
        await visitor.until(lambda view: "got 4 4" in view.editor.terminal)

        box = "document.body.appendChild(Object.assign(document.createElement('input'), {type: 'password'}))"
        await visitor.ide.browser.devtools.call("Runtime.evaluate", {"expression": f"{box}.focus()"})
        await visitor.type("Z¶§7")
        visitor.send("paste", text="Z¶§7")
        await visitor.until()
    trace = visitor.trace
    assert (trace.episode.ending, trace.episode.grade) == ("stopped", None)
    steps = list(trace.steps())
    masked = [step.actions for step in steps if step.annotations.get("masked")]
    assert masked == [[typed("********\n")], [typed("********\n")], [typed("********")]]
    assert any(event["name"] == "terminal_start" for step in steps for event in step.events)
    assert not {event.get("key") for event in trace.raw_input()} & {"Z", "7", "x", "Backspace"}
    for path in trace.folder.glob("*.json*"):
        assert "\\u00b6" not in path.read_text(), path
