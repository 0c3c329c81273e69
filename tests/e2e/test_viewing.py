"""Previews and the other ways to see, judged on pixels."""

from io import BytesIO

import numpy as np
from PIL import Image

from tests.support import key, needs_toolchain, palette, typed, write_task
from tests.uses import uses

RED, GREEN, BLUE, PINK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 0, 255)
SQUARE = 50 * 50
OPTIONS = {"mode": "assisted", "marks": True, "settle_timeout": 30}


def png(colour, size=(50, 50)):
    picture = BytesIO()
    Image.new("RGB", size, colour).save(picture, "PNG")
    return picture.getvalue()


def area(picture, colour):
    return int((picture == colour).all(axis=2).sum())


def on_screen(vscode, *colours):
    """Areas to the right of the code, which has colour swatches of its own."""
    assert vscode.info["settled"], vscode.info["waiting_for"]
    return [area(vscode.obs["screenshot"][:, 810:], colour) for colour in colours]


def preview(vscode, path, **options):
    vscode.do({"type": "preview", "path": path, **options})
    return vscode.obs["text"], *vscode.obs["images"]


SITE = {
    "site/look.css": "div, img { display: block; width: 50px; height: 50px }\n#styled { background: #f00 }",
    "site/my page.html": '<!DOCTYPE html><link rel="stylesheet" href="look.css">'
    '<div id="styled"></div><img src="/green.png"><div id="late"></div><p><input></p>'
    """<button onclick="setTimeout(() => late.remove(), 900)">Remove</button>"""
    '<div style="margin-top: 2000px; background: #f0f"></div><script type="module" src="main.js"></script>',
    "site/main.js": """
        document.querySelector("input").focus();
        let isolated = false;
        try { top.document.title; } catch { isolated = true; }
        setTimeout(async () => {
          const { colour } = await (await fetch("colour.json")).json();
          setTimeout(() => { if (isolated || top === window) late.style.background = colour; }, 300);
        }, 300);
    """,
    "site/colour.json": '{"colour": "#00f"}',
    "green.png": png(GREEN),
}


def test_html_preview_by_keyboard_and_by_action_follows_saves_and_the_disk(shared_ide):
    vscode = shared_ide(SITE, cold=True, **OPTIONS)
    vscode.do(key("ctrl+p"), typed("my page\n"), key("ctrl+shift+v"))
    assert uses(vscode) == ["preview"]
    assert on_screen(vscode, RED, GREEN, BLUE, PINK) == [SQUARE, SQUARE, SQUARE, 0]
    tabs = vscode.editor["tabs"]
    assert tabs[-1] == "Preview my page.html"
    assert vscode.editor["focus"]["area"] == "editor"

    vscode.do(*palette("View: Close Editors in Other Groups"))
    assert on_screen(vscode, RED) == [0]
    text, picture = preview(vscode, "site/my page.html")
    assert uses(vscode) == ["preview"]
    assert on_screen(vscode, RED, GREEN, BLUE, PINK) == [SQUARE, SQUARE, SQUARE, 0]
    assert vscode.editor["tabs"] == tabs
    assert [area(picture, colour) for colour in (RED, GREEN, BLUE, PINK)] == [SQUARE] * 4
    assert f"The page is 1280x{len(picture)}.\nNo console errors." in text

    vscode.do(key("ctrl+p"), typed("look.css\n"), key("ctrl+End"), typed("#styled{background:#f0f}"))
    assert not uses(vscode)  # It refreshes unasked.
    assert on_screen(vscode, RED, BLUE, PINK) == [0, SQUARE, SQUARE]
    assert vscode.editor["focus"]["area"] == "editor"
    vscode.shell("""echo '{"colour": "#0f0"}' >site/colour.json""")
    vscode.do({"type": "screenshot"})
    assert on_screen(vscode, GREEN, BLUE) == [2 * SQUARE, 0]
    vscode.click("button", "Remove")
    assert on_screen(vscode, GREEN) == [SQUARE]


