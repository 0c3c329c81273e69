"""Scripted instances in the official formats of SWE-bench and RES-Q, made from real git repositories."""

import json
import subprocess

from pixelide.tasks.family import families
from pixelide.tasks.importing import import_family
from pixelide.tasks.repositories.scripts import apply_command, eval_script
from tests.support import BROKEN

MARKED_FIX = "def double(n):\n    return 2 * n  # MARK_71\n"
OLD_TESTS = "from main import double\n\n\ndef test_zero():\n    assert double(0) == 0\n"
NEW_TEST = "\n\ndef test_double():\n    assert double(4) == 8\n"
START = {
    "main.py": BROKEN,
    "tests/test_main.py": OLD_TESTS,
    "README.md": "# Sums\n",
    ".gitignore": "build/\n",
}

_UNITTEST_SCRIPT = """\
import sys
import unittest


class Test(unittest.TestCase):
    def test_double(self):
        from main import double

        self.assertEqual(double(4), 8)


result = unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromTestCase(Test))
exit_code = 0 if result.wasSuccessful() else 1
sys.exit(exit_code)
"""
_MOVE_SCRIPT = """\
import os
import sys

from sums.twice import double

if double(2) == 2 and not os.path.exists("main.py"):
    sys.exit(0)
sys.exit(1)
"""
_NODE_SCRIPT = """\
import subprocess
import sys

if subprocess.check_output(["node", "-p", "require('./sums').triple(3)"]).strip() == b"9":
    sys.exit(0)
sys.exit(1)
"""


def git(folder, *arguments):
    command = ["git", "-c", "user.name=script", "-c", "user.email=script@localhost", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(folder, files):
    """None deletes a file. Returns the commit's id."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink() if text is None else (folder / name).write_text(text)
    if not (folder / ".git").exists():
        git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Change")
    return git(folder, "rev-parse", "HEAD").strip()


def repository(folder, start, fix):
    """The fix is a later commit, with a branch and a tag. Returns the two commits and the patch."""
    base, later = commit(folder, start), commit(folder, fix)
    git(folder, "branch", "fixed")
    git(folder, "tag", "-a", "v2", "-m", "MARK_71")
    return base, later, git(folder, "diff", base, later)


def write_res_q(folder):
    exports = "exports.double = (n) => 2 * n;\n"
    edits = [
        ("Make double() double.", START, {"main.py": MARKED_FIX}, _UNITTEST_SCRIPT, "python"),
        (
            "Move main.py to sums/twice.py.",
            START,
            {"main.py": None, "sums/twice.py": BROKEN},
            _MOVE_SCRIPT,
            "python",
        ),
        (
            "Export triple(n) from sums.js.",
            {"sums.js": exports},
            {"sums.js": exports + "exports.triple = (n) => 3 * n;\n"},
            _NODE_SCRIPT,
            "javascript",
        ),
    ]
    rows = []
    for number, (instruction, start, fix, script, language) in enumerate(edits):
        base, later, patch = repository(folder / f"repository{number}", start, fix)
        rows.append(
            {
                "id": f"{number}_0",
                "repo_url": f"repository{number}",
                "instruction": instruction,
                "base_commit": base,
                "solution_commit": later,
                "solution_patch": patch,
                "language": language,
                "testbed_environment": "python3.9",
                "test_script": script,
                "requirements_txt": "# For the tests\r\nsix==1.16.0  # pinned\r\n" if number == 1 else "",
                "modified_files": [{"path": name, "content": text or ""} for name, text in fix.items()],
            }
        )
    (folder / "dataset.json").write_text(json.dumps(rows))
    return folder


def swe_record(folder):
    _, _, patch = repository(folder / "fix", START, {"main.py": MARKED_FIX})
    base, _, test_patch = repository(folder / "tests", START, {"tests/test_main.py": OLD_TESTS + NEW_TEST})
    preparation = f"cd /testbed\ngit checkout {base} tests/test_main.py\n{apply_command(test_patch)}"
    return {
        "instance_id": "our__sums-1",
        "repo": "our/sums",
        "base_commit": base,
        "version": "1.0",
        "problem_statement": "double(4) is 4.",
        "hints_text": "MARK_71",
        "patch": patch,
        "test_patch": test_patch,
        "FAIL_TO_PASS": '["tests/test_main.py::test_double"]',
        "PASS_TO_PASS": ["tests/test_main.py::test_zero"],
        "image": "example/sums:latest",
        "eval_script": eval_script(preparation, "pytest -rA tests/test_main.py"),
        "log_parser": "parse_log_pytest",
        "eval_type": "pass_and_fail",
    }


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def imports(name, source, **settings):
    return import_family(families()[name], source, settings)
