"""What every task made from a SWE-bench record has: its workspace or image, its issue and its test script."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pixelide.models.errors import TaskError
from pixelide.tasks.family import Content, Draft, Setting, Skipped
from pixelide.tasks.repositories.history import START_HISTORY, first_to_read
from pixelide.tasks.repositories.patches import Tree, findable, only
from pixelide.tasks.repositories.records import OFFLINE, Instance, Table
from pixelide.tasks.repositories.scripts import test_command
from pixelide.tasks.repositories.stand_ins import Offline, stand_in
from pixelide.tasks.sources import records

STAND_INS = Setting(
    "yes", f"Whether the records in {OFFLINE} start from a release, with no image.", ("yes", "no")
)
NEEDS = "the swe-bench extra; Docker or unpacked images, except for stand-ins"
_STAND_IN_TIMEOUT = 300


@dataclass
class Groundwork:
    """An importer adds the rest to `spec` and `files`. With an image, there is no `tree`."""

    instance: Instance
    table: Table
    patch: str
    script: str
    tree: Tree | None = None
    how_to_test: str = ""
    spec: dict[str, Any] = field(default_factory=dict)
    files: dict[str, Content] = field(default_factory=dict)

    def draft(self, request: str, grade: Mapping[str, Any]) -> Draft:
        instance = self.instance
        issue = f"<issue>\n{instance.problem_statement.replace(chr(13) + chr(10), chr(10)).strip()}\n</issue>"
        instruction = (
            f"The workspace holds the repository {instance.repo}. {request}{self.how_to_test}\n\n{issue}"
        )
        reading = {
            "parser": instance.log_parser,
            "instance": instance.instance_id,
            "version": instance.version,
        }
        limit = {} if self.tree is None else {"timeout": _STAND_IN_TIMEOUT}
        spec = {
            "instruction": instruction,
            **self.spec,
            "setup": START_HISTORY,
            "grade": {**grade, **reading, **limit},
        }
        spec["findable"] = findable(self.tree, self.files)
        hidden = {"hidden/fix.diff": self.patch, "hidden/eval.sh": self.script}
        return Draft(instance.instance_id, spec, {**self.files, **hidden})


def _groundwork(instance: Instance, offline: Offline | None, table: Table) -> Groundwork:
    instance.require_gradable()
    if not test_command(instance.eval_script):
        raise TaskError("Its eval_script does not mark where the tests' output starts and ends.")
    if offline is None:
        spec = {"split": table.split, "image": instance.image, "work_root": "/testbed"}
        return Groundwork(
            instance, table, only(instance.patch, lambda name: True), instance.eval_script, spec=spec
        )
    made = stand_in(offline, instance)
    return Groundwork(
        instance,
        table,
        made.patch,
        made.script,
        made.tree,
        f"\n\nThis runs the tests in a file: {made.runner} FILE" if made.runner else "",
        {
            "split": table.split,
            "caveats": [made.caveat],
            "toolchain": "toolchain.toml",
            "open": first_to_read(made.tree),
        },
        {
            "toolchain.toml": made.toolchain,
            **{f"workspace/{name}": content for name, content in made.tree.items()},
        },
    )


def _offline_beside(table: Table) -> dict[str, Offline]:
    paths = [folder / OFFLINE for folder in table.path.parents[:2]]
    return {
        row.instance_id: row
        for path in filter(Path.is_file, reversed(paths))
        for row in records(path, Offline)
    }


def drafts_of(
    found: Iterable[tuple[Instance, Table]],
    settings: Mapping[str, str],
    finish: Callable[[Groundwork], Draft],
) -> Iterator[Draft | Skipped]:
    offline: dict[Table, dict[str, Offline]] = {}
    for instance, table in found:
        if table not in offline:
            offline[table] = _offline_beside(table) if settings["stand_ins"] == "yes" else {}
        try:
            yield finish(_groundwork(instance, offline[table].get(instance.instance_id), table))
        except TaskError as error:
            yield Skipped(instance.instance_id, str(error))
