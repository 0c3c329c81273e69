"""What a trace counts on the real IDE. The tests of each feature check its other ways in."""

import pixelide
from tests.e2e.test_language_others import TYPESCRIPT
from tests.language import AGENT
from tests.support import act, key, palette, typed
from tests.uses import used_by

WORD = "[...document.querySelectorAll('.view-line span span')].findLast((span) => span.innerText == 'total')"


def go_to(place):
    return [key("ctrl+g"), typed(f"{place}\n")]


def refactor(kind):
    return act("run_command", command="editor.action.refactor", arguments=[{"kind": kind, "apply": "first"}])


def test_built_in_features_count_once_where_they_take_effect(ide, tmp_path):
    files = {**TYPESCRIPT, "other.ts": "export {};\n", "a.md": "# A\n"}
    vscode = ide(files, open=["use.ts"], trace=tmp_path / "traces", **AGENT)
    assert not used_by(vscode, *go_to("3:2"), key("F12"))
    assert not used_by(vscode, *go_to("3:32"), key("F2"), key("Escape"))
    box = vscode.evaluate(f"{WORD}.getBoundingClientRect().toJSON()")
    word = {"x": round(box["x"] + 10), "y": round(box["y"] + 8), "modifiers": ["ctrl"]}
    assert not used_by(vscode, act("move", **word), act("click", **{**word, "modifiers": []}))
    assert used_by(vscode, act("click", **word)) == ["definition"]
    assert vscode.editor["path"] == "price.ts"
    assert used_by(vscode, key("shift+F12"), key("Escape")) == ["references"]
    assert used_by(vscode, key("F2"), typed("sum\n"), key("F2"), typed("cost\n")) == ["rename", "rename"]

    selecting = [*go_to("2:12"), {**key("shift+Right"), "repeat": 5}]
    assert used_by(vscode, *selecting, key("ctrl+shift+r"), key("Enter"), typed("twice\n")) == ["extract"]
    assert used_by(vscode, key("ctrl+End"), typed("cst (1,2);"), *palette("Format Document")) == ["format"]
    assert not used_by(vscode, *palette("Format Document"))
    assert used_by(vscode, key("Home"), key("ctrl+period"), key("Enter")) == ["quick_fix"]
    assert used_by(vscode, key("ctrl+End"), typed("cos"), key("Tab")) == ["completion"]

    assert not used_by(vscode, *go_to("1:18"), refactor("refactor.move.file"), key("Escape"))
    assert used_by(vscode, refactor("refactor.move.file"), typed("other\n")) == ["move_to_file"]
    vscode.do(act("open", path="other.ts", line=3), key("ctrl+f"), typed("cost"), key("Escape"))
    assert used_by(vscode, refactor("refactor.move.newFile")) == ["move_to_file"]

    assert used_by(vscode, act("open", path="a.md"), key("ctrl+shift+v"), act("finish")) == ["preview"]
    assert pixelide.Trace(vscode.info["trace"]).episode.tally.features == {
        **dict.fromkeys(["debug", "profile", "sql"], 0),
        **dict.fromkeys(["definition", "references", "extract", "format", "quick_fix", "completion"], 1),
        "rename": 2,
        "move_to_file": 2,
        "preview": 1,
    }


def test_a_sloppy_agent_gets_exactly_its_mistakes_counted(ide, tmp_path):
    settings = {"files.readonlyInclude": {"locked.txt": True}}
    vscode = ide({"a.txt": "one\n", "locked.txt": ""}, marks=True, trace=tmp_path / "t", settings=settings)
    title_bar, side_bar = act("click", x=1050, y=16), act("click", x=200, y=500)
    text, gutter = act("click", x=700, y=400), act("click", x=385, y=102)
    vscode.do(text, typed("two"), gutter)
    vscode.do(side_bar, typed("12"))
    vscode.click("treeitem", "locked.txt")
    vscode.do(text, typed("lost"), key("Escape"))
    vscode.do(*palette("Toggle Terminal"), act("click", x=700, y=700), typed("#"), title_bar)
    vscode.do(title_bar)
    vscode.do(title_bar)
    vscode.do(act("screenshot"))
    vscode.do(act("screenshot"))
    assert vscode.attempt(act("click", x=9000, y=0))
    vscode.do(key("F7"), act("finish"))

    trace = pixelide.Trace(vscode.info["trace"])
    first, second, third, *_ = trace.steps()
    assert [target.get("area") for target in first.targets] == ["editor", None, "editor"]
    assert (first.targets[0]["element"]["role"], first.hit) == ("textbox", None)
    [place] = second.targets[1]["typed_into"]
    assert (place["role"], place["takes_text"]) == ("tree", False)
    assert third.targets == [{"area": "control", "element": third.hit}]
    assert trace.episode.tally.grounding == {
        "clicks": 9,
        "clicks_on_nothing": 4,
        "typings": 5,
        "typings_outside_input": 2,
        "inputs": 8,
        "no_effect": 3,
        "repeats": 1,
    }
    assert trace.episode.tally.faults["error"] == 1
