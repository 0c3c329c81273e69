"""offline.jsonl: a published release in place of an instance's image, for the local backend."""

import re
import shlex
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Any

import tomli_w
from pydantic import BaseModel

from pixelide.models.errors import TaskError, quoted
from pixelide.models.files import Entry
from pixelide.runtime.conda import mount_point
from pixelide.sandbox.base import WORK_ROOT
from pixelide.tasks.repositories.patches import Tree, fitting, only, patched
from pixelide.tasks.repositories.records import Instance
from pixelide.tasks.repositories.releases import release
from pixelide.tasks.repositories.scripts import apply_command, eval_script, test_command

_TOOLCHAIN = mount_point("toolchain.toml")
_SYMPY = (
    "import sys, sympy; sys.exit(not sympy.test(*sys.argv[1:], verbose=True, colors=False, subprocess=False))"
)
_FROM_DEBIAN = {"libgtest-dev": "gtest", "libgmock-dev": "gmock"}


class Offline(BaseModel, frozen=True):
    instance_id: str
    source: str
    package: str
    version: str
    start_state: str = "release as is"
    runtime: str
    dependencies: list[str] = []
    test_files: list[str] = []
    runner: str
    note: str = ""


@dataclass(frozen=True)
class StandIn:
    """`runner` is the command that takes test files, where there is one."""

    tree: Tree
    toolchain: str
    patch: str
    script: str
    runner: str
    caveat: str


def stand_in(offline: Offline, instance: Instance) -> StandIn:
    toolchain, runner = _toolchain(offline), _runner(offline)
    tree = release(offline.source, offline.package, offline.version)
    left_out = re.findall(r"leaving out (\S+)", offline.start_state)
    tree = {
        name: content for name, content in tree.items() if not any(fnmatch(name, glob) for glob in left_out)
    }
    patch = only(instance.patch, lambda name: not any(fnmatch(name, glob) for glob in left_out))
    if "in reverse" in offline.start_state:
        tree = patched(patched(tree, instance.test_patch, reverse=True), patch, reverse=True)
    elif offline.start_state != "release as is":
        raise TaskError(f"Its stand-in has the unknown start_state {quoted(offline.start_state)}.")
    test_patch = fitting(instance.test_patch, tree)
    patched(tree, test_patch)
    if "npm" in toolchain:
        tree = {**tree, "node_modules": Entry(f"{_TOOLCHAIN}/node_modules".encode(), "link")}
    command = f"{runner} {shlex.join(offline.test_files)}" if runner else test_command(instance.eval_script)
    caveat = (
        f"A stand-in: it starts from {offline.package} {offline.version} ({offline.start_state}), "
        "and not from the base commit in the official image."
    )
    script = eval_script(apply_command(test_patch), command)
    return StandIn(tree, tomli_w.dumps(toolchain), patch, script, runner, caveat)


def _toolchain(offline: Offline) -> dict[str, Any]:
    found = re.match(r"(python|node|g\+\+) (\d[\d.]*)", offline.runtime.lower())
    if not found:
        raise TaskError(f"Its stand-in has the unknown runtime {quoted(offline.runtime)}.")
    version = f"{found[2]}.*"
    if found[1] == "python":
        folder = re.search(r"with (\S+?)/? first on the import path", offline.runner)
        path = f"{WORK_ROOT}/{folder[1]}" if folder else WORK_ROOT
        return {
            "pins": {"python": version},
            "requirements": offline.dependencies,
            "env": {"PYTHONPATH": path},
        }
    if found[1] == "node":
        named = (
            name.rpartition("@") if "@" in name[1:] else (name, "", "*") for name in offline.dependencies
        )
        return {"pins": {"nodejs": version}, "npm": {name: wanted for name, _, wanted in named}}
    if strange := set(offline.dependencies) - set(_FROM_DEBIAN):
        raise TaskError(f"Its stand-in needs {min(strange)}, whose name on conda-forge is not known.")
    libraries = {_FROM_DEBIAN[name]: "1.12.*" for name in offline.dependencies}
    paths = {
        "CPATH": f"{_TOOLCHAIN}/include",
        **dict.fromkeys(["LIBRARY_PATH", "LD_RUN_PATH"], f"{_TOOLCHAIN}/lib"),
    }
    return {"pins": {"gxx": version, "gcc": version, "make": "4.*", **libraries}, "env": paths}


def _runner(offline: Offline) -> str:
    """Empty where the official script's own command serves."""
    runner = offline.runner.lower()
    if "eval_script" in runner:
        return ""
    if runner.startswith("pytest"):
        return "python -m pytest -rA"
    if runner.startswith("sympy.test"):
        return f"python -c '{_SYMPY}'"
    if runner.startswith("mocha") and (reporter := re.search(r"(\w+) reporter", runner)):
        return f"node_modules/.bin/mocha -R {reporter[1]}"
    if runner.startswith("googletest"):
        options = [f"-std={name.lower()}" for name in re.findall(r"[Cc]\+\+\d\d", offline.runtime)]
        options += [
            f"-D{name.upper()}_HEADER_ONLY" for name in re.findall(r"(\w+) in header-only", offline.note)
        ]
        build = f'g++ {" ".join(options)} -Iinclude "$@" -lgtest_main -lgtest -pthread -o /tmp/tests'
        return f"sh -c '{build} && /tmp/tests' sh"
    raise TaskError(f"Its stand-in has the unknown runner {quoted(offline.runner)}.")
