"""Launch configurations, compounds and tasks."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel

from pixelide.grading.configuration.disk import PROJECT, Disk, as_table, as_tables
from pixelide.grading.configuration.values import Wanted, meets, same, shown

Entries = dict[str, list[dict[str, Any]]]
"""By name, which several may share."""


class WantedEntry(BaseModel, frozen=True, extra="forbid"):
    name: str
    fields: dict[str, Wanted] = {}
    present: bool = True


def _by_name(entries: Sequence[dict[str, Any]], key: str) -> Entries:
    named: Entries = {}
    for entry in entries:
        named.setdefault(str(entry.get(key)), []).append({k: v for k, v in entry.items() if k != key})
    return named


def _on_linux(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in (entry | as_table(entry.get("linux"))).items() if key != "linux"}


def read_launches(disk: Disk) -> Entries:
    # A file's lists replace those of the `launch` setting.
    file = as_table(disk.table(f"{PROJECT}/settings.json").get("launch")) | disk.table(
        f"{PROJECT}/launch.json"
    )
    entries = [*as_tables(file.get("configurations")), *as_tables(file.get("compounds"))]
    return _by_name(list(map(_on_linux, entries)), "name")


def _command_line(task: dict[str, Any]) -> Any:
    """`command` and `args` as one. Only a shell task with no arguments has its command split into words."""
    command, arguments = task.get("command"), task.get("args") or []
    if not isinstance(command, str) or not isinstance(arguments, list):
        return command
    if task.get("type") == "shell" and not arguments:
        return command
    words = [each.get("value") if isinstance(each, dict) else each for each in arguments]
    return shlex.join([command, *map(str, words)])


def read_tasks(disk: Disk) -> Entries:
    file = _on_linux(disk.table(f"{PROJECT}/tasks.json"))
    shared = {key: file[key] for key in ("type", "options") if key in file}
    tasks = [shared | _on_linux(task) for task in as_tables(file.get("tasks"))]
    for task in tasks:
        task.setdefault("type", "process")
        task["command"] = _command_line(task)
        task.pop("args", None)
        # VS Code writes this when it is told not to scan a task's output.
        task["problemMatcher"] = task.get("problemMatcher") or None
        options = as_table(task.pop("options", None))
        task |= {key: options.get(key) for key in ("cwd", "env", "shell")}
        group = task.pop("group", None)
        task["group"] = group.get("kind") if isinstance(group, dict) else group
        task["isDefault"] = as_table(group).get("isDefault") is True
    return _by_name(tasks, "label")


def unmet(noun: str, wanted: WantedEntry, now: Entries) -> Iterator[str]:
    name, found = f"The {noun} {shown(wanted.name)}", now.get(wanted.name, [])
    if len(found) != wanted.present:
        yield f"{name} is there {len(found)} times, and should be {'once' if wanted.present else 'gone'}."
        return
    for entry in found:
        for key, value in wanted.fields.items():
            if not meets(entry.get(key), value):
                yield f"{name} has {key} {shown(entry.get(key))}, and should have {shown(value)}."


def damage(noun: str, wanted: Sequence[WantedEntry], before: Entries, now: Entries) -> Iterator[str]:
    asked = {each.name: each for each in wanted}
    for name, entries in before.items():
        if name in asked and not asked[name].present:
            continue
        free = asked[name].fields if name in asked else {}
        old, new = (
            [{k: v for k, v in entry.items() if k not in free and v is not None} for entry in each]
            for each in (entries, now.get(name, []))
        )
        if not same(old, new):
            yield f"The {noun} {shown(name)} was removed, or changed in a way that was not asked for."
    for name in sorted(now.keys() - before.keys() - asked.keys()):
        # A second default would make VS Code ask which to run.
        if any(entry.get("isDefault") for entry in now[name]):
            yield f"The {noun} {shown(name)} was added as a default."
