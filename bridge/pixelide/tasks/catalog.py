"""Finding tasks: by `family/id`, by family, or by a folder's path."""

import os
from pathlib import Path

from pixelide.models.errors import TaskError, quoted, unknown
from pixelide.runtime.places import building, data_dir
from pixelide.tasks import humaneval
from pixelide.tasks.task import Task

TaskName = str | os.PathLike[str]

_FAMILIES = {"humaneval": humaneval}


def find_task(name: TaskName) -> Task:
    tasks = find_tasks(name)
    if len(tasks) > 1:
        raise TaskError(f"{quoted(str(name))} holds {len(tasks)} tasks. Name one, such as {tasks[0].id!r}.")
    return tasks[0]


def find_tasks(name: TaskName) -> list[Task]:
    """One task, or all of a family or of a folder of task folders."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib's raises for an unknown user)
    family, _, member = os.fspath(name).lower().rstrip("/").partition("/")
    if family == "all" and not member and not _is_task(path):
        return [task for each in _FAMILIES for task in find_tasks(each)]
    # A folder that happens to share a family's name, such as a run's output, does not hide the family.
    if family in _FAMILIES and not _is_task(path):
        root = _family_folder(family)
        members = {folder.name: folder for folder in _task_folders(root)}
        if member and member not in members:
            first, *_, last = members
            raise TaskError(
                f"Unknown task {quoted(str(name))}. The ids in {family} go from {first} to {last}."
            )
        return [Task.load(members[each], f"{family}/{each}") for each in ([member] if member else members)]
    if os.path.isfile(path) and path.name == "task.toml":  # noqa: PTH113
        path = path.parent
    if not os.path.isdir(path):  # noqa: PTH112
        raise TaskError(
            f"There is no task folder at {quoted(str(name), 300)}. {unknown('family', family, _FAMILIES)}"
        )
    folders = [path.resolve()] if _is_task(path) else _task_folders(path.resolve())
    if not folders:
        raise TaskError(f"{path} has no task.toml, and nor has any folder in it. A task folder needs one.")
    return [Task.load(folder, str(folder)) for folder in folders]


def _is_task(folder: Path) -> bool:
    # Unlike pathlib's, this is false for a name that is too long or may not be read.
    return os.path.isfile(folder / "task.toml")  # noqa: PTH113


def _task_folders(root: Path) -> list[Path]:
    """In natural order, so that 9 comes before 10."""
    return sorted(filter(_is_task, root.iterdir()), key=lambda folder: (len(folder.name), folder.name))


def _family_folder(family: str) -> Path:
    importer = _FAMILIES[family]
    folder = data_dir() / "tasks" / f"{family}-{importer.REVISION}"
    if not folder.is_dir():
        with building(folder) as draft:
            importer.write_tasks(draft)
    return folder
