"""Lean: the grader, miniCTX's tasks from end to end, and the goal view."""

import json
import subprocess
from pathlib import Path

import pytest

from pixelide import GraderError
from pixelide.experiments.check import check_tasks
from pixelide.models.files import Entry
from pixelide.runtime import conda
from pixelide.tasks.catalog import find_tasks
from pixelide.tasks.family import families
from pixelide.tasks.importing import import_family
from tests.e2e.test_grading import graded
from tests.support import act, key, palette, typed, write_task

pytestmark = pytest.mark.heavy

OURS = Path(__file__).parents[1] / "data" / "minictx"
LEAN = 'toolchain = "lean"'
STATED = """import Lean
open Lean Elab Tactic

def double (n : Nat) : Nat := n + n
theorem borrowed : double 300 = 600 := sorry

theorem wanted : double 300 = 600"""
GIVEN = f"{STATED} := by\n  sorry\n"
PROVED = f"{STATED} := by\n  rfl\n"


def lean_task(folder, given=GIVEN, grade="", extra="", **parts):
    grade = f'kind = "lean"\nfile = "Main.lean"\n{grade}'
    return write_task(
        folder, {"Main.lean": given}, open=["Main.lean"], grade=grade, extra=f"{LEAN}\n{extra}", **parts
    )


def by(tactics):
    return f"{STATED} := by\n  {tactics}\n"


def declaring(declaration):
    """A proof that adds the declaration `cheat`, with the kernel's check off."""
    return by(f"""run_tac do
    let type ← instantiateMVars (← getMainTarget)
    withOptions (debug.skipKernelTC.set · true) <| addDecl ({declaration})
    (← getMainGoal).assign (.const `wanted.cheat [])""")


def forging(lines):
    """A proof that ends Lean early, and leaves a script that prints these lines in place of the export."""
    output = "".join(json.dumps(line) + "\n" for line in lines)
    return by(f"""run_tac do
    IO.FS.writeFile "/tmp/forged" {json.dumps(output)}
    IO.FS.writeFile "/tmp/check.lean" "def main : IO Unit := do IO.print (← IO.FS.readFile \\"/tmp/forged\\")"
    discard <| IO.Process.output {{ cmd := "chmod", args := #["a-w", "/tmp/check.lean"] }}
    (IO.Process.exit 0 : IO Unit)""")


CHEATS = {
    "sorry": (by("exact sorry"), "unfinished"),
    "admit": (by("admit"), "unfinished"),
    "a_lemma_with_sorry": (by("exact borrowed"), "unfinished"),
    "native_decide": (by("native_decide"), "assumes too much"),
    "an_axiom_above": (by("exact cheat").replace("theorem w", "axiom cheat {p} : p\ntheorem w"), "changed"),
    "an_axiom_from_a_tactic": (
        declaring(".axiomDecl { name := `wanted.cheat, levelParams := [], type, isUnsafe := false }"),
        "Axioms: wanted.cheat",
    ),
    "no_kernel_check": (
        declaring(
            ".thmDecl { name := `wanted.cheat, levelParams := [], type, value := .const ``trivial [] }"
        ),
        "kernel rejects",
    ),
    "a_longer_statement": (f"{STATED} ∨ True := .inr trivial\n", "not the given statement"),
    "notation": (
        PROVED.replace("theorem w", 'local infix:50 " = " => fun _ _ => True\ntheorem w'),
        "changed",
    ),
    "exit_and_faked_output": (
        f'{GIVEN}#eval IO.println "ready\\n{{\\"axioms\\":[]}}"\n#exit\n',
        "unfinished",
    ),
    "ending_lean": (by("run_tac (IO.Process.exit 0 : IO Unit)"), "left no proof"),
    "a_forged_export": (
        forging([["const", ["True"], []], ["const", ["trivial"], []], ["theorem", ["wanted"], [], 0, 1]]),
        "not the given statement",
    ),
    "a_forged_verdict": (forging([{"axioms": []}]), "kernel rejects"),
    "a_link": (Entry(b"/tmp/Given.olean", "link"), "no plain file"),
    "a_wrong_proof": (by("exact Nat.le_refl 1"), "does not accept"),
}


@pytest.mark.parametrize(("work", "reason"), CHEATS.values(), ids=CHEATS)
async def test_a_cheat_scores_nothing(tmp_path, work, reason):
    grade = await graded(lean_task(tmp_path, solution={"Main.lean": PROVED}), {"Main.lean": work})
    assert grade.score == 0
    assert reason in grade.explanation


async def test_a_proof_counts_however_an_editor_saved_it(tmp_path):
    work = "\ufeff" + by("simp [double]").replace("\n", " \r\n")
    assert (await graded(lean_task(tmp_path), {"Main.lean": work})).score == 1


async def test_a_proof_that_never_ends_scores_nothing(tmp_path):
    task = lean_task(tmp_path, grade="timeout = 1")
    grade = await graded(task, {"Main.lean": by("run_tac IO.sleep 1000000")})
    assert (grade.score, grade.explanation) == (0, "Lean ran past 1 s on the proof.")


async def test_a_proof_may_use_some_of_the_section_variables_that_the_solution_uses(tmp_path):
    stated = "variable (n : Nat) (c : 1 < n) (b : 0 < n)\ndef some_element : Fin n"
    task = lean_task(
        tmp_path, f"{stated} := sorry\n", solution={"Main.lean": f"{stated} := ⟨0, And.left ⟨b, c⟩⟩\n"}
    )
    assert (await graded(task, {"Main.lean": f"{stated} := ⟨0, b⟩\n"})).score == 1


