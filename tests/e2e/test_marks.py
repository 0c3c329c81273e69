import numpy as np

from tests.accessibility import audit
from tests.e2e.test_browser import markdown_with_green_picture
from tests.support import key, palette, typed

FORM = """<label>Name <input></label> <button onclick="this.textContent='Pressed'">Press me</button>
<a href="#top">Top</a> <input type="checkbox" aria-label="Agree">
<p style="margin-top: 3000px"><button>Far</button>"""
FILES = {
    "main.py": "import os\n\n\ndef main():\n    print(os.name)\n" * 30,
    "form.html": FORM,
    **markdown_with_green_picture(),
    **{f"module_{number:02}.py": "print(1)\n" for number in range(60)},
}


def screens(vscode):
    """Bring up one screen after another, naming each."""
    yield "editor and explorer"
    vscode.click("menuitem", "File")
    yield "menu"
    vscode.do(key("Escape"), key("Escape"), {"type": "click", "x": 800, "y": 300, "button": "right"})
    yield "context menu"
    vscode.do(key("Escape"), key("ctrl+shift+p"))
    yield "palette"
    vscode.do(key("Escape"), key("ctrl+h"), typed("os"))
    yield "find widget"
    vscode.do(key("Escape"), key("ctrl+shift+f"), key("ctrl+a"), typed("print"))
    yield "search"
    vscode.do(key("ctrl+shift+d"), key("ctrl+grave"))
    yield "terminal and debug view"
    vscode.do(
        typed("python -m http.server 8123\n"), key("ctrl+j"), *palette("Preferences: Open User Settings")
    )
    yield "settings"
    vscode.do(key("ctrl+w"), *palette("Help: About"))
    yield "dialog"
    vscode.do(key("Escape"), key("ctrl+p"), typed("a.md\n"), key("ctrl+k"), key("v"))
    yield "webview"
    vscode.env.run_command("simpleBrowser.show", "http://localhost:8123/form.html")
    vscode.until(lambda: vscode.marks("button", "Press me"))
    yield "page of another origin in a webview"
    vscode.do(*palette("Preferences: Open Keyboard Shortcuts"))
    yield "keyboard shortcuts"


def test_marks_lie_on_what_they_name_and_cover_the_accessibility_tree(shared_ide):
    vscode = shared_ide(FILES, marks=True)
    problems = {}
    for screen in screens(vscode):
        result = audit(vscode)
        print(f"{screen}: {result.marks} marks cover {result.coverage:.0%} of {result.controls} controls")
        if result.misplaced or result.coverage < 0.95:
            problems[screen] = result
    assert problems == {}


def test_covered_and_off_screen_controls_are_left_out(shared_ide):
    vscode = shared_ide(FILES, marks=True)
    assert [mark["id"] for mark in vscode.obs["marks"]] == list(range(1, len(vscode.obs["marks"]) + 1))
    assert vscode.marks("treeitem", "module_00.py")
    assert not vscode.marks("treeitem", "module_59.py")
    vscode.do(*palette("Help: About"))
    assert {"Copy", "OK"} <= {mark["name"] for mark in vscode.obs["marks"]}
    assert not vscode.marks("treeitem")
    vscode.click("button", "OK")
    assert vscode.marks("treeitem")


def test_marks_reach_into_menus_and_pages_in_webviews(shared_ide):
    vscode = shared_ide(FILES, marks=True)
    vscode.click("menuitem", "File")
    assert "Untitled-1" in vscode.click("menuitem", "New Text File")["tabs"]

    vscode.shell(
        "python -m http.server 8123 &>/dev/null & until (: </dev/tcp/127.0.0.1/8123); do sleep .1; done"
    )
    vscode.env.run_command("simpleBrowser.show", "http://localhost:8123/form.html")
    vscode.until(lambda: vscode.marks("button", "Press me"))
    assert not vscode.marks("button", "Far")
    vscode.click("button", "Press me")
    assert vscode.marks("button", "Pressed")
    vscode.click("textbox", "Name")
    vscode.do(typed("typed in a page"))
    assert vscode.info["settled"]


def test_the_marked_picture_outlines_each_mark_and_leaves_the_screenshot_alone(shared_ide):
    vscode = shared_ide(marks=True)
    changed = (vscode.obs["marked"] != vscode.obs["screenshot"]).any(axis=2)
    for mark in vscode.obs["marks"]:
        left, top, right, bottom = mark["box"]
        assert changed[top, left:right].mean() > 0.9
        assert changed[top:bottom, right - 1].mean() > 0.9
    assert changed.mean() < 0.1
    assert np.array_equal(vscode.obs["screenshot"], vscode.screen())
    assert "no mark 9999" in vscode.attempt({"type": "click", "mark": 9999})