def test_html_preview_reports_errors_and_slow_or_hung_pages(shared_ide):
    vscode = shared_ide(
        {
            "bad.html": '<img src="gone.png">\n<script>console.error("own", 7, false); alert()</script>\n'
            '<script>missing()</script>\n<script>Promise.reject(new Error("refused"))</script>',
            "slow.html": "<script>setTimeout(() => document.body.style.background = '#0f0', 2500)</script>",
            "stuck.html": "<script>setTimeout(() => {}, 25000)</script>",
            "hung.html": "<script>for (;;);</script>",
            "notes.txt": "",
        },
        cold=True,
        **OPTIONS,
    )
    text, _ = preview(vscode, "bad.html")
    assert "404 (Not Found) (gone.png)" in text
    assert "console.error: own 7 false (bad.html:2)" in text
    assert "Uncaught ReferenceError: missing is not defined (bad.html:3)" in text
    assert "Uncaught (in promise) Error: refused" in text
    assert "favicon" not in text

    text, picture = preview(vscode, "stuck.html", wait=30, timeout=1)
    assert "Gave up after 1 s, still waiting for: " in text
    text, picture = preview(vscode, "slow.html", wait=3, width=400, height=300)
    assert area(picture, GREEN) == 400 * 300
    assert "Gave up" not in text

    # Rewriting the document removes every listener, the preview's own too.
    rewriting = "<script>setTimeout(() => { document.write('new'); document.close(); }, 50)</script>"
    for page in (rewriting, "<body style='background: #f00'>"):
        vscode.do({"type": "write", "path": "slow.html", "text": page})
    assert on_screen(vscode, RED)[0] > SQUARE

    assert "endless loop" in vscode.attempt({"type": "preview", "path": "hung.html", "timeout": 1})
    assert not vscode.info["recovered"]
    assert "has no preview" in vscode.attempt({"type": "preview", "path": "notes.txt"})
    assert "There is no file" in vscode.attempt({"type": "preview", "path": "gone.html"})
    assert "no reference image" in vscode.attempt({"type": "reference_image"})


def test_markdown_preview_by_keyboard_and_by_action(shared_ide):
    text = "# Title\n\n![a](green.png)\n\n![b](gone.png)\n\n"
    vscode = shared_ide({"a b.md": text, "green.png": png(GREEN), "red.png": png(RED)}, cold=True, **OPTIONS)
    vscode.do(*palette("Open Live Preview"))
    assert uses(vscode) == ["preview"]
    assert on_screen(vscode, GREEN) == [SQUARE]
    tabs = vscode.editor["tabs"]

    vscode.do(*palette("View: Close Editors in Other Groups"))
    text, picture = preview(vscode, "a b.md")
    assert uses(vscode) == ["preview"]
    assert on_screen(vscode, GREEN) == [area(picture, GREEN)] == [SQUARE]
    assert vscode.editor["tabs"] == tabs
    assert text == "a b.md as the preview pane shows it.\nImages that did not load: gone.png"

    vscode.do(key("ctrl+End"), typed("![c](red.png) "))
    assert on_screen(vscode, RED) == [SQUARE]
    vscode.shell("echo '![c](red.png)' >'a b.md'")
    _, picture = preview(vscode, "a b.md")
    assert (area(picture, GREEN), area(picture, RED)) == (0, SQUARE)


PLOT = """import matplotlib.pyplot as plt

def draw(colour):
    plt.figure(figsize=(0.5, 0.5), facecolor=colour).add_axes((0, 0, 1, 1)).axis("off")

draw(open("colour.txt").read().strip())
plt.show()
draw("#00ff00")
plt.savefig("out.png")
plt.close()
draw("#0000ff")
"""


