"""The debugger, by keyboard and by the action."""

import json

from tests.support import key
from tests.uses import uses

PYTHON = """\
import sys

def scale(n):
    twice = n * 2
    return twice

print("args", sys.argv[1:], sys.prefix)
for i in range(3):
    print(scale(i + 20))
raise ValueError("too late")
"""
JAVASCRIPT = """\
function scale(n) {
  const twice = n * 2;
  return twice;
}
for (let i = 0; i < 3; i++) console.log(scale(i + 20));
process.on("exit", () => (process.exitCode = 7));
"""
PARENT = "import subprocess, sys\nsys.exit(subprocess.call([sys.executable, 'spin.py']))\n"
SPIN = "count = 0\nwhile True:\n    count += 1\n"
OPTIONS = {"cold": True, "mode": "assisted", "marks": True, "settle_timeout": 60}


def debug(driver, operation, **fields):
    driver.do({"type": "debug", "operation": operation, **fields})
    return driver.obs["text"].strip()


def refusal(driver, operation, **fields):
    return driver.attempt({"type": "debug", "operation": operation, **fields})


def runs(driver, pattern):
    return bool(driver.shell(f"grep -ls '{pattern}' /proc/[0-9]*/cmdline").stderr)


def on_screen(driver):
    """The line that the editor shows, and the rows of the Variables view."""
    rows = [mark["name"] for mark in driver.marks() if ", value " in mark["name"]]
    return driver.editor["path"], driver.editor["cursor"][0], [row for row in rows if "this" not in row]


def test_python_stops_alike_by_keyboard_and_by_action(shared_ide):
    driver = shared_ide({"main.py": PYTHON}, **OPTIONS)
    assert "no debug session" in refusal(driver, "continue")
    assert "no file gone.py" in refusal(driver, "start", path="gone.py")
    assert "ends at line 10" in refusal(driver, "set_breakpoint", path="main.py", line=11)
    assert "needs expression" in refusal(driver, "evaluate")

    driver.do({**key("Down"), "repeat": 3}, key("F9"), key("F5"))
    assert on_screen(driver) == ("main.py", 4, ["n, value 20"])
    assert uses(driver) == ["debug"]
    driver.do(key("F10"))
    assert not uses(driver)
    by_keyboard = on_screen(driver)
    assert by_keyboard == ("main.py", 5, ["n, value 20", "twice, value 40"])
    # The action reaches the session that the keyboard began.
    assert debug(driver, "stack").startswith("1. main.py:5 in scale\n2. main.py:9 in <module>")
    assert debug(driver, "evaluate", expression="i + 100", frame=2) == "100"
    assert "NameError" in refusal(driver, "evaluate", expression="nothing")

    assert debug(driver, "clear_breakpoints") == "No breakpoints are set."
    debug(driver, "set_breakpoint", path="main.py", line=4)
    stop = debug(driver, "start", path="main.py", args=["a b", "${file}"])
    assert stop.startswith(
        "Stopped (breakpoint) at main.py:4 in scale\n4:     twice = n * 2\nLocals:\n  n = 20"
    )
    assert uses(driver) == ["debug"]
    assert "args ['a b', '${file}'] /opt/pixelide/python" in stop
    assert "twice = 40" in debug(driver, "step_over")
    assert on_screen(driver) == by_keyboard

    assert "main.py:9" in debug(driver, "step_out")
    assert "scale = <function scale" in debug(driver, "variables")
    assert "'a b'" in debug(driver, "variables", expression="sys.argv").split("\n", 1)[1]
    debug(driver, "set_breakpoint", path="main.py", line=4, condition="n == 22")
    assert "n = 22" in debug(driver, "continue")
    assert "ValueError: too late" in debug(driver, "continue")
    end = debug(driver, "continue")
    assert end.startswith("The program exited with code 1.")
    assert "ValueError" in end and "debugpy" not in end
    assert driver.shell("ls -A").stderr.split() == ["main.py"]

    driver.do({"type": "open", "path": "main.py"}, key("ctrl+F5"))
    assert "debug_start" in [event["name"] for event in driver.info["events"]]
    assert not uses(driver)  # Run Without Debugging


def test_launch_json_subprocesses_and_a_program_that_never_ends(shared_ide):
    launch = {
        "name": "Mine",
        "type": "debugpy",
        "request": "launch",
        "program": "${workspaceFolder}/parent.py",
    }
    files = {
        "spin.py": SPIN,
        "parent.py": PARENT,
        ".vscode/launch.json": json.dumps({"configurations": [launch]}),
    }
    driver = shared_ide(files, **OPTIONS)
    driver.do(key("F9"), key("F5"))
    assert "at spin.py:1" in debug(driver, "wait")
    assert runs(driver, "parent[.]py")
    assert debug(driver, "stop") == "The program was ended from the debugger."

    assert "at spin.py:1" in debug(driver, "start", module="spin")
    assert debug(driver, "continue", timeout=0.2).startswith("Still running after 0.2 s.")
    assert "is running" in refusal(driver, "variables")
    driver.do(key("ctrl+w"))
    assert "Stopped (pause) at spin.py:" in debug(driver, "pause")
    assert driver.editor["path"] == "spin.py"
    assert debug(driver, "evaluate", expression="count > 0") == "True"
    debug(driver, "stop")
    assert "no debug session" in refusal(driver, "step_over")
    driver.until(lambda: not runs(driver, "debug[p]y"))


def test_javascript_stops_alike_by_keyboard_and_by_action(shared_ide):
    driver = shared_ide({"main.js": JAVASCRIPT}, **OPTIONS)
    driver.do(key("Down"), key("F9"), key("F5"))
    assert not uses(driver)
    driver.click("option", "Node.js")
    assert uses(driver) == ["debug"]
    by_keyboard = on_screen(driver)
    assert by_keyboard == ("main.js", 2, ["n, value 20", "twice, value undefined"])

    stop = debug(driver, "start", path="main.js")
    assert "at main.js:2" in stop and "n = 20" in stop
    assert uses(driver) == ["debug"]
    assert on_screen(driver) == by_keyboard
    assert "twice = 40" in debug(driver, "step_over")
    assert debug(driver, "evaluate", expression="twice + 2") == "42"
    debug(driver, "clear_breakpoints", path="main.js", line=2)
    assert debug(driver, "continue") == "The program exited with code 7.\nOutput:\n40\n42\n44"
