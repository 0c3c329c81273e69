"""CanItEdit: edit a Python file as an instruction says."""

import ast
import sys
from collections.abc import Iterator
from typing import Any

import tomli_w
from pydantic import BaseModel

from pixelide.tasks.family import CODE, Draft, Family, Setting, Skipped, Source
from pixelide.tasks.sources import find_file, from_hub, records

_REPOSITORY, _REVISION = "nuprl/CanItEdit", "3c07f38b1f9385f3214fcea94d4664c79df0d36a"
_FILE = "main.py"
_LAZY = "It has CanItEdit's lazy instruction, whose scores are reported apart from the descriptive one's."

# The official image's versions, by module. Tasks share the whole set, so that it is installed once.
_LIBRARIES = {
    "numpy": "numpy==1.23.5",
    "pandas": "pandas==2.0.2",
    "scipy": "scipy==1.10.1",
    "sklearn": "scikit-learn==1.2.2",
    "z3": "z3-solver==4.12.2.0",
    "autograd": "autograd==1.6.2",
    "flask": "flask==2.2.5",
}


class _Problem(BaseModel):
    id: int
    before: str
    after: str
    tests: str
    instruction_descriptive: str
    instruction_lazy: str


def _imports(code: str) -> set[str]:
    names = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module)
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


def _toolchain(modules: set[str]) -> str:
    # z3 imports pkg_resources, which later versions of setuptools lack.
    pins = {"python": "3.10.*", "setuptools": "69.*"}
    if "torch" in modules:  # PyPI's build brings gigabytes of CUDA.
        pins |= {"pytorch-cpu": "2.1.2", "numpy": "1.23.5"}
    return tomli_w.dumps({"pins": pins, "requirements": list(_LIBRARIES.values())})


def _draft(problem: _Problem, kind: str) -> Draft | Skipped:
    name = str(problem.id)
    try:
        modules = _imports(f"{problem.after}\n{problem.tests}")
    except (SyntaxError, ValueError) as error:
        return Skipped(name, f"Its solution and tests are not valid Python: {error}.")
    if missing := modules - {*_LIBRARIES, "torch"}:
        return Skipped(name, f"It imports {', '.join(sorted(missing))}, which no toolchain here provides.")
    spec: dict[str, Any] = {
        "instruction": f"Edit {_FILE} as follows.\n\n{getattr(problem, f'instruction_{kind}').strip()}",
        "open": [_FILE],
        "caveats": [_LAZY] if kind == "lazy" else None,
        "toolchain": "toolchain.toml" if modules else None,
        "grade": {"kind": "appended", "file": _FILE, "excess_code": True},
    }
    files = {
        f"workspace/{_FILE}": problem.before,
        f"solution/{_FILE}": problem.after,
        "hidden/tests.py": problem.tests,
    }
    return Draft(name, spec, files | ({"toolchain.toml": _toolchain(modules)} if modules else {}))


def _drafts(source: Source) -> Iterator[Draft | Skipped]:
    path = find_file(source.path, "test*.parquet", "test*.jsonl*", "test*.json", "data.json")
    for problem in records(path, _Problem):
        yield _draft(problem, source.settings["instruction"])


FAMILIES = [
    Family(
        name="canitedit",
        category=CODE,
        licence="BSD-3-Clause, and not to be used as training data",
        credit="Cassano et al., Can It Edit?, Northeastern University, 2024",
        origin=f"huggingface.co/datasets/{_REPOSITORY} at {_REVISION[:12]}",
        fetch=lambda settings: from_hub(_REPOSITORY, _REVISION, ["data/*"]),
        drafts=_drafts,
        settings={
            "instruction": Setting(
                "descriptive", "Which of each problem's two instructions to give.", ("descriptive", "lazy")
            )
        },
        trainable=False,
    )
]
