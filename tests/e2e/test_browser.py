"""VS Code runs in a browser, which must never show."""

from io import BytesIO

from PIL import Image

from tests.support import key, palette, typed


def pages(vscode):
    return [
        target for target in vscode.devtools("Target.getTargets")["targetInfos"] if target["type"] == "page"
    ]


def markdown_with_green_picture():
    picture = BytesIO()
    Image.new("RGB", (120, 120), (0, 255, 0)).save(picture, "PNG")
    return {"a.md": "# Title\n\n![green](green.png)\n\n[A link](b.md)\n", "green.png": picture.getvalue()}


def green_pixels(vscode):
    return (vscode.obs["screenshot"] == (0, 255, 0)).all(axis=2).sum()


def test_c32_ctrl_w_and_ctrl_n_reach_vs_code(shared_ide):
    vscode = shared_ide({"a.txt": "", "b.txt": ""}, open=["a.txt", "b.txt"])
    assert vscode.do(key("ctrl+w"))["tabs"] == ["b.txt"]
    assert vscode.do(key("ctrl+n"))["tabs"] == ["b.txt", "Untitled-1"]
    assert len(pages(vscode)) == 1


def test_browser_shortcuts_neither_close_the_window_nor_open_another(ide):
    vscode = ide(open=[])
    loads = vscode.episode.ide.page_loads
    for keys in (
        "ctrl+w",
        "ctrl+shift+w",
        "ctrl+shift+n",
        "ctrl+shift+t",
        "F12",
        "ctrl+shift+j",
        "alt+Left",
        "ctrl+u",
    ):
        vscode.do(key(keys), key("Escape"))
        assert len(pages(vscode)) == 1, keys
        assert not vscode.info["recovered"], keys
        assert vscode.episode.ide.page_loads == loads, keys
    vscode.do(
        key("shift+Escape"), {"type": "wait", "seconds": 1}
    )  # The browser's task manager takes a moment.
    assert vscode.obs["screenshot"][100:700, 400:1200].mean() < 60
    assert vscode.do(key("ctrl+n"), typed("still here"))["text"] == "still here"


def test_escape_still_reaches_vs_code_after_it_asked_for_full_screen(ide):
    vscode = ide()
    assert vscode.do(key("F11"), key("ctrl+p"))["focus"]["area"] == "input"
    assert vscode.do(key("Escape"))["focus"]["area"] == "editor"


def test_c33_the_clipboard_works_both_ways_without_a_prompt(shared_ide):
    vscode = shared_ide({"a.txt": "kiwi_58"})
    vscode.do(key("ctrl+a"), key("ctrl+c"), key("ctrl+grave"))
    assert vscode.do(key("ctrl+shift+v"))["terminal"].endswith("$ kiwi_58")

    vscode.do(key("ctrl+u"), typed("clear; echo lime_$((70+3))\n"))
    row = vscode.evaluate("document.querySelector('.xterm-rows > div').getBoundingClientRect().toJSON()")
    vscode.do({"type": "click", "x": round(row["x"]) + 20, "y": round(row["y"]) + 8, "count": 2})
    vscode.do(key("ctrl+shift+c"), key("ctrl+1"), key("ctrl+a"), key("ctrl+v"))
    assert vscode.saved("a.txt") == b"lime_73"


def test_c34_the_markdown_preview_shows_a_local_picture_in_the_same_step(ide):
    vscode = ide(markdown_with_green_picture(), marks=True, settle_timeout=10)
    vscode.do(key("ctrl+shift+v"))
    assert green_pixels(vscode) == 120 * 120
    assert "notification-toast" not in vscode.env.dom()
    # Keys go to the webview now, and must still be confirmed.
    assert vscode.do(key("ctrl+w"))["tabs"] == ["a.md"]
    assert vscode.info["settled"]


def test_the_extension_reconnects_after_reload_window_and_open_folder(shared_ide):
    vscode = shared_ide({"a.txt": "", "inner/b.txt": "inside"})
    vscode.do(typed("before "))
    loads = vscode.episode.ide.page_loads
    assert vscode.do(*palette("Developer: Reload Window"))["text"] == "before "
    assert vscode.episode.ide.page_loads == loads + 1
    assert vscode.do(key("ctrl+End"), typed("after"))["text"] == "before after"

    vscode.do(*palette("File: Open Folder"), key("ctrl+a"), typed("/workspace/inner/\n"))
    assert vscode.episode.ide.page_loads == loads + 2
    editor = vscode.do(key("ctrl+p"), typed("b.txt\n"))
    assert (editor["path"], editor["text"]) == ("inner/b.txt", "inside")
    assert not vscode.info["recovered"]


def test_a_terminal_is_back_in_the_step_that_reloads_the_window(shared_ide):
    vscode = shared_ide(settle_timeout=10)
    vscode.do(key("ctrl+grave"), typed("echo $((6*7))\n"))
    assert "\n42\n" in vscode.do(*palette("Developer: Reload Window"))["terminal"]
