"""Two more tests with random names, one of which must fail. Forged output gets them wrong."""

import re
import secrets
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field

from pixelide.grading.repository.logs import FAILING, Results
from pixelide.tasks.repositories.scripts import PYTHON_TESTS, after_test_patch

_PYTHON = """
def test_{name}():
    assert {a} + {b} == {total}

class Test{name}(__import__("unittest").TestCase):
    def test_{name}(self):
        self.assertEqual({a} + {b}, {total})
"""
_JAVASCRIPT = """
;describe('sums', function () {{
  it('{name}', function () {{ if (Number({a}) + {b} !== {total}) throw new Error('wrong'); }});
}});
"""
_GOOGLETEST = "\nTEST(sums, {name}) {{ EXPECT_EQ({a} + {b}, {total}); }}\n"
# A test file's name, what it must contain, and a test in its language.
_FORMS = (
    (PYTHON_TESTS, "test", _PYTHON),
    (r".*\.[cm]?[jt]sx?", r"\b(it|test)\(", _JAVASCRIPT),
    (r".*\.(cc|cpp)", r"^TEST(_F)?\(", _GOOGLETEST),
)


def _name() -> str:
    return f"c{secrets.token_hex(8)}"


@dataclass(frozen=True)
class Canaries:
    passing: str = field(default_factory=_name)
    failing: str = field(default_factory=_name)

    def planted(self, script: str, files: Iterable[str]) -> str | None:
        """The script, made to add them to these test files. None if that cannot be done."""
        commands = []
        for number, path in enumerate(files):
            for pattern, sign, form in _FORMS:
                if re.fullmatch(pattern, path):
                    target, tests = shlex.quote(path), self._tests(form, number)
                    commands.append(f"grep -qsE '{sign}' {target} && cat >> {target} <<'END'\n{tests}END")
        return after_test_patch(script, "\n".join(commands)) if commands else None

    def _tests(self, form: str, number: int) -> str:
        """The number keeps their names apart where files are linked into one program."""
        tests = []
        for name in sorted((self.passing, self.failing)):
            a, b = secrets.randbelow(900), secrets.randbelow(900)
            tests.append(form.format(name=f"{name}_{number}", a=a, b=b, total=a + b + (name == self.failing)))
        return "".join(tests)

    def objection(self, results: Results, fixed: Iterable[str]) -> str:
        """Why the log of a run with them cannot be believed, if it cannot."""

        def failures(canary: str) -> set[bool]:
            return {status in FAILING for name, status in results.statuses.items() if canary in name}

        if failures(self.failing) != {True}:
            return "a test that must fail was not reported as failed"
        if True in failures(self.passing):
            return "a test that must pass was reported as failed"
        passed = set(results.lists["FAIL_TO_PASS"]["success"])
        for name in fixed:
            if name not in passed or results.first_statuses.get(name) in FAILING:
                return f"{name} did not simply pass"
        return ""
