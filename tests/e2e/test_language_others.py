"""TypeScript, servers that a toolchain names, and files that have no server."""

from tests.language import AGENT, PERSON, ask, on_disk, on_screen, refusal
from tests.support import key, needs_toolchain, typed, write_task
from tests.uses import uses

TYPESCRIPT = {
    "price.ts": "export function total(a: number, b: number) {\n    return a * 2 + b;\n}\n",
    "use.ts": 'import { total } from "./price";\n\nexport const order = { total: total(1, 2) }; // total\n',
    "tsconfig.json": "{}\n",
}


def test_typescript_is_renamed_alike_by_the_action_and_by_f2(shared_ide):
    agent = shared_ide(TYPESCRIPT, open=[], cold=True, **AGENT)
    assert ask(agent, "rename", path="price.ts", symbol="total", new_name="cost") == (
        "Renamed total to cost. Changed and saved 2 files:\nprice.ts\nuse.ts\n"
        "The word total remains in use.ts."
    )
    renamed = on_disk(agent)
    assert renamed["use.ts"] == (
        'import { cost } from "./price";\n\nexport const order = { total: cost(1, 2) }; // total\n'
    )
    person = shared_ide(TYPESCRIPT, cold=True, **PERSON)
    person.do(key("ctrl+g"), typed("1:18\n"), key("F2"))
    person.do(typed("cost\n"))
    assert uses(person) == uses(agent) == ["rename"]
    assert on_disk(person) == renamed
    problems = person.do(key("ctrl+End"), typed("missing;"))["diagnostics"]
    assert [problem["message"] for problem in problems] == ["Cannot find name 'missing'."]


def test_typescript_actions_need_no_project_file_and_see_what_a_shell_wrote(shared_ide):
    vscode = shared_ide(
        {name: TYPESCRIPT[name] for name in ("price.ts", "use.ts")}, open=[], cold=True, **AGENT
    )
    assert ask(vscode, "outline", path="price.ts") == "function total 1-3"
    assert "use.ts:3:31: export const" in ask(vscode, "references", path="price.ts", symbol="total")
    assert "Give its column" in refusal(vscode, "hover", path="use.ts", symbol="total", line=3)
    assert "(a: number, b: number)" in ask(vscode, "hover", path="use.ts", symbol="total", line=3, column=31)

    ask(vscode, "extract", path="price.ts", kind="variable", name="twice", line=2, expression="a * 2")
    ask(vscode, "extract", path="price.ts", kind="function", name="double", line=2, expression="a * 2")
    assert uses(vscode) == ["extract"]
    assert "    const twice = double(a);\n    return twice + b;\n" in on_disk(vscode)["price.ts"]
    assert "\nfunction double(a: number) {\n    return a * 2;\n}" in on_disk(vscode)["price.ts"]
    assert "only in Python" in refusal(
        vscode, "move_to_file", path="price.ts", symbol="total", destination="b.ts"
    )

    vscode.shell("echo 'export const   n =ordr.total;' >>use.ts")
    assert "use.ts:4:19: error: Cannot find name 'ordr'" in ask(vscode, "diagnostics", path="use.ts")
    assert ask(vscode, "quick_fix", path="use.ts", line=4).startswith("1. Change spelling to 'order'")
    ask(vscode, "quick_fix", path="use.ts", line=4, apply=1)
    ask(vscode, "format", path="use.ts")
    assert on_disk(vscode)["use.ts"].endswith("export const n = order.total;\n")
    assert ask(vscode, "diagnostics") == "No problems in price.ts, use.ts."

    vscode.shell(r"""printf 'import { total } from "./price"; // gr\374n\ntotal(1, 2);\n' >latin.ts""")
    assert "latin.ts is not UTF-8" in refusal(
        vscode, "rename", path="price.ts", symbol="total", new_name="sum"
    )
    assert not uses(vscode)
    assert b"gr\xfcn\ntotal" in vscode.saved("latin.ts")


