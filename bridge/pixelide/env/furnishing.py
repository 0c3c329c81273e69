"""Putting a task into a workspace."""

from pixelide.models.errors import ActionError, TaskError
from pixelide.models.files import Files
from pixelide.models.pictures import SUFFIXES, decode_picture
from pixelide.models.results import Pixels
from pixelide.sandbox.base import Sandbox
from pixelide.sandbox.commands import run_script
from pixelide.sandbox.transfer import get_files, put_files
from pixelide.tasks.task import Task

_SETUP_TIMEOUT = 600


async def furnish(workspace: Sandbox, task: Task) -> Files:
    """Put in the task's files and run its setup. Returns the work root as the agent will find it."""
    root = workspace.work_root
    await put_files(workspace, root, task.workspace)
    if task.spec.setup:
        result = await run_script(workspace, f"set -e\n{task.spec.setup}", timeout=_SETUP_TIMEOUT, cwd=root)
        if result.exit_code != 0:
            raise TaskError(f"The setup of {task.id} failed: {result.stderr[-1000:] or 'no output'}")
    elif not task.spec.image:
        return task.workspace
    files = await get_files(workspace, root)
    if missing := [path for path in task.spec.open if path not in files]:
        raise TaskError(f"{task.id} opens {missing[0]!r}, which is not there after its setup. Fix `open`.")
    return files


def task_images(task: Task, files: Files) -> list[Pixels]:
    spec = task.spec
    opened = [path for path in spec.open if path.lower().endswith(SUFFIXES)]
    pictures = []
    for path in dict.fromkeys(filter(None, [spec.reference_image, *opened])):
        try:
            pictures.append(decode_picture(files[path].content))
        except (KeyError, ActionError):
            raise TaskError(f"The image {path} of {task.id} is missing or damaged. Replace it.") from None
    return pictures
