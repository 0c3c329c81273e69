"""HumanEval (Chen et al., 2021; MIT licence), from the `human-eval` package, as task folders."""

from pathlib import Path

# Raise this with any change to what is written, so that old copies are not picked up.
REVISION = 1

_TASK = """\
format = 1
instruction = "Complete the function `{name}` in program.py, so that it does what its docstring says."
category = "Code generation and editing"
open = ["program.py"]

[grade]
kind = "function"
file = "program.py"
function = "{name}"
timeout = 3
"""


def write_tasks(root: Path) -> None:
    from human_eval.data import read_problems

    for task_id, problem in read_problems().items():
        files = {
            "task.toml": _TASK.format(name=problem["entry_point"]),
            "workspace/program.py": problem["prompt"],
            "solution/program.py": problem["prompt"] + problem["canonical_solution"],
            # Some tests call helpers that the prompt defines.
            "hidden/check.py": problem["prompt"] + "\n" + problem["test"],
        }
        for name, text in files.items():
            path = root / task_id.removeprefix("HumanEval/") / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
