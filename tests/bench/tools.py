"""Every tool, on a small and a large project: python -m tests.bench.tools"""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import pixelide
from tests.packages import files_of, large_project
from tests.support import Driver, act, bash, key, write_task

REPEATS = 5
SYMBOL = "arbitrary_element"
SMALL = {
    "lib.py": f"def {SYMBOL}(items):\n    return next(iter(items))\n"
    + "".join(f"\n\ndef pick_{n}(items):\n    return {SYMBOL}(items) + {n}\n" for n in range(25)),
}
SETUP = """setup = '''
python -m sqlite3 data.db 'create table t as select 1 as n'
'''
reference_image = "design.bmp"
"""


def beside(path):
    """The same few files for each project, to run and to edit."""
    module = path.removesuffix(".py").replace("/", ".")
    sums = "".join(f"\n\ndef sum_{n}(a, b):\n    return a * {n} + b\n" for n in range(REPEATS + 1))
    return {
        "app.py": f"from {module} import {SYMBOL}\n\nprint({SYMBOL}([1]))\n",
        "sums.py": sums.lstrip(),
        "unused.py": "".join(f"import {name}\n" for name in ("os", "re", "sys", "io", "abc", "ast")),
        "notes.txt": "0\n",
        "page.html": "<h1>Page</h1>",
        "design.bmp": bytes.fromhex("424d1e000000000000001a0000000c00000001000100010018000000ff00"),
    }


def file_actions(n):
    return {
        "bash": bash("echo ok"),
        "read": act("read", path="notes.txt"),
        "write": act("write", path="notes.txt", text=f"first {n}\n"),
        "replace": act("replace", path="notes.txt", old="first", new="second"),
        "insert": act("insert", path="notes.txt", line=0, text="top"),
    }


def every_action(path, n):
    symbol = {"path": path, "symbol": SYMBOL + "x" * n}
    return {
        "open": act("open", path=path, line=n + 1),
        "a GUI step (Page Down)": key("Next"),
        "screenshot": act("screenshot"),
        "outline": act("outline", path=path),
        **file_actions(n),
        "tree": act("tree"),
        "search": act("search", query=symbol["symbol"]),
        **{name: act(name, **symbol) for name in ("definition", "references", "hover")},
        "diagnostics": act("diagnostics", path=path),
        "rename": act("rename", **symbol, new_name=symbol["symbol"] + "x"),
        "extract": act(
            "extract", path="sums.py", kind="variable", name="part", line=2, expression=f"a * {n}"
        ),
        "move_to_file": act("move_to_file", path="sums.py", symbol=f"sum_{n}", destination="moved.py"),
        "format": act("format", path="sums.py"),
        "quick_fix": act("quick_fix", path="unused.py", line=1, apply=1),
        "debug: set_breakpoint": act("debug", operation="set_breakpoint", path="app.py", line=3),
        "debug: start": act("debug", operation="start", path="app.py"),
        "debug: evaluate": act("debug", operation="evaluate", expression="1 + 1"),
        "debug: step_into": act("debug", operation="step_into"),
        "debug: stop": act("debug", operation="stop"),
        "profile": act("profile", path="app.py"),
        "sql_schema": act("sql_schema", path="data.db"),
        "sql_query": act("sql_query", path="data.db", query="select * from t"),
        "preview": act("preview", path="page.html"),
        "zoom": act("zoom", region=[0, 0, 320, 200]),
        **{name: act(name) for name in ("reference_image", "editor_state", "dom", "list_commands")},
        "run_command": act("run_command", command="workbench.action.closeAllEditors"),
    }


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - started) * 1000


def play(driver, rounds):
    """Each action's times, in milliseconds."""
    times = {}
    for actions in rounds:
        for name, action in actions.items():
            times.setdefault(name, []).append(timed(driver.do, action))
            if driver.info["waiting_for"]:
                print(f"{name} was unsettled: {driver.info['waiting_for']}")
    return times


def measure(folder, files, path):
    task = write_task(folder, files | beside(path), open=[path], extra=SETUP)
    rows = {}
    with pixelide.Env(task, mode="text", max_steps=None) as env:
        rows["text: reset"] = [timed(env.reset) for _ in range(REPEATS + 1)]
        rows |= {f"text: {name}": ms for name, ms in play(Driver(env), map(file_actions, range(200))).items()}
    with pixelide.Env(task, mode="assisted", max_steps=None) as env:
        rows["reset"] = [timed(env.reset) for _ in range(2)]
        driver = Driver(env)
        rows |= play(driver, [every_action(path, n) for n in range(REPEATS + 1)])
        # Side by side and often, since the difference is small beside a step's noise.
        quiet = [{"screenshot": act("screenshot"), **file_actions(n)} for n in range(40)]
        driver.do(act("open", path=path))
        outline = act("outline", path=path)
        quiet += [
            {"a GUI step (Page Down or Up)": key(keys), "outline": outline} for keys in ("Next", "Prior") * 20
        ]
        rows |= {f"repeated: {name}": ms for name, ms in play(driver, quiet).items()}
    return rows


def main():
    large = files_of(large_project())
    with tempfile.TemporaryDirectory() as folder:
        projects = [
            measure(Path(folder, "small"), SMALL, "lib.py"),
            measure(Path(folder, "large"), large, "networkx/utils/misc.py"),
        ]
    print("|Action|Small: first, ms|Small: median, ms|Large: first, ms|Large: median, ms|\n|-|-|-|-|-|")
    for name in projects[0]:
        cells = [value for rows in projects for value in (rows[name][0], median(rows[name][1:]))]
        print("|".join(["", name, *(f"{ms:.{0 if ms >= 10 else 1}f}" for ms in cells), ""]))
    bare = median(timed(subprocess.check_output, ["bash", "-c", "echo ok"]) for _ in range(200))
    print(f"\n`bash -c 'echo ok'` with no sandbox: {bare:.1f} ms")


if __name__ == "__main__":
    main()
