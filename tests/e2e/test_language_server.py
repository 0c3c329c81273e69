"""The Python language server, over stdio and without an IDE."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.lsp import BOM, Refused, edited, language_server


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with language_server(tmp_path_factory.mktemp("work space")) as client:
        yield client


@pytest.fixture
def server(running):
    """One server for all tests, so each also shows that it notices files coming and going."""
    yield running
    for name in running.buffers:
        running.notify("textDocument/didClose", textDocument={"uri": running.uri(name)})
    running.buffers.clear()
    for path in running.root.iterdir():
        assert not path.name.startswith((".", "__pycache__")), "The server left files in the workspace."
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def output(server, script="main.py"):
    return subprocess.check_output([sys.executable, "-B", script], cwd=server.root, text=True)


def places(server, locations):
    return [(server.name(place["uri"]), place["range"]["start"]["line"] + 1) for place in locations]


def fixes(server, name, marked):
    cursor = dict.fromkeys(["start", "end"], server.position(name, marked))
    actions = server.ask("codeAction", name, range=cursor, context={"diagnostics": []})
    return {action["title"]: action["edit"] for action in actions}


def test_assistance_sees_unsaved_text_of_other_files(server):
    server.write({"lib.py": "def saved(): ...\n", "main.py": "import lib\n'😀😀', lib.fresh(1, 2)\n"})
    server.type("lib.py", '\n\ndef fresh(size, step):\n    """Not on disk."""\n')
    items = server.ask("completion", "main.py", "lib.|fresh")
    assert [item["label"] for item in items if item["label"][0] != "_"] == ["fresh"]
    assert "Not on disk." in server.request("completionItem/resolve", **items[0])["documentation"]["value"]
    assert "def fresh(size, step)" in server.ask("hover", "main.py", "fresh|")["contents"]["value"]
    assert server.ask("signatureHelp", "main.py", "1, |2")["activeParameter"] == 1
    assert places(server, server.ask("definition", "main.py", "fresh|")) == [("lib.py", 3)]


def test_libraries_are_the_task_interpreters_and_not_the_servers(server):
    server.write({"main.py": "import pytest, rope\n"})
    assert "python-" in server.ask("definition", "main.py", "pytest")[0]["uri"]
    assert server.ask("definition", "main.py", "rope") == []


def test_works_without_an_interpreter(tmp_path):
    with language_server(tmp_path, path=tmp_path) as server:
        server.write({"main.py": "import json\njson.du\n"})
        assert [item["label"] for item in server.ask("completion", "main.py", "du|")] == ["dump", "dumps"]
        assert server.ask("diagnostic", "main.py")["items"] == []


def test_completions_leave_out_what_only_a_later_python_has(server):
    server.write({"main.py": "import itertools, math\nitertools.ba, math.fm\n"})
    assert [item["label"] for item in server.ask("completion", "main.py", "ba|")] == ["batched"]
    assert [item["label"] for item in server.ask("completion", "main.py", "fm|")] == ["fmod"]


def test_no_parameter_is_active_for_an_argument_too_many(server):
    server.write({"main.py": "def one(a): ...\none(1, 2)\n"})
    found = server.ask("signatureHelp", "main.py", "1, 2|")
    assert found["activeParameter"] is found["signatures"][0]["activeParameter"] is None


def test_a_request_that_is_cancelled_while_it_waits_is_not_worked_on(server):
    request = {"id": "late", "method": "workspace/symbol", "params": {"query": ""}}
    server.send(request, {"method": "$/cancelRequest", "params": {"id": "late"}})
    assert server.receive()["error"]["code"] == -32800
    assert server.request("workspace/symbol", query="") == []
    with pytest.raises(Refused, match="no method"):
        server.request("textDocument/unheardOf")


def test_outline_survives_half_typed_code(server):
    server.type(
        "a.py",
        "LIMIT = 1\nclass A:\n    size = 2\n    @property\n    async def f(self):\n        x = 1\ny = (\n",
    )
    limit, a = server.ask("documentSymbol", "a.py")
    assert [limit["name"], *(child["name"] for child in a["children"])] == ["LIMIT", "size", "f"]
    assert [a["children"][1]["range"][end]["line"] for end in ("start", "end")] == [3, 5]
    assert [(s["name"], s["containerName"]) for s in server.request("workspace/symbol", query="SIZ")] == [
        ("size", "A")
    ]


def test_diagnostics_and_their_fixes(server):
    server.write(
        {"lib.py": "def helper(): ...\n", "a.py": '"""Doc."""\r\nimport os\r\nprint("😀", helper, Path)\r\n'}
    )
    items = server.ask("diagnostic", "a.py")["items"]
    assert [(item["code"], item["severity"]) for item in items] == [("F401", 2), ("F821", 1), ("F821", 1)]
    assert items[1]["range"]["start"] == server.position("a.py", "helper")
    server.apply(fixes(server, "a.py", "helper")["Add `from lib import helper`"])
    server.apply(fixes(server, "a.py", "Path")["Add `from pathlib import Path`"])
    server.apply(fixes(server, "a.py", "os")["Remove unused import: `os`"])
    imports = "from lib import helper\r\nfrom pathlib import Path\r\n"
    assert server.text("a.py") == f'"""Doc."""\r\n{imports}print("😀", helper, Path)\r\n'
    server.type("a.py", "def f(:\n")
    assert server.ask("diagnostic", "a.py")["items"][0]["code"] == "invalid-syntax"


def test_formatting_follows_the_project_and_keeps_line_endings(server):
    options = {"tabSize": 4, "insertSpaces": True}
    server.write({"ruff.toml": "format.quote-style = 'single'", "a.py": f'{BOM}x=[ "😀"]\r\ny = 2\r\nz=3'})
    edits = server.ask("formatting", "a.py", options=options)
    assert edited(server.text("a.py"), edits) == f"{BOM}x = ['😀']\r\ny = 2\r\nz = 3\r\n"
    server.type("a.py", "def f(:\n")
    with pytest.raises(Refused, match="Failed to parse"):
        server.ask("formatting", "a.py", options=options)


# OLD marks the symbol, and `old` the unrelated names that are spelled the same.
RENAMES = {
    "imports": {
        "pkg/old.py": "__all__ = ['OLD']\ndef OLD(): 'old'  # old\n",
        "pkg/__init__.py": "from .old import OLD as OLD\n__all__ = []\n__all__ += ['OLD']\n",
        "alias.py": "from pkg import OLD as other\nimport pkg as p\nother(), p.OLD()\ngetattr(p, 'OLD')\n",
        "star.py": "from pkg.old import *\nOLD()\ndef f(old): return old\n",
        "mocks.py": "from unittest import mock\nimport pkg\n"
        "mock.patch('pkg.OLD'), mock.patch.object(pkg, 'OLD')\n",
        "other.py": "def old(): ...\nold(), dict(old=1)\nclass A:\n    def old(self): self.old()\n",
        "venv/pyvenv.cfg": "",
        "venv/copy.py": "from pkg import old\n",
    },
    "star imports obey __all__": {
        "pkg/__init__.py": "from .early import *\nfrom .public import *\nfrom .private import *\n",
        "pkg/early.py": "def old(): ...\n",
        "pkg/public.py": "__all__ = ['OLD']\ndef OLD(): ...\n",
        "pkg/private.py": "__all__ = []\ndef old(): ...\n",
        "main.py": "import pkg\nfrom pkg import OLD, private\nsame = pkg\npkg.OLD, same.OLD, private.old\n",
    },
    "keyword behind star imports": {
        "pkg/__init__.py": "from .public import *\nfrom .private import *\n",
        "pkg/public.py": "def f(OLD): ...\n",
        "pkg/private.py": "__all__ = []\ndef f(old): ...\nf(old=1)\n",
        "main.py": "import pkg\npkg.f(OLD=1)\n",
    },
    "only the alias": {"a.py": "from b import f as OLD\nOLD()\n", "b.py": "def f(): ...\nold = 1\n"},
    "bytes": {
        "a.py": f"{BOM}OLD = 1\r\n\f\r\nx = '😀é\u2028', OLD, f'{{OLD}} old'",
        "b.py": f"{BOM}from a import OLD\r\n",
    },
    "scopes": {
        "a.py": "OLD = 1\ndef f(old=OLD): return old\ndef g():\n    global OLD\n    OLD += 1\n"
        "class A:\n    old = OLD\n    b = old\n    def m(self): return OLD\n"
        "[old for old in OLD]\nlambda old: old\n"
    },
    "closure": {
        "a.py": "def f():\n    OLD = 1\n    def g():\n        nonlocal OLD\n        [OLD := n for n in ()]\n"
        "    try: ...\n    except OSError as OLD: ...\nold = 2\n"
    },
    "new syntax": {
        "a.py": "def f(v):\n    with (open(v) as OLD, open(v) as b): ...\n    match v:\n"
        "        case [1, *OLD]: ...\n        case {1: 2, **OLD}: ...\n"
        "        case str() as OLD: return OLD\nold = 1\n"
    },
    "parameter": {
        "a.py": "class A:\n    def f(self, OLD): return OLD\n"
        "class B(A):\n    def f(self, OLD): ...\ndef g(old): ...\n",
        "b.py": "from a import *\nold = 1\nA().f(OLD=old), B().f(OLD=2), g(old=3)\n",
    },
    "method": {
        "a.py": "class A:\n    def OLD(self): ...\nclass C:\n    def old(self): ...\n",
        "b.py": "from a import A, C\nclass B(A):\n    def OLD(self): super().OLD()\n"
        "def f(a: A, c: C): a.OLD(), c.old(), (B()).OLD()\n",
    },
    "attribute": {
        "a.py": "class A:\n    __slots__ = ('OLD',)\n    def __init__(self, old): self.OLD = old\n"
        "    def f(self): self.OLD += 1\nA(old=1).OLD = 2\n"
    },
    "field": {
        "a.py": "from dataclasses import dataclass\n@dataclass\nclass A:\n    OLD: int\n",
        "b.py": "from a import A\nmatch A(OLD=1):\n    case A(OLD=old): print(old, A(2).OLD)\n",
    },
    "annotations and stubs": {
        "src/lib/a.py": "from typing import Literal\nclass OLD: ...\n"
        "def f(a: 'list[OLD]', b: Literal['old']): ...\n",
        "src/lib/a.pyi": "class OLD: ...\n",
        "tests/b.py": "from lib import a\nx: 'a.OLD' = a.OLD()\n",
    },
    "fixture": {
        "conftest.py": "import pytest\n@pytest.fixture\ndef OLD(): ...\n",
        "test_a.py": "def test_a(OLD): assert OLD\ndef helper(old): ...\n",
    },
}


@pytest.mark.parametrize("case", RENAMES)
def test_rename_from_every_mention(server, case):
    files = RENAMES[case]
    before = {name: text.replace("OLD", "old") for name, text in files.items()}
    for name, text in files.items():
        for mention in re.finditer("OLD", text):
            server.write(before)
            marked = f"{before[name][: mention.start()]}|".removeprefix(BOM)
            server.rename(name, marked + "old", "fresh")
            assert {n: server.text(n) for n in files} == {
                n: t.replace("OLD", "fresh") for n, t in files.items()
            }


def test_a_short_name_is_found_in_many_files(server):
    users = {f"user{n}.py": "from lib import f\nf()\n" for n in range(40)}
    server.write({"lib.py": "def f(): ...\n", **users})
    server.type("user0.py", "import lib\n\n\nlib.f()\n")
    found = places(server, server.ask("references", "lib.py", "f(", context={"includeDeclaration": False}))
    assert len(found) == 79
    assert ("user0.py", 4) in found
    assert len(server.rename("lib.py", "f(", "g")) == 41
    assert server.text("user0.py") == "import lib\n\n\nlib.g()\n"


@pytest.mark.parametrize(
    ("text", "marked", "new_name", "reason"),
    [
        ("x = 1", "x", "2x", "not a Python identifier"),
        ("x = 1", "x", "class", "keyword"),
        ("x = 1  # note", "note", "y", "plain text"),
        ("x = 1", "1", "y", "no name"),
        ("len([])", "len", "y", "outside the workspace"),
        ("from json import dumps", "dumps", "y", "outside the workspace"),
        ("class A(dict):\n    def keys(self): ...", "keys", "y", "overrides"),
        ("from missing import x", "x", "y", "not found"),
        ("import broken", "broken", "y", "is a module"),
        ("x = 1\ny = 2", "x", "y", "already means"),
        ("x = 1\ndef f(y): return x", "x", "y", "already means"),
        ("def f(x): return len(x)", "x", "len", "already means"),
        ("class A:\n    def x(self): self.y = 1", "x", "y", "already means"),
        ("class A:\n    def x(self): ...\ndef f(a): a.x()", "x", "y", "Cannot tell whether `x` at a.py:3"),
        ("import lazy\ndef x(): lazy.x()", "x", "y", "Cannot tell"),
        ("shared = 1", "shared", "y", "broken.py:1 has a syntax error"),
        ("accent = 1", "accent", "y", "latin.py is not UTF-8"),
    ],
)
def test_rename_refuses(server, text, marked, new_name, reason):
    server.write(
        {"a.py": text, "lazy.py": "", "broken.py": "shared(", "latin.py": b"from a import accent  # \xe9\n"}
    )
    with pytest.raises(Refused, match=reason):
        server.rename("a.py", marked, new_name)


def test_extract(server):
    server.write(
        {"main.py": "def f(a):\r\n  b = len('😀') + a\r\n  c = b * 2\r\n  return c\r\nprint(f(2))\r\n"}
    )
    server.extract("main.py", "len('😀')", "variable", "width")
    assert "  width = len('😀')\r\n  b = width + a\r\n" in server.text("main.py")
    server.extract("main.py", "  b = width + a\r\n  c = b * 2\r\n", "function", "scaled")
    assert "  c = scaled(width, a)\r\n" in server.text("main.py")
    assert "\n" not in server.text("main.py").replace("\r\n", "")
    assert output(server) == "6\n"


@pytest.mark.parametrize(
    ("selected", "kind", "name", "reason"),
    [
        ("n > 0", "variable", "v", "repeatedly"),
        ("n -= 1", "variable", "v", "Select whole"),
        ("ile n", "function", "g", "Select whole"),
        ("n + 1", "variable", "n", "already used"),
        ("n + 1", "function", "def", "keyword"),
        ("    ", "function", "g", "Nothing is selected"),
        ("2 / n", "variable", "v", "shares its line"),
        ("1 * n", "variable", "v", "Select whole"),
    ],
)
def test_extract_refuses(server, selected, kind, name, reason):
    text = "def f(n):\n    while n > 0:\n        n -= 1\n    if n: n = 2 / n\n    return n + 1, 8 / 1 * n\n"
    server.write({"a.py": text})
    with pytest.raises(Refused, match=reason):
        server.extract("a.py", selected, kind, name)


@pytest.mark.parametrize("indent", ["    ", "\t"])
def test_extract_returns_what_the_next_round_of_a_loop_reads(server, indent):
    text = "def f():\n>last = 0\n>for n in (1, 2):\n>>print(last)\n>>last = n  # kept\nf()\n"
    server.write({"main.py": text.replace(">", indent)})
    server.extract("main.py", "last = n", "function", "step")
    assert f"\n{indent * 2}last = step(n)" in server.text("main.py")
    assert "# kept" in server.text("main.py")
    assert output(server) == "0\n1\n"


def test_move_brings_future_and_type_checking_imports(server):
    head = (
        "from __future__ import annotations\nimport typing\nif typing.TYPE_CHECKING:\n    from x import Y\n"
    )
    main = "import a\n\nif __name__ == '__main__':\n    print(a.f(1))\n"
    server.write({"a.py": f"{head}def f(y: Y): return y\n", "main.py": main})
    server.move("a.py", "f(", "main.py")
    assert "    from x import Y\n" in server.text("main.py")
    assert output(server) == "1\n"


def test_extract_never_swaps_a_local_for_a_global(server):
    server.write({"a.py": "k = 1\ndef f():\n    import json as k\n    print(k, 2)\n"})
    with pytest.raises(Refused, match="local name `k`"):
        server.extract("a.py", "print(k, 2)", "function", "show")


def test_move_to_a_new_file(server):
    moved = "# Why.\n@cache\ndef area(r):\n    return math.floor(SCALE * r)\n"
    server.write(
        {
            "pkg/__init__.py": "from .shapes import area, other\n",
            "pkg/units.py": "SCALE = 3\n",
            "pkg/shapes.py": "import math\nimport os\nfrom functools import cache\n\n"
            "from .units import SCALE\n"
            f"\n\n{moved}\n\ndef other(): ...\n",
            "main.py": "import pkg.shapes\r\nfrom pkg.shapes import (\r\n    area as a,\r\n"
            "    other,\r\n)\r\nprint(a(1), pkg.shapes.area(2), pkg.area(3))\r\n",
        }
    )
    server.move("pkg/shapes.py", "area", "tools/geometry.py")
    assert output(server) == "3 6 9\n"
    assert server.text("pkg/shapes.py") == "import os\n\n\ndef other(): ...\n"
    imports = "from pkg.units import SCALE\nfrom functools import cache\nimport math\n"
    assert server.text("tools/geometry.py") == f"{imports}\n\n{moved}"
    assert (
        "from tools.geometry import area as a\r\nfrom pkg.shapes import (\r\n    other,\r\n)"
        in server.text("main.py")
    )


def test_move_into_a_file_that_uses_it(server):
    server.write(
        {
            "a.py": "from b import BASE\nclass Box:\n    size = BASE\nLIMIT = 5",
            "b.py": "BASE = 2\n",
            "main.py": '"""Doc."""\nfrom a import Box, LIMIT\n\nprint(Box.size, LIMIT)\n',
        }
    )
    server.move("a.py", "class", "main.py")
    server.move("a.py", "LIMIT", "b.py")
    assert output(server) == "2 5\n"
    assert server.text("a.py") == ""


def test_move_keeps_the_old_name_for_star_imports_and_the_old_module(server):
    server.write(
        {"a.py": "def f(): return 1\ndef g(): return f()\n", "main.py": "from a import *\nprint(f(), g())\n"}
    )
    assert server.move("a.py", "f(", "b.py") == ["a.py", "b.py"]
    assert output(server) == "1 1\n"


@pytest.mark.parametrize(
    ("marked", "destination", "reason"),
    [
        ("def |f", "b.py", "circular import: .* Move K first"),
        ("def |m", "b.py", "not a top-level"),
        ("twice", "b.py", "more than once"),
        ("K", "a.py", "already in"),
        ("K", "taken.py", "already means"),
        ("def |f", "taken.py", "uses `K`"),
        ("K", "b.txt", "not a .py file"),
        ("K", "../b.py", "not a .py file in the workspace"),
        ("K", "my-file.py", "cannot be imported"),
    ],
)
def test_move_refuses(server, marked, destination, reason):
    text = "K = 1\ndef f(): return K\nclass A:\n    def m(self): f()\ntwice = 1\ntwice = 2\n"
    server.write({"a.py": text, "taken.py": "K = 2\n"})
    with pytest.raises(Refused, match=reason):
        server.move("a.py", marked, destination)