@needs_toolchain("plotting")
def test_figure_preview_by_mouse_and_by_action_follows_its_data_and_shows_a_traceback(ide, tmp_path):
    files = {"plot.py": PLOT, "colour.txt": "#ff0000"}
    vscode = ide(
        write_task(tmp_path / "t", files, open=["plot.py"], extra='toolchain = "plotting"'), **OPTIONS
    )
    vscode.click("button", "Open Live Preview")
    assert on_screen(vscode, RED, GREEN, BLUE) == [SQUARE] * 3

    vscode.do(*palette("View: Close Editors in Other Groups"))
    text, *pictures = preview(vscode, "plot.py")
    assert text == "plot.py made 3 figures."
    assert list(map(area, pictures, (RED, GREEN, BLUE))) == [SQUARE] * 3
    assert on_screen(vscode, RED, GREEN, BLUE) == [SQUARE] * 3

    vscode.shell("echo '#ff00ff' >colour.txt")
    vscode.do({"type": "screenshot"})
    assert on_screen(vscode, RED, PINK) == [0, SQUARE]

    vscode.do(key("ctrl+Home"), typed("1 / 0\n"), key("ctrl+s"))
    assert on_screen(vscode, PINK, GREEN, BLUE) == [0, 0, 0]
    vscode.do({"type": "dom", "selector": "pre.failure"})
    assert "ZeroDivisionError" in vscode.obs["text"]
    (text,) = preview(vscode, "plot.py")
    assert 'Traceback (most recent call last):\n  File "/workspace/plot.py", line 1' in text
    assert vscode.shell("ls -A").stderr.split() == ["colour.txt", "out.png", "plot.py"]


def test_reference_image_zoom_editor_state_and_dom(ide, tmp_path):
    files = {"a.json": '{\n  "one": 1,,\n}', "design.png": png(PINK)}
    task = write_task(tmp_path / "t", files, open=["a.json"], extra='reference_image = "design.png"')
    vscode = ide(task, **OPTIONS)
    assert (on_screen(vscode, PINK), vscode.editor["path"]) == ([SQUARE], "a.json")
    vscode.do(*palette("View: Close Editors in Other Groups"), *palette("Open Reference Image"))
    assert on_screen(vscode, PINK) == [SQUARE]
    vscode.do(*palette("View: Close Editors in Other Groups"), {"type": "reference_image"})
    assert on_screen(vscode, PINK) == [area(*vscode.obs["images"], PINK)] == [SQUARE]

    top, left = map(int, np.argwhere((vscode.obs["screenshot"] == PINK).all(axis=2))[0])
    vscode.do({"type": "zoom", "region": [left, top, left + 50, top + 50]})
    assert area(*vscode.obs["images"], PINK) == SQUARE * 8 * 8
    assert "off the screen" in vscode.attempt({"type": "zoom", "region": [0, 0, 9000, 10]})
    assert "left < right" in vscode.attempt({"type": "zoom", "region": [5, 0, 5, 10]})

    vscode.do(key("Down"), key("shift+End"), key("ctrl+grave"), typed("echo $((6*7))\n"))
    vscode.until(lambda: vscode.editor["diagnostics"])
    vscode.do({"type": "editor_state"})
    assert vscode.obs["text"].startswith(
        "Active file: a.json (json)\nCursor: line 2, column 13\nVisible lines: 1-3\n"
        'Selection: "  \\"one\\": 1,,"\nTabs: a.json, design.png\nUnsaved: none\nProblems: error '
    )
    assert "Focus: terminal\nTerminal:\n" in vscode.obs["text"]
    assert "\n42\n" in vscode.obs["text"]

    vscode.do({"type": "dom"})
    assert '|  "one": 1,,' in vscode.obs["text"]
    vscode.do({"type": "dom", "selector": ".part.sidebar"})
    assert 'role=treeitem "design.png"' in vscode.obs["text"]
    assert '"one"' not in vscode.obs["text"]
    assert "not a valid CSS selector" in vscode.attempt({"type": "dom", "selector": "a["})
    assert "Nothing visible matches" in vscode.attempt({"type": "dom", "selector": ".nothing"})
