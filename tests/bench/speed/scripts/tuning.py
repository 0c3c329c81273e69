"""The half to tune on. A scene's kind is its name, up to a double underscore."""

from tests.bench.speed.projects import PROJECT
from tests.support import FIXED


def editing__a_function(s):
    s.show(s.random.choice(["parse.py", "store.py"]))
    name, word = s.name(), s.word()
    s.append(f"def {name}({word}):\n    if not {word}:\n        return None\n    return {word} * 2\n\n\n")
    s.append(f"{name}(120")
    s.key("BackSpace")
    s.changed(s.text[:-1])
    s.type(")\n")
    s.changed(s.text + ")\n")


def editing__a_line(s):
    s.show("parse.py")
    s.go("Home")
    number = s.random.randint(1, 5)
    old, new = f"Step {number} of", f"Step {number} (new) of"
    s.at(old, offset=old.index(" of"))
    s.type(" (new)")
    s.changed(s.text.replace(old, new, 1))
    s.at(" (new)")
    s.key("shift+End")
    s.type(' of parse."""')
    s.changed(s.text.replace(new, old, 1))


def python__completion(s):
    s.show("report.py")
    s.append(f"{s.name()} = json.")
    s.append("du")
    s.append("mps(")
    s.append("settings)\n")


def python__definition(s):
    s.show("report.py")
    s.go("Home")
    s.at("utils_7(", offset=2)
    with s.ours_alone():
        s.key("F12")
        s.switched("utils.py")
        s.moved()
        s.close()


def hovers(s):
    s.show("report.py")
    s.go("Home")
    s.at("loads", "move", offset=2)
    s.at("utils_7", "move", offset=2)
    s.at("Prints")


def scrolling(s):
    s.show(s.random.choice(["parse.py", "store.py"]))
    s.go("Home")
    s.scroll("down", s.random.randint(3, 6))
    s.scroll("down", 5)
    s.scroll("up", 2)
    s.key("Next")


def selection(s):
    s.show("store.py")
    s.go("Home")
    s.drag("def store_1(", "def store_3(")
    s.at("store_4", offset=2, count=2)
    s.expect(selection="store_4")
    s.at("Step 2")


def tabs(s):
    s.show("parse.py" if s.path != "parse.py" else "store.py")
    for keys, way in (("ctrl+Next", 1), ("ctrl+Next", 1), ("ctrl+Prior", -1)):
        s.key(keys)
        s.switched(s.tabs[(s.tabs.index(s.path) + way) % len(s.tabs)])


def palette(s):
    s.key("ctrl+shift+p", focus="input")
    s.type("toggle minimap")
    s.key("Return")


def menus(s):
    s.on("menuitem", s.random.choice(["File", "Edit", "View", "Go"]))
    s.key("Down")
    s.on("tab", s.path)


def settings(s):
    s.key("ctrl+comma")
    s.type(s.random.choice(["font size", "word wrap", "tab size", "minimap", "cursor style"]))
    s.key("ctrl+w")


def search(s):
    s.key("ctrl+shift+f", focus="input")
    s.type(s.word())
    s.type(f" * {s.random.randint(1, 9)}")
    s.key("ctrl+shift+e")
    s.key("ctrl+1")


def find(s):
    s.show("store.py")
    word = s.word()
    s.key("ctrl+f", focus="input")
    s.type(f"return {word}")
    s.key("Return")
    s.key("Escape", selection=f"return {word}")
    s.moved()


def quick_open(s):
    s.quick_open("render.py", "rend")
    s.go("Home")
    s.scroll("down", 4)
    s.close()


def explorer(s):
    s.on("treeitem", "data")
    s.on("treeitem", "prices.txt")
    s.switched("data/prices.txt")
    s.close()
    s.on("treeitem", "data")
    s.on("tab", s.path)


def terminal__printing(s):
    s.key("ctrl+grave", focus="terminal")
    s.type("python report.py\n", terminal="checksum 47")
    s.type("ls\n", terminal="config.json")
    s.key("ctrl+grave")


def terminal__changing(s):
    s.show("report.py")
    s.go("End")
    line = f"# {s.name()}"
    s.key("ctrl+grave", focus="terminal")
    s.type(f"echo '{line}' >> report.py")
    s.key("Return")
    s.changed(f"{s.text}{line}\n")
    s.type("tail -n 3 notes.txt\n", terminal="does not double")
    s.key("ctrl+j")


def typescript(s):
    s.quick_open("cart.ts")
    s.append(f"const {s.name()}: string = cart.")
    s.append("total();\n")
    s.close()


def json(s):
    s.on("treeitem", "config.json", count=2)
    s.switched("config.json")
    s.go("Home")
    s.at('"result"')
    entry = f'"{s.name()}": 1, '
    s.type(entry)
    s.changed(s.text.replace('"result"', f'{entry}"result"'))
    s.key("shift+Home")
    s.key("BackSpace")
    s.changed(s.text.replace(entry, ""))
    s.close()


def markdown_preview(s):
    s.on("treeitem", "README.md", count=2)
    s.switched("README.md")
    s.key("ctrl+shift+v")
    s.scroll("down", 3)
    s.scroll("up", 3)
    s.key("ctrl+w")
    s.close()


def html_preview(s):
    s.quick_open("index.html")
    with s.ours_alone():
        s.key("ctrl+shift+v")
    s.append(f"<p>{s.name()}</p>\n")
    with s.ours_alone():
        s.key("ctrl+2")
        s.key("ctrl+w")
    s.close()


def source_control(s):
    s.key("ctrl+shift+g")
    s.on("treeitem", "notes.txt")
    s.key("ctrl+w")
    s.on("tab", "Explorer")
    s.on("tab", s.path)


SCENES = [
    *(editing__a_function, editing__a_function, editing__a_line, python__completion, python__definition),
    *(hovers, scrolling, selection, tabs, palette, menus, settings, search, find, quick_open, explorer),
    *(terminal__printing, terminal__changing, typescript, json, markdown_preview, html_preview),
    source_control,
]


def episode(s):
    s.on("menuitem", "View")
    s.on("tab", "main.py")
    s.at("double", "move", offset=2)
    s.key("ctrl+f")
    s.type("return")
    s.key("Escape")
    s.key("ctrl+a")
    s.type(FIXED)
    s.changed(FIXED)
    s.type("\n\nprint(dou")
    s.type("ble(21))\n")
    s.changed(f"{FIXED}\n\nprint(double(21))\n")
    s.key("ctrl+grave", focus="terminal")
    s.type("python main.py\n", terminal="42")
    s.type("ls\n")
    s.key("ctrl+grave")
    s.key("ctrl+shift+p")
    s.type("toggle minimap")
    s.key("Return")
    s.go("Home")
    s.at("double", offset=2, count=2)
    s.go("End")


CODE = PROJECT["report.py"] + PROJECT["parse.py"]
