"""The half that figures are reported on. Do not tune on it. A scene's kind is its name, up to a `__`."""

from tests.support import FIXED


def _go_to_line(s, number):
    s.key("ctrl+g", focus="input")
    s.type(str(number))
    s.key("Return", cursor=[number, 1])
    s.moved()


def editing__a_class(s):
    s.show(s.random.choice(["parse.py", "store.py"]))
    name, word = s.name().title(), s.word()
    s.append(f"class {name}:\n    def __init__(self, {word}):\n        self.{word} = list({word})\n\n")
    s.append(f"    def __len__(self):\n        return len(self.{word})")
    s.key("Return")
    s.changed(s.text + "\n")


def editing__by_commands(s):
    s.show("store.py")
    lines, number, before = s.text.splitlines(keepends=True), 5 * s.random.randint(10, 110), s.text
    _go_to_line(s, number)
    line = f"{s.name().upper()} = {number}"
    s.type(line)
    s.changed("".join([*lines[: number - 1], line, *lines[number - 1 :]]))
    s.key("ctrl+slash")
    s.changed(s.text.replace(line, f"# {line}"))
    s.key("ctrl+shift+k")
    s.changed(s.text.replace(f"# {line}\n", ""))
    s.key("ctrl+shift+Return")
    s.changed(before)


def editing__by_clipboard(s):
    s.show("parse.py")
    s.go("Home")
    s.at("Step 3", count=3)
    s.key("ctrl+x")
    before = s.text
    s.changed(before.replace('    """Step 3 of parse."""\n', ""))
    s.key("ctrl+v")
    s.changed(before)


def python__completion(s):
    s.show("report.py")
    s.append(f"{s.name()} = Path(")
    s.append('"notes.txt").with_')
    s.append('suffix(".md")\n')


def python__rename(s):
    s.show("report.py")
    s.go("Home")
    s.at("summary", offset=3)
    with s.ours_alone():
        before = s.text
        s.key("F2", focus="input")
        s.type("overview")
        s.key("Return")
        s.changed(before.replace("summary", "overview"))
        s.key("ctrl+z")
        s.changed(before)


def hovers(s):
    s.show("report.py")
    s.go("Home")
    s.at("sorted", "move", offset=3)
    s.on("tab", "Run and Debug", "move")
    s.at("read_text", "move", offset=3)
    s.at("import json")


def scrolling(s):
    s.show(s.random.choice(["parse.py", "store.py"]))
    s.go("End")
    s.scroll("up", 10)
    s.scroll("up", s.random.randint(1, 4))
    s.scroll("down", 3)
    s.key("Prior")


def selection(s):
    s.show("report.py")
    s.go("Home")
    s.drag("lines = ", "for name")
    s.key("shift+Down")
    s.at("import json")
    s.at("from utils", modifiers=["shift"])
    s.expect(selection="import json\nfrom pathlib import Path\n\n")
    s.key("Right", selection="")


def tabs(s):
    s.key("ctrl+backslash")
    s.key("ctrl+w")
    for _ in range(2):
        s.show(s.random.choice([tab for tab in s.tabs if tab != s.path]))


def palette(s):
    s.show("parse.py")
    s.go("Home")
    s.at("parse_2", offset=2, count=2)
    before = s.text
    s.key("F1", focus="input")
    s.type("transform to upper")
    s.key("Return")
    s.changed(before.replace("parse_2", "PARSE_2", 1))
    s.key("ctrl+z")
    s.changed(before)


def menus(s):
    s.on("menuitem", "Selection")
    s.on("menuitem", "Select All")
    s.expect(selection=s.text)
    s.moved()
    s.go("Home")
    s.at("\n\n", button="right")
    s.key("Escape")


def settings(s):
    s.on("button", "Manage")
    s.on("menuitem", "Keyboard Shortcuts")
    s.type(s.random.choice(["save all", "format", "rename", "fold"]))
    s.key("ctrl+w")


def search(s):
    number = s.random.randint(10, 99)
    s.on("tab", "Search")
    s.type(f"def store_{number}(")
    s.on("treeitem", f"'def store_{number}(")
    s.switched("store.py")
    s.moved()
    s.on("button", "Clear Search Results")
    s.on("tab", "Explorer")
    s.on("tab", s.path)


def find(s):
    s.show("store.py")
    s.go("Home")
    old, new = ("of store", "in store") if "of store" in s.text else ("in store", "of store")
    s.key("ctrl+h", focus="input")
    s.type(old)
    s.on("textbox", "Replace", count=3)
    s.type(new)
    s.on("button", "Replace All")
    s.changed(s.text.replace(old, new))
    s.key("Escape")


def quick_open(s):
    s.quick_open("utils.py", f"utils.py:{s.random.randint(50, 550)}")
    s.close()


