"""Each language's toolchain, and a task's own."""

import pytest

from pixelide import AsyncEnv
from pixelide.runtime import conda
from pixelide.runtime.pins import pins
from tests.e2e.test_grading import graded
from tests.support import bash, key, needs_toolchain, typed, write_task

C = '#include <stdio.h>\nint main(void) { printf("%d\\n", 6 * 7); }\n'
CPP = "#include <iostream>\nint main() { std::cout << 6 * 7 << std::endl; }\n"
JAVA = "class Main {\n  public static void main(String[] words) { System.out.println(6 * 7); }\n}\n"
CARGO = '[package]\nname = "main"\nedition = "2024"\n[[bin]]\nname = "main"\npath = "main.rs"\n'
SERVE = """
const html = require("fs").readFileSync("index.html");
const server = require("http").createServer((_, reply) => reply.end(html));
server.listen(0, async () => {
  const page = await (await fetch(`http://localhost:${server.address().port}`)).text();
  console.log(page.match(/<p>(.*)<\\/p>/)[1]);
  process.exit();
});
"""
# The programs that must be the toolchain's own, files, and a command that prints 42.
PROGRAMS = {
    "python": ("python pytest", {"main.py": "print(6 * 7)\n"}, "python main.py"),
    "javascript": ("node npm", {"main.js": "console.log(6 * 7);\n"}, "node main.js"),
    "typescript": (
        "tsc",
        {"main.ts": "const n: number = 6;\nconsole.log(n * 7);\n"},
        "tsc main.ts && node main.js",
    ),
    "java": ("java javac", {"Main.java": JAVA}, "javac Main.java && java Main"),
    "c": ("cc gcc as ld make", {"main.c": C}, "make -s main && ./main"),
    "cpp": ("c++ g++ ar make", {"main.cpp": CPP}, "make -s main && ./main"),
    "go": ("go", {"main.go": "package main\n\nfunc main() { println(6 * 7) }\n"}, "go run main.go"),
    "rust": (
        "cargo cc ld",
        {"main.rs": 'fn main() { println!("{}", 6 * 7); }\n', "Cargo.toml": CARGO},
        "cargo run -q",
    ),
    "ruby": ("ruby rake", {"main.rb": "puts 6 * 7\n"}, "ruby main.rb"),
    "php": ("php", {"main.php": '<?php echo 6 * 7, "\\n";\n'}, "php main.php"),
    "sql": ("sqlite3", {"main.sql": "SELECT 6 * 7;\n"}, "sqlite3 -list <main.sql"),
    "lean": ("lean lake cc", {"Main.lean": "def main := IO.println (6 * 7)\n"}, "lean --run Main.lean"),
    "bash": (
        "bash shellcheck",
        {"main.sh": "#!/bin/bash\necho $((6 * 7))\n"},
        "shellcheck main.sh && bash main.sh",
    ),
    "html": (
        "node",
        {"index.html": "<style>p { color: red }</style>\n<p>42</p>\n", "serve.js": SERVE},
        "node serve.js",
    ),
}


def test_every_language_has_a_program():
    assert {*PROGRAMS, "plotting", "charts", "data"} == set(pins().languages)


@pytest.mark.heavy
@pytest.mark.parametrize("language", PROGRAMS)
def test_a_program_runs_in_the_terminal(ide, tmp_path, language):
    programs, files, command = PROGRAMS[language]
    vscode = ide(write_task(tmp_path, files, open=list(files)[:1], extra=f'toolchain = "{language}"'))
    own = f"! type -P {programs} | grep -v ^{conda.mount_point(language)}/"
    vscode.do(key("ctrl+`"), typed(f"{own} && {command}; echo status=$?\n"))
    vscode.until(lambda: "\nstatus=" in vscode.editor["terminal"].replace("\nstatus=$", ""), 120)
    assert "\n42\nstatus=0\n" in vscode.editor["terminal"]


@pytest.mark.heavy
def test_java_has_a_language_server(ide, tmp_path):
    files = {"Main.java": JAVA.replace("6 * 7", "Sums.twice(2)")}
    files["Sums.java"] = "class Sums {\n  static int twice(int n) { return 2 * n; }\n}\n"
    vscode = ide(write_task(tmp_path, files, extra='toolchain = "java"'), mode="assisted")
    assert vscode.said("definition", path="Main.java", symbol="twice").startswith("Sums.java:2:14: ")
    assert "2 files" in vscode.said("rename", path="Sums.java", symbol="twice", new_name="doubled")
    assert sorted(vscode.shell("ls -A").stderr.split()) == sorted(files)


@needs_toolchain("c")
async def test_a_checker_has_the_compiler_and_a_python(tmp_path):
    command = (
        'cc main.c && ./a.out | python -c \'import sys; assert (input(), sys.prefix[:4]) == ("42", "/opt")\''
    )
    grade = f"kind = 'command'\ncommand = '''{command} '''"
    assert (
        await graded(write_task(tmp_path, {"main.c": C}, grade=grade, extra='toolchain = "c"'))
    ).score == 1


async def in_own_toolchain(folder, toolchain, command):
    write_task(folder, {"a.txt": ""}, extra='toolchain = "toolchain.toml"')
    (folder / "toolchain.toml").write_text(toolchain)
    async with AsyncEnv(folder, mode="text") as env:
        await env.reset()
        return (await env.step([bash(command)])).obs.text


async def test_a_toolchain_brings_a_folder_and_variables(tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/greet").write_text('#!/bin/sh\necho "hello $WHO"\n')
    (tmp_path / "tools/greet").chmod(0o755)
    toolchain = 'folder = "tools"\nenv = { PATH = "/opt/pixelide/files", WHO = "you" }'
    said = await in_own_toolchain(tmp_path, toolchain, "greet; touch /opt/pixelide/files/x")
    assert "hello you" in said
    assert "Read-only file system" in said


@pytest.mark.heavy
async def test_requirements_come_with_their_dependencies_and_scripts(tmp_path, monkeypatch):
    packages = conda.cache_dir()
    monkeypatch.setattr(conda, "folder", lambda name, usual=conda.folder: _apart(usual(name), tmp_path))
    toolchain = 'pins = { python = "3.9.*" }\nrequirements = ["pytest==7.4.4"]'
    command = (
        f"pytest --version; python -c 'import pluggy'; grep -rlF -e {tmp_path} -e {packages} $CONDA_PREFIX"
    )
    said = await in_own_toolchain(tmp_path / "task", toolchain, command + " || true")
    assert said.strip() == "pytest 7.4.4"


def _apart(folder, root):
    """So that a task's toolchain is installed anew."""
    return root / folder.name if folder.name.startswith("task-") else folder