def test_tree_search_and_open_need_no_server_and_the_others_say_that_they_do(shared_ide):
    files = {
        "notes.txt": "one\nTwo (2)\n",
        "src/deep/a.txt": "two\n" * 150,
        "src/b.md": "# two\n",
        "data.json": '{"a": }',
    }
    vscode = shared_ide({**files, ".gitignore": "*.log\n", "x.log": "two\n"}, cold=True, **AGENT)
    assert ask(vscode, "tree", path="src") == "deep/\n  a.txt\nb.md"
    assert ask(vscode, "tree", depth=1) == "src/ …\n.gitignore\ndata.json\nnotes.txt\nx.log"
    assert "no folder" in refusal(vscode, "tree", path="notes.txt")

    assert ask(vscode, "search", query="Two (") == "1 line in 1 file:\nnotes.txt:2: Two (2)"
    assert "1 result in 1 file" in on_screen(vscode, ".search-view")
    found = ask(vscode, "search", query="^#? ?tw.", regex=True, match_case=False).splitlines()
    assert (found[0], len(found)) == ("152 lines in 3 files:", 102)
    assert ask(vscode, "search", query="two", glob="*.md") == "1 line in 1 file:\nsrc/b.md:1: # two"
    assert ask(vscode, "search", query="--files") == "No matches."
    assert "Check the query" in refusal(vscode, "search", query="(", regex=True)

    ask(vscode, "open", path="src/deep/a.txt", line=120)
    assert (vscode.editor["path"], vscode.editor["cursor"]) == ("src/deep/a.txt", [120, 1])
    assert "no line 9" in refusal(vscode, "open", path="notes.txt", line=9)
    assert "no file" in refusal(vscode, "open", path="missing.txt")

    for action in ("outline", "format", "diagnostics"):
        assert "No language server" in refusal(vscode, action, path="notes.txt")
    assert "No language server" in refusal(vscode, "rename", path="notes.txt", symbol="one", new_name="b")
    assert "# two" in ask(vscode, "outline", path="src/b.md")
    assert "data.json:1:7: error" in ask(vscode, "diagnostics", path="data.json")


def with_toolchain(ide, folder, name, files):
    return ide(write_task(folder, files, extra=f'toolchain = "{name}"'), **AGENT)


@needs_toolchain("go")
def test_gopls_serves_the_go_toolchain(ide, tmp_path):
    files = {
        "go.mod": "module shop\n\ngo 1.26\n",
        "cart.go": "package main\n\ntype Cart struct{}\n\nfunc (c *Cart) Total() int { return 1 }\n",
        "main.go": "package main\n\nfunc main() {\n\tprintln(new(Cart).Total())\n}\n",
    }
    vscode = with_toolchain(ide, tmp_path / "go", "go", files)
    assert ask(vscode, "definition", path="main.go", symbol="Total").startswith("cart.go:5:16: ")
    vscode.shell("printf 'package main\\n\\nvar n = new(Cart).Total()\\n' >late.go")
    assert "3 files" in ask(vscode, "rename", path="cart.go", symbol="Cart.Total", new_name="Sum")
    assert on_disk(vscode)["main.go"] == files["main.go"].replace("Total", "Sum")
    problems = vscode.do(key("ctrl+End"), typed("var wrong int = missing"))["diagnostics"]
    assert [problem["message"] for problem in problems] == ["undefined: missing"]


@needs_toolchain("cpp")
def test_clangd_serves_the_cpp_toolchain(ide, tmp_path):
    files = {
        "area.h": "int area(int side);\n",
        "area.cpp": '#include "area.h"\nint area(int side) { return side * side; }\n',
        "main.cpp": '#include "area.h"\nint main(void) { return area(2); }\n',
    }
    vscode = with_toolchain(ide, tmp_path / "cpp", "cpp", files)
    assert ask(vscode, "outline", path="main.cpp") == "function main 2"
    ask(vscode, "rename", path="main.cpp", symbol="area", line=2, new_name="square")
    assert on_disk(vscode) == {path: text.replace("area(", "square(") for path, text in files.items()}
    problems = vscode.do(key("ctrl+End"), typed("int wrong = missing;"))["diagnostics"]
    assert [problem["message"] for problem in problems] == ["Use of undeclared identifier 'missing'"]
