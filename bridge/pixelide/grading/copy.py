"""The copy of the agent's work that a checker runs beside."""

import sys
from pathlib import PurePosixPath

from pixelide.grading.base import Submission
from pixelide.models.files import Files, overlay

_CHECKERS_IMPORT = sys.stdlib_module_names | {"pytest", "_pytest", "pluggy"}


def graded_copy(submission: Submission, work: Files) -> Files:
    """The work under the hidden files, less what Python would load in place of the checker's own code."""
    task = submission.task
    provided = {*submission.start, *task.hidden, *task.solution}
    beside_checkers = {PurePosixPath(), *(PurePosixPath(name).parent for name in task.hidden)}
    import_roots = {folder for folder in beside_checkers if str(folder / "__init__.py") not in provided}

    def stands_in(name: str) -> bool:
        path = PurePosixPath(name)
        module = (
            path.parent
            if path.name.startswith("__init__.")
            else path.with_name(path.name.split(".")[0] or "_")
        )
        importable = path.suffix in (".py", ".pyc", ".so") or work[name].kind == "link"
        taken = module.name in _CHECKERS_IMPORT or f"{module}.py" in task.hidden
        return "__pycache__" in path.parts or (importable and taken and module.parent in import_roots)

    return overlay(
        {name: entry for name, entry in work.items() if name in provided or not stands_in(name)}, task.hidden
    )
