"""Putting a task into a workspace."""

import time

from pixelide.models.errors import ActionError, TaskError
from pixelide.models.files import Files
from pixelide.models.pictures import SUFFIXES, decode_picture
from pixelide.models.results import Pixels
from pixelide.sandbox.base import Sandbox
from pixelide.sandbox.commands import run, run_script
from pixelide.sandbox.transfer import get_files, put_files
from pixelide.tasks.task import Task

_SETUP_TIMEOUT = 600
# git reads every file that is not a whole second older than its index, each time that it is asked.
_AGE = 2


async def furnish(workspace: Sandbox, task: Task, not_after: int | None = None) -> Files:
    """Put in the task's files, dated no later than `not_after` (in nanoseconds), and run its setup.

    Returns the work root as the agent will find it.
    """
    root = workspace.work_root
    # In an image, a build must see that they are newer than what it has built.
    modified = None if task.spec.image else min(time.time_ns(), not_after or 2**63) // 10**9 - _AGE
    await put_files(workspace, root, task.workspace, modified=modified)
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


async def renew_git_index(workspace: Sandbox, files: Files) -> None:
    """It holds another disk's times and inodes. With those, each status in VS Code would read every file."""
    if ".git/index" in files:
        refresh = ["sh", "-c", "exec git update-index -q --refresh >/dev/null"]
        await run(workspace, refresh, cwd=workspace.work_root, timeout=_SETUP_TIMEOUT)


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
