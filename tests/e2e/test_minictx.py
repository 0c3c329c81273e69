"""Importing miniCTX. test_lean.py runs its tasks."""

import json
import tomllib

import pytest

from pixelide import AsyncEnv, Error, TaskError
from pixelide.grading import grader_for
from pixelide.tasks.catalog import find_task, find_tasks
from pixelide.tasks.family import families
from pixelide.tasks.importing import import_family
from pixelide.tasks.lean_source import imports
from tests.support import shared


def imported(source, **settings):
    return import_family(families()["minictx"], source, settings)


def write_split(path, *theorems, context=""):
    rows = (
        {
            "srcContext": context,
            "theoremStatement": statement,
            "theoremName": "t",
            "proofMetadata": {"hasProof": "sorry" not in proof, "proof": proof},
        }
        for statement, proof in theorems
    )
    path.write_text("\r\n".join(map(json.dumps, rows)), encoding="utf-8-sig")


async def test_the_samples_import_and_say_what_they_lack():
    assert imported(shared("minictx")).tasks == 33
    for task in find_tasks("minictx"):
        grader_for(task)
        [(name, given)] = task.workspace.items()
        assert task.solution[name].content.startswith(given.content.removesuffix(b" := by\n  sorry\n"))
    with pytest.raises(Error, match=r"needs the Lean project mathlib4, built.*--set projects="):
        async with AsyncEnv("minictx/mathlib-C_injective-268", mode="text") as env:
            await env.reset()


def test_each_way_to_split_a_statement_from_its_proof_is_read(tmp_path):
    ways = [("theorem t : p", "by simp"), ("theorem t : p ", ":= by simp"), ("theorem t : p := by", "simp")]
    write_split(tmp_path / "pnt.jsonl", *ways, ("theorem t : p", ":= sorry"), ("theorem t : f", "= by simp"))
    (tmp_path / "declarations.jsonl").write_text('{"name": "t"}')
    assert list(imported(tmp_path).skipped) == ["pnt-t-1-5"]
    tasks = find_tasks("minictx")
    assert {task.workspace["Main.lean"].content for task in tasks} == {b"theorem t : p := by\n  sorry\n"}
    solutions = [entry.content for task in tasks for entry in task.solution.values()]
    assert solutions == [b"theorem t : p := by simp\n"] * 3


def test_a_project_of_another_version_brings_its_own_lean(tmp_path):
    lean = "elan/toolchains/leanprover--lean4---v4.7.0"
    files = {
        "pfr/lean-toolchain": "leanprover/lean4:v4.7.0\n",
        "pfr/PFR/A.lean": "import Std.B\nimport Lean\n",
        "pfr/PFR/Later.lean": "import PFR.A\n",
        "pfr/.lake/packages/std/Std/B.lean": "",
        "pfr/.lake/packages/std/.lake/build/lib/Std/B.olean": "",
        "pfr/.lake/build/lib/PFR/Later.olean": "",
        f"{lean}/bin/lean": "",
        f"{lean}/lib/lean/Init.olean": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    write_split(tmp_path / "pfr_cross.jsonl", ("theorem t : p", "rfl"), context="import PFR.A\n")
    with pytest.raises(TaskError, match=r"elan toolchain install leanprover/lean4:v4\.7\.0"):
        imported(tmp_path, projects=str(tmp_path), elan=str(tmp_path))
    settings = {"projects": str(tmp_path), "elan": str(tmp_path / "elan")}
    with pytest.raises(TaskError, match=r"PFR\.A is not built"):
        imported(tmp_path, **settings)

    (tmp_path / "pfr/.lake/build/lib/PFR/A.olean").touch()
    imported(tmp_path, **settings)
    folder = find_task("minictx/pfr_cross-t-2").folder
    assert {path.name for path in folder.rglob("*.olean")} == {"A.olean", "B.olean", "Init.olean"}
    assert tomllib.loads((folder / "toolchain.toml").read_text())["pins"] == {}


def test_imports_are_read_from_the_header_alone():
    source = (
        "/- a /- import No -/ -- -/\nmodule\npublic import A.B -- import No\nimport «C».D\ndef f\nimport No"
    )
    assert imports(source) == ["A.B", "C.D"]
