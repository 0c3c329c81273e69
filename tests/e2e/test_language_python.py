"""Navigating and refactoring Python, by action and by hand."""

from tests.language import AGENT, PERSON, ask, on_disk, on_screen, refusal
from tests.support import key, palette, typed
from tests.uses import uses

SHOP = '''def total(prices):
    """Add the prices up."""
    net = sum(prices)
    return net * 1.2 + 5


class Cart:
    def total(self):
        return total([1, 2])
'''
MAIN = 'from shop import Cart, total\n\nprint("🙂 total", total([3]), Cart().total())\n'
FILES = {"shop.py": SHOP, "main.py": MAIN}


def test_actions_navigate_python_and_show_it(shared_ide):
    vscode = shared_ide(FILES, open=[], cold=True, **AGENT)
    assert ask(vscode, "outline", path="shop.py") == "function total 1-4\nclass Cart 7-9\n  method total 8-9"
    assert "Cart" in on_screen(vscode, ".outline-tree")

    assert ask(vscode, "definition", path="main.py", symbol="Cart") == "shop.py:7:7: class Cart:"
    assert (vscode.editor["path"], vscode.editor["cursor"]) == ("shop.py", [7, 7])
    assert uses(vscode) == ["definition"]
    assert "Add the prices up." in ask(vscode, "hover", path="shop.py", symbol="total", line=9)
    assert "Add the prices up." in on_screen(vscode, ".monaco-hover")
    assert not uses(vscode)

    ambiguous = refusal(vscode, "references", path="shop.py", symbol="total")
    assert "line 1, column 5: def total(prices):\nline 8, column 9: def total(self):" in ambiguous
    assert "no tax in shop.py" in refusal(vscode, "references", path="shop.py", symbol="tax")
    vscode.shell("printf 'import os\\nfrom shop import Cart\\nCart( ).total()\\n' >late.py")
    assert ask(vscode, "references", path="shop.py", symbol="Cart.total").splitlines() == [
        "3 references in 3 files:",
        "late.py:3:9: Cart( ).total()",
        'main.py:3:37: print("🙂 total", total([3]), Cart().total())',
        "shop.py:8:9: def total(self):",
    ]
    assert "late.py" in on_screen(vscode, ".peekview-widget")
    assert uses(vscode) == ["references"]

    assert "late.py:1:8: " in ask(vscode, "diagnostics", path="late.py")
    assert "F401" in on_screen(vscode, ".markers-panel")
    assert ask(vscode, "quick_fix", path="late.py", line=1).startswith("1. Remove unused import")
    assert not uses(vscode)
    assert "Choose from" in refusal(vscode, "quick_fix", path="late.py", line=1, apply=99)
    ask(vscode, "quick_fix", path="late.py", line=1, apply=1)
    assert uses(vscode) == ["quick_fix"]
    assert ask(vscode, "format", path="late.py") == "Formatted. Changed and saved 1 file:\nlate.py"
    assert uses(vscode) == ["format"]
    assert on_disk(vscode)["late.py"] == "from shop import Cart\n\nCart().total()\n"
    assert ask(vscode, "diagnostics", path="late.py") == "No problems in late.py."

    vscode.shell("echo 'def added(): return missing' >>late.py")
    assert "function added 4" in ask(vscode, "outline", path="late.py")
    assert "missing" in ask(vscode, "diagnostics")
    assert "refused" in refusal(vscode, "rename", path="shop.py", symbol="sum", new_name="add")
    assert not uses(vscode)
    assert on_disk(vscode)["shop.py"] == SHOP


def test_rename_extract_and_move_end_alike_by_action_and_by_hand(ide, shared_ide):
    agent, person = shared_ide(FILES, open=[], cold=True, **AGENT), ide(FILES, marks=True, **PERSON)

    changes = ask(agent, "rename", path="shop.py", symbol="total", line=1, new_name="gross")
    assert changes.startswith("Renamed total to gross. Changed and saved 2 files:\nmain.py\nshop.py\n")
    assert on_disk(agent)["main.py"] == MAIN.replace(", total", ", gross")
    person.do(key("ctrl+g"), typed("1:6\n"), key("F2"))
    assert not uses(person)
    person.do(typed("gross\n"))
    assert uses(person) == uses(agent) == ["rename"]
    assert on_disk(person) == on_disk(agent)

    ask(agent, "extract", path="shop.py", kind="variable", name="taxed", line=4, expression="net * 1.2")
    assert "    taxed = net * 1.2\n    return taxed + 5\n" in on_disk(agent)["shop.py"]
    person.do(key("ctrl+g"), typed("4:12\n"), {**key("shift+Right"), "repeat": 9})
    person.do(*palette("Python: Extract Variable"))
    assert not uses(person)
    person.do(typed("taxed\n"))
    assert uses(person) == uses(agent) == ["extract"]
    assert on_disk(person) == on_disk(agent)

    ask(agent, "extract", path="shop.py", kind="function", name="with_tax", line=3, end_line=4)
    assert "    taxed = with_tax(prices)\n" in on_disk(agent)["shop.py"]
    person.do(key("ctrl+g"), typed("3:1\n"), key("shift+Down"), key("shift+Down"), key("ctrl+shift+r"))
    assert "Extract Function" in on_screen(person, ".action-widget .focused")
    person.do(key("Enter"))
    assert person.info["settled"]
    assert not uses(person)
    person.do(typed("with_tax\n"))
    assert uses(person) == uses(agent) == ["extract"]
    assert on_disk(person) == on_disk(agent)

    changes = ask(agent, "move_to_file", path="shop.py", symbol="Cart", destination="cart.py")
    assert changes.endswith("3 files:\ncart.py (new)\nmain.py\nshop.py")
    assert agent.editor["path"] == "cart.py"
    person.do(key("ctrl+f"), typed("Cart"), key("Escape"), key("shift+F10"))
    person.click("menuitem", "Move to File")
    assert not uses(person)
    person.do(typed("cart.py\n"))
    assert uses(person) == uses(agent) == ["move_to_file"]
    assert on_disk(person) == on_disk(agent)
    assert "class Cart" in on_disk(agent)["cart.py"]
    assert agent.shell("python -B main.py").stderr == "🙂 total 8.6 8.6"
