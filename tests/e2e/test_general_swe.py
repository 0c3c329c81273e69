"""The refactoring, profiling and debugging tasks of General-SWE."""

import ast
import re
import tomllib
from dataclasses import replace
from importlib.resources import files

import pytest

from pixelide import AsyncEnv
from pixelide.experiments.check import check_tasks
from pixelide.grading import Submission, grader_for
from pixelide.models.actions import GuiAction
from pixelide.models.files import Entry, Snapshot, overlay
from pixelide.sandbox.commands import run_script
from pixelide.sandbox.local import LocalBackend
from pixelide.sandbox.transfer import get_files, put_files
from pixelide.tasks.catalog import find_tasks, own_families

TASKS = {
    task.folder.name: task
    for task in find_tasks("general-swe")
    if task.folder.name.startswith(("refactor-", "profile-", "debug-"))
}
SOURCES = (".py", ".js", ".ts", ".go", ".h", ".cpp")

# Each is the solution with the old name kept alive: a file, and a change to its text.
ALIASES = {
    "refactor-python-rename-method": (
        "{{ pkg }}/__init__.py",
        "",
        "from .orders import {{ Order }}\n{{ Order }}.{{ old }} = {{ Order }}.{{ new }}\n",
    ),
    "refactor-python-rename-field": (
        "{{ pkg }}/model.py",
        "    def overran",
        "    {{ old }} = property(lambda self: self.{{ new }})\n    def overran",
    ),
    "refactor-python-move-function": ("{{ pkg }}/helpers.py", "", "from .{{ home }} import *\n"),
    "refactor-typescript-rename-property": ("src/model.ts", "  score:", "  {{ old }}?: string;\n  score:"),
    "refactor-javascript-rename-function": ("src/money.js", "", "export const {{ old }} = {{ new }};\n"),
    "refactor-go-rename-method": (
        "store/store.go",
        "func (m Memory) Put",
        "func (m Memory) {{ old }}() int { return m.{{ new }}() }\nfunc (m Memory) Put",
    ),
    "refactor-cpp-rename-overload": (
        "timer.h",
        "  long now",
        "  void {{ old }}(double s) { {{ new }}(s); }\n  long now",
    ),
}
# These are right on a small file and quick on a large one.
SKIPPING = {
    "main.py": "import sys\nrows = list(open(sys.argv[1]))\nopen(sys.argv[1], 'w').writelines(rows[:999])\n",
    "main.js": 'import fs from "node:fs";\n'
    'const rows = fs.readFileSync(process.argv[2], "utf8").split("\\n");\n'
    'fs.writeFileSync(process.argv[2], rows.slice(0, 999).join("\\n"));\n',
}


def changed(work, name, old, new):
    text = work[name].content.decode()
    assert old in text
    return {**work, name: Entry(text.replace(old, new, 1).encode())}


def sources(work, change):
    return {n: replace(e, content=change(e.content)) if n.endswith(SOURCES) else e for n, e in work.items()}


async def attempts(task):
    """The work root at the start, and wrong ways to leave it."""
    name, main, fill = task.folder.name, task.spec.open[0], lambda text: task.variant.text(text, "a test")
    async with AsyncEnv(task, mode="text") as env:
        await env.reset()
        sandbox = env.episode.workspace
        start = await get_files(sandbox, "/workspace")
        wrong = {"untouched": start, "empty": sources(start, lambda _: b"")}
        if not name.startswith("refactor-"):
            await put_files(sandbox, "/workspace", task.solution)
            program, printing = ("python", "print") if main == "main.py" else ("node", "console.log")
            ran = await run_script(sandbox, f"{program} {main} >/tmp/out", timeout=60, cwd="/workspace")
            assert ran.exit_code == 0, ran.stderr
            printed = (await get_files(sandbox, "/tmp"))["out"].content.decode().removesuffix("\n")
            wrong["hard-coded"] = {**start, main: Entry(f"{printing}({printed!r})\n".encode())}
    solved = overlay(start, task.solution)
    if name.startswith("profile-"):
        wrong["skipping the work"] = changed(start, main, "", SKIPPING[main])
    if name in ALIASES:
        wrong["alias"] = changed(solved, *map(fill, ALIASES[name]))
    if "rename" in name:
        word, new = fill(r"\b{{ old }}\b").encode(), fill("{{ new }}").encode()
        wrong["search and replace"] = sources(start, lambda text: re.sub(word, new, text))
    if "move" in name:
        wrong["copy"] = {**solved, main: start[main]}
    if "extract" in name:
        unused = fill("def {{ new }}():\n    return BANDS, NIGHT_HOURS\n")
        wrong["unused function"] = changed(start, main, "", unused)
    return start, wrong