def explorer(s):
    name = f"{s.name()}.txt"
    s.on("treeitem", "main.py", button="right")
    s.key("Escape")
    s.on("button", "New File")
    s.type(name)
    s.key("Return")
    s.changed("", name)
    s.switched(name)
    s.type("A draft.\n")
    s.changed("A draft.\n")
    s.close()
    s.on("treeitem", name, button="right")
    s.on("menuitem", "Delete")
    s.on("button", "Delete")
    s.changed(None, name)
    s.on("tab", s.path)


def terminal__printing(s):
    number = s.random.randint(10, 99)
    s.key("ctrl+shift+grave", focus="terminal")
    s.type(f"grep -n 'def parse_{number}(' *.py\n", terminal=f"parse.py:{5 * number + 1}:")
    s.type("git status --short\n", terminal="M notes.txt")
    s.type("python -c 'import main; print(main.double(1234) + 1)'")
    s.key("Return", terminal="1235")
    s.type("exit\n")


def terminal__changing(s):
    s.show("parse.py")
    s.go("Home")
    old, new = ("Step 1 ", "Stage 1 ") if "Step 1 " in s.text else ("Stage 1 ", "Step 1 ")
    s.key("ctrl+shift+grave", focus="terminal")
    s.type(f"sed -i 's/{old}/{new}/' parse.py\n")
    s.changed(s.text.replace(old, new))
    s.type("cp notes.txt copy.txt && cat -n copy.txt\n", terminal="does not double")
    s.type("rm copy.txt\n")
    s.on("button", "Kill")


def typescript(s):
    s.on("treeitem", "cart.ts", count=2)
    s.switched("cart.ts")
    s.go("Home")
    s.at("reduce", "move", offset=2)
    s.at("Cart()", offset=2)
    s.key("F12")
    s.append(f"cart.items.push({{ name: '{s.word()}', pri")
    s.append("ce: 2 });\n")
    s.close()


def json(s):
    s.quick_open("config.json", "conf")
    before = s.text
    s.append("]")
    s.key("ctrl+shift+m")
    s.on("button", "Hide Panel")
    s.key("BackSpace")
    s.changed(before)
    s.close()


def markdown_preview(s):
    s.quick_open("README.md", "readme")
    s.go("End")
    s.on("button", "Open Preview to the Side")
    s.on("tab", "README.md")
    s.append(f"### {s.name()}\n\nSome **bold** text.\n\n")
    s.on("tab", "Preview README.md", button="middle")
    s.close()


def html_preview(s):
    s.on("treeitem", "index.html", count=2)
    s.switched("index.html")
    s.append(f'<a href="#count">{s.name()}</a>\n')
    with s.ours_alone():
        s.on("button", "Open Live Preview")
        s.on("button", "Add to cart")
        s.on("tab", "Preview", button="middle")
    s.close()


def source_control(s):
    s.on("tab", "Source Control")
    for button in ("Stage Changes", "Unstage Changes"):
        s.on("treeitem", "notes.txt", "move")
        s.on("button", button)
    s.key("ctrl+shift+e")
    s.on("tab", s.path)


SCENES = [
    *(editing__a_class, editing__a_class, editing__by_commands, editing__by_clipboard, python__completion),
    *(python__rename, hovers, scrolling, selection, tabs, palette, menus, settings, search, find),
    *(quick_open, explorer, terminal__printing, terminal__changing, typescript, json, markdown_preview),
    *(html_preview, source_control),
]


def episode(s):
    s.key("ctrl+shift+grave", focus="terminal")
    s.type("cat main.py\n", terminal="return n")
    s.at("return", offset=2)
    s.key("End")
    s.key("shift+Home")
    s.type("return 2 * n")
    s.changed(FIXED)
    s.append('\n\nif __name__ == "__main__":\n    print(')
    s.append("double(617))\n")
    s.key("ctrl+grave", focus="terminal")
    s.type("python main.py")
    s.key("Return", terminal="1234")
    s.on("button", "Hide Panel")
    s.at("print", "move", offset=2)
    s.on("menuitem", "Edit")
    s.key("Escape")
    s.on("tab", "main.py")
    _go_to_line(s, 2)


CODE = '''import heapq
from collections import defaultdict


class Graph:
    """Weighted, directed edges between hashable nodes."""

    def __init__(self, edges=()):
        self.edges = defaultdict(dict)
        for start, end, weight in edges:
            self.add(start, end, weight)

    def add(self, start, end, weight=1):
        if weight < 0:
            raise ValueError(f"{start!r} -> {end!r} has the weight {weight}")
        self.edges[start][end] = weight

    def distances(self, source):
        found, queue = {}, [(0, source)]
        while queue:
            cost, node = heapq.heappop(queue)
            if node in found:
                continue
            found[node] = cost
            for other, weight in self.edges[node].items():
                heapq.heappush(queue, (cost + weight, other))
        return found

    def nearest(self, source, count=3):
        ranked = sorted(self.distances(source).items(), key=lambda pair: pair[1])
        return [node for node, _ in ranked[1 : count + 1]]
'''
