import asyncio
from itertools import pairwise

import numpy as np

from pixelide import AsyncEnv
from pixelide.experiments.replay import replay_async
from pixelide.sandbox.transfer import get_files
from tests.scripted_person import PERSON, visiting
from tests.support import act, key, typed, write_task

EDITOR = (800, 400)
FOREIGN = "αβγδεζηθικλμνξοπρστυφχψω 雪🙂"


async def test_c29_c30_c31_a_hasty_take_is_whole_and_replays(tmp_path, monkeypatch):
    task = write_task(tmp_path / "task", {"a.txt": ""}, open=["a.txt"])
    hasty = "".join(chr(ord("a") + number * 7 % 26) for number in range(200))
    async with visiting(task, tmp_path / "traces") as visitor:
        visitor.click(EDITOR)
        visitor.keys("q")
        await visitor.until()

        settler = visitor.take._episode.screen.settler
        glance = settler.glance

        async def slow_glance(waiting_for):
            await asyncio.sleep(0.3)
            return await glance(waiting_for)

        monkeypatch.setattr(settler, "glance", slow_glance)
        visitor.keys("End")
        for earlier, char in pairwise([None, *hasty]):
            visitor.send("key_down", key=char)
            if earlier:
                visitor.send("key_up", key=earlier)
            await asyncio.sleep(0.01)
        visitor.keys("Home")
        await visitor.until()
        await visitor.take.pause()
        stored = {path: path.read_bytes() for path in visitor.take.folder.glob("*.json*")}
        visitor.keys("x")
        visitor.take.resume()
        assert stored == {path: path.read_bytes() for path in stored}

        visitor.keys("m", "n")
        visitor.take.note("<b>why</b>")
        visitor.send("key_down", key="Control")
        visitor.move((810, 410))
        await visitor.take.end("stopped")
        assert visitor.ide.display.pointer()[2] == 0
        assert (await visitor.files())["a.txt"].decode() == f"mnq{hasty}"
        trace = visitor.trace

    steps = list(trace.steps())
    assert (trace.episode.person, trace.episode.ending, trace.episode.steps) == (
        PERSON,
        "stopped",
        len(steps),
    )
    click, q = steps[:2]
    assert (click.actions, q.actions) == ([act("click", x=800, y=400)], [typed("q")])
    assert click.targets[0]["area"] == "editor"
    for step in (click, q):
        assert np.array_equal(trace.frame(step.before), trace.frame(trace.episode.first))
        assert (step.before.editor["text"], bool(step.before.marks)) == ("", True)
    assert (click.before.settled, click.lag.inputs) == (True, 0)
    assert (q.before.settled, q.lag.inputs) == (False, 2)
    assert steps[-1].annotations == {"note": "<b>why</b>"}

    raw = list(trace.raw_input())
    assert "".join(e["key"] for e in raw if e["kind"] == "key_down") == f"qEnd{hasty}HomemnControl"
    for times in ([event["time"] for event in raw], [step.time for step in steps]):
        assert times == sorted(times)

    async with AsyncEnv(task, max_steps=None) as env:
        await env.reset()
        for actions in [*(step.actions for step in steps), [typed("s")]]:
            assert not (await env.step(actions)).obs.error
        assert env.episode.ide.display.pointer()[2] == 0
        assert (await get_files(env.episode.workspace, "/workspace"))[
            "a.txt"
        ].content.decode() == f"mnsq{hasty}"


async def test_menus_drags_corrections_and_suggestions_replay_to_the_same_files(tmp_path):
    files = {"a.txt": "watermelon\n" + "\n" * 100, "b.txt": "moved\n", "box/c.txt": ""}
    task = write_task(tmp_path / "task", files, open=["a.txt"])
    async with visiting(task, tmp_path / "traces") as visitor:
        visitor.keys("ctrl+End")
        await visitor.type(f"helo\blo {FOREIGN}\n")
        await visitor.until()
        visitor.keys("w", "a", "t", "ctrl+ ")
        await visitor.find("option", "watermelon")
        visitor.keys("e", "Tab")
        visitor.send("paste", text="\npasted é")
        visitor.send("wheel", x=800, y=400, direction="up", notches=50)
        await visitor.until(lambda view: view.editor.visible_lines[0] == 1)
        left, top, _, _ = next(e.box for e in visitor.view.elements if e.role == "textbox")
        visitor.click((left + 20, top + 8))
        visitor.click((left + 21, top + 9))
        await visitor.until(lambda view: view.editor.selection == "watermelon")
        visitor.keys("K")

        start, end = await visitor.find("treeitem", "b.txt"), await visitor.find("treeitem", "box")
        visitor.press(start)
        for share in np.linspace(0, 1, 8):
            visitor.move([round(a + (b - a) * share) for a, b in zip(start, end, strict=True)])
            await asyncio.sleep(0.03)
        visitor.release(end)
        visitor.click(await visitor.find("button", "Move"))

        visitor.click(await visitor.find("menuitem", "File"))
        visitor.move(await visitor.find("menuitem", "View"))
        visitor.move(await visitor.find("menuitem", "Appearance"))
        visitor.click(await visitor.find("menuitemcheckbox", "Status Bar"))
        await visitor.take.end("finished", "done")
        saved, trace = await visitor.files(), visitor.trace

    assert saved["a.txt"].decode() == "K" + "\n" * 101 + f"hello {FOREIGN}\nwatermelon\npasted é"
    assert saved["box/b.txt"] == b"moved\n"
    steps = list(trace.steps())
    actions = [action for step in steps for action in step.actions]
    assert steps[1].actions[:2] == [typed("helo"), key("BackSpace")]
    assert act("scroll", x=800, y=400, direction="up", amount=50) in actions
    assert act("click", x=left + 20, y=top + 8, count=2) in actions
    assert [a["type"] for a in actions[-7:]] == ["drag", "click", "click", "move", "move", "click", "finish"]
    assert [step.hit["name"].split()[0] for step in steps[-7:] if step.hit] == [
        "b.txt",
        "Move",
        "File",
        "Status",
    ]
    events = {(event["name"], event["subject"]) for step in steps for event in step.events}
    assert events >= {("edit", "a.txt"), ("save", "a.txt"), ("command", "editor.action.triggerSuggest")}
    assert trace.tally().features["completion"] == 1
    assert [step.number for step in steps] == list(range(1, trace.episode.steps + 1))
    replayed = await replay_async(trace.folder)
    assert not replayed.diverged, replayed.lines()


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
