"""RES-Q: a short instruction to edit a repository, checked by a script."""

import re
from collections.abc import Iterator
from pathlib import Path

import tomli_w
from pydantic import BaseModel, ValidationError

from pixelide.models.errors import TaskError, explain, quoted
from pixelide.runtime.pins import Toolchain, pins
from pixelide.tasks.family import CODE, Draft, Family, Skipped, Source
from pixelide.tasks.repositories.history import START_HISTORY, first_to_read, tree_at
from pixelide.tasks.repositories.patches import findable, only, solution
from pixelide.tasks.repositories.scripts import SUCCESS_EXIT
from pixelide.tasks.sources import find_file, from_git, from_hub, records

_DATASET = "Qurrent/RES-Q"
_REVISION = "c0e850b1c90d1c0eb7d3b2f3c9aa6ec09c2c04fa"


class _Edit(BaseModel):
    id: str
    repo_url: str
    base_commit: str
    instruction: str
    language: str = "python"
    testbed_environment: str
    requirements_txt: str | None = None
    test_script: str
    solution_patch: str


def _toolchain(edit: _Edit) -> str:
    """Scripts are Python in every language. The official harness leaves Node.js to the machine."""
    version = re.fullmatch(r"python\s*(\d+\.\d+)(\.\d+)?", edit.testbed_environment.strip().lower())
    if not version:
        raise TaskError(f"Its testbed_environment {quoted(edit.testbed_environment)} names no Python.")
    packages = {"python": version[1] + (version[2] or ".*")}
    if edit.language.lower() in ("javascript", "typescript"):
        packages["nodejs"] = pins().environments["javascript"].pins["nodejs"]
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in (edit.requirements_txt or "").splitlines())
    table = {"pins": packages, "requirements": list(filter(None, lines))}
    try:
        Toolchain.model_validate(table)
    except ValidationError as error:
        raise TaskError(f"Its requirements cannot be installed. {explain(error)}") from None
    return tomli_w.dumps(table)


def _draft(edit: _Edit, folder: Path) -> Draft:
    if not SUCCESS_EXIT.search(edit.test_script):
        raise TaskError("Its test_script has no successful exit that the official harness would recognise.")
    if not re.fullmatch(r"[0-9a-fA-F]{40}", edit.base_commit):
        raise TaskError("Its base_commit is no full commit id.")
    toolchain = _toolchain(edit)
    address = edit.repo_url if "://" in edit.repo_url else str((folder / edit.repo_url).resolve())
    tree = tree_at(from_git(address, edit.base_commit))
    patch = only(edit.solution_patch.removesuffix("\n") + "\n", lambda name: True)
    solved = solution(tree, patch)
    spec = {
        "findable": findable(tree, solved),
        "instruction": edit.instruction,
        "open": first_to_read(tree),
        "toolchain": "toolchain.toml",
        "setup": START_HISTORY,
        "grade": {"kind": "test-script"},
    }
    hidden = {"hidden/test_script.py": edit.test_script, "hidden/fix.diff": patch}
    workspace = {f"workspace/{name}": content for name, content in tree.items()}
    return Draft(edit.id, spec, {"toolchain.toml": toolchain, **workspace, **hidden, **solved})


def _drafts(source: Source) -> Iterator[Draft | Skipped]:
    path = find_file(source.path, "dataset.json*", "*.parquet", "*.jsonl")
    for edit in records(path, _Edit):
        try:
            yield _draft(edit, path.parent)
        except TaskError as error:
            yield Skipped(edit.id, str(error))


FAMILIES = [
    Family(
        name="res-q",
        category=CODE,
        licence="None is known for the data set; its harness is MIT, and each repository keeps its own",
        credit="Qurrent AI, RES-Q, 2024",
        origin=f"the Hugging Face data set {_DATASET} at {_REVISION[:12]}",
        fetch=lambda settings: from_hub(_DATASET, _REVISION, ["dataset.json"]),
        drafts=_drafts,
        needs="access to the repositories that it names",
    )
]