def one_of_each_variant(task):
    """A seed for each place where the fault or the hot spot can be."""
    chosen = "{{ [hot | default(''), fault | default(''), culprit | default('')] }}"
    return {each.variant.text(chosen, "a test"): each for each in map(task.pinned, range(30))}.values()


def retyped(task):
    """The file that the solution's keys edit, and what they make of it. Line numbers go stale easily."""
    actions = task.solution_actions()
    at = next(at for at, action in enumerate(actions) if getattr(action, "keys", "") == "shift+Down")
    path, _, place, selecting, typing = actions[at - 3 : at + 2]
    name, first = path.text.strip().removeprefix("/workspace/"), int(place.text.partition(":")[0]) - 1
    lines = task.workspace[name].content.decode().splitlines(keepends=True)
    lines[first : first + selecting.repeat] = [typing.text]
    return name, "".join(lines).encode()


@pytest.mark.parametrize("seeds", [2, pytest.param(30, marks=pytest.mark.dataset)])
def test_seeds_give_different_tasks_that_are_well_formed(seeds):
    for name, template in TASKS.items():
        workspaces = set()
        for task in map(template.at, range(seeds)):
            grader_for(task)
            assert bool(task.spec.hint) == name.startswith("refactor-")
            for path, entry in [*task.workspace.items(), *task.hidden.items(), *task.solution.items()]:
                if path.endswith(".py"):
                    ast.parse(entry.content, f"{name}/{path}")
            if not name.startswith("refactor-"):
                path, content = retyped(task)
                assert content == task.solution[path].content, name
            workspaces.add(frozenset(task.workspace.items()))
        assert len(workspaces) > seeds * 0.8, name


def test_every_task_of_ours_has_a_solution_by_keyboard_and_mouse_within_20_steps():
    for task in (task for family in own_families() for task in find_tasks(family)):
        actions = [action for action in task.solution_actions() if action.type != "finish"]
        assert 0 < len(actions) <= 19, task.id
        assert all(isinstance(action, GuiAction) or action.type == "wait" for action in actions), task.id


def test_the_hint_experiment_plays_every_refactoring_task():
    experiment = tomllib.loads(files("pixelide.experiments").joinpath("ready/hint.toml").read_text())
    assert set(experiment["tasks"]) == {task.id for task in TASKS.values() if task.spec.hint}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name == "refactor-python-rename-field" else pytest.mark.dataset)
        for name in TASKS
    ],
)
async def test_the_reference_solves_it_in_pure_mode(name):
    (checked,) = await check_tasks([TASKS[name]], mode="pure", seed=1)
    assert checked.problems == []


@pytest.mark.dataset
@pytest.mark.parametrize("name", TASKS)
async def test_in_every_variant_the_solution_scores_and_no_shortcut_does(name):
    for task in one_of_each_variant(TASKS[name]):
        start, wrong = await attempts(task)
        for way, work in {"solution": overlay(start, task.solution), **wrong}.items():
            submission = Submission(task, start, Snapshot(work=work, home={}), None, LocalBackend())
            grade = await grader_for(task).grade(submission)
            assert grade.score == (way == "solution"), f"{task.id}, {way}: {grade.explanation}"