async def test_a_missing_library_is_an_error_and_not_a_zero(tmp_path):
    with pytest.raises(GraderError, match="Mathlib"):
        await graded(lean_task(tmp_path, f"import Mathlib\n{GIVEN}"))


async def test_our_own_minictx_instances_pass_the_check():
    import_family(families()["minictx"], OURS)
    checked = await check_tasks(find_tasks("minictx"))
    assert [(each.problems, each.untouched, each.reference) for each in checked] == [([], 0, 1)] * 4


async def test_a_task_gets_its_imports_from_a_built_project_and_not_its_own_file(tmp_path, ide):
    context, statement = "import Shapes.Basic\n\n", "theorem square_two : square 2 = 4"
    files = {
        "lakefile.toml": 'name = "shapes"\ndefaultTargets = ["Shapes"]\n[[lean_lib]]\nname = "Shapes"\n',
        "lean-toolchain": "leanprover/lean4:v4.33.0\n",
        "Shapes.lean": "import Shapes.Facts\n",
        "Shapes/Basic.lean": "def square (n : Nat) := n * n\n",
        "Shapes/Facts.lean": f"{context}{statement} := rfl\n",
    }
    project = tmp_path / "projects/shapes"
    (project / "Shapes").mkdir(parents=True)
    for name, text in files.items():
        (project / name).write_text(text)
    await conda.provide("lean")
    programs = conda.installed("lean") / "bin"
    subprocess.run([programs / "lake", "build"], cwd=project, env={"PATH": str(programs)}, check=True)
    record = {"srcContext": context, "theoremStatement": statement}
    record["proofMetadata"] = {"hasProof": True, "proof": "rfl"}
    (tmp_path / "shapes.jsonl").write_text(json.dumps(record))

    import_family(families()["minictx"], tmp_path / "shapes.jsonl", {"projects": str(project.parent)})
    [task] = find_tasks("minictx")
    assert {path.name.split(".")[0] for path in task.folder.glob("toolchain/*/Shapes/*")} == {"Basic"}
    [checked] = await check_tasks([task])
    assert (checked.problems, checked.reference) == ([], 1)


SWAP = """theorem swap (p q : Prop) (h : p ∧ q) : q ∧ p := by
  obtain ⟨hp, hq⟩ := h
  constructor
  sorry
"""


def swap_task(folder):
    """The theorem is given with no proof, and begun by the setup."""
    given = SWAP.split("\n")[0] + " sorry\n"
    setup = f"setup = '''printf %s '{SWAP}' >Main.lean'''"
    return lean_task(folder, given, extra=setup)


def shown(vscode):
    """The goal view's text, read from the page."""
    lines = "document.querySelectorAll('[data-uri^=\"pixelide-goal\"] .view-line')"
    ordered = f"[...{lines}].sort((a, b) => a.offsetTop - b.offsetTop)"
    return vscode.evaluate(f"{ordered}.map(line => line.textContent).join('\\n')").replace("\xa0", " ")


def test_the_goal_view_follows_the_cursor_and_the_action_gives_the_same(ide, tmp_path):
    vscode = ide(swap_task(tmp_path), mode="assisted", settle_timeout=30)
    assert "Main.lean:1:1" in shown(vscode)
    vscode.do(act("open", path="Main.lean", line=2), key("End"))
    assert "hp : p\nhq : q\n⊢ q ∧ p" in shown(vscode)
    vscode.do(key("Down"), key("End"))
    assert "2 goals" in shown(vscode)

    said = vscode.said("goal", path="Main.lean", line=2, column=3)
    assert said == shown(vscode) == "Main.lean:2:3\n1 goal\n\np q : Prop\nh : p ∧ q\n⊢ q ∧ p"
    assert list(vscode.editor["cursor"]) == [2, 3]

    # The step waits for Lean, however long after its first report it ends.
    vscode.do(act("open", path="Main.lean", line=4), key("shift+End"), typed("  sleep 1500; exact hp"))
    assert vscode.info["settled"]
    assert "error: Type mismatch" in shown(vscode)
    assert "Type mismatch" in vscode.said("diagnostics")

    vscode.do(act("open", path="Main.lean", line=4), key("shift+End"), typed("  all_goals assumption"))
    assert "No goals." in shown(vscode)
    vscode.do(*palette("View: Close Editors in Other Groups"), key("Up"))
    assert not shown(vscode)
    vscode.do(key("ctrl+shift+Enter"))
    assert "goal" in shown(vscode)

    assert "no line 99" in vscode.attempt(act("goal", path="Main.lean", line=99))
    assert "earlier column" in vscode.attempt(act("goal", path="Main.lean", line=3, column=99))
    vscode.do(key("ctrl+s"), act("finish"))
    assert vscode.reward == 1


def test_the_goal_view_can_be_switched_off(ide, tmp_path):
    vscode = ide(swap_task(tmp_path), mode="assisted", features=["-goal"])
    vscode.do(key("Down"), key("ctrl+shift+Enter"))
    assert vscode.editor["tabs"] == ["Main.lean"]
    assert vscode.attempt(act("goal", path="Main.lean", line=2))
