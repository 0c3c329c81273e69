"""jedi, set up to see the task's libraries and the editors' unsaved text."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jedi
from jedi.inference import InferenceState, flow_analysis

from . import conditions, syntax
from .interpreter import interpreter
from .source import Source
from .stored_trees import GRAMMAR
from .workspace import Workspace

flow_analysis._check_if = conditions.check


@cache
def _environment() -> Any:
    if executable := interpreter().executable:
        # jedi's helper process does not run on old Pythons. Their libraries can still be read as text.
        with suppress(jedi.InvalidPythonEnvironment):
            return jedi.create_environment(executable, safe=False)
    return jedi.InterpreterEnvironment()


@cache
def _read_through(workspace: Workspace) -> None:
    """jedi reads imported modules from disk and pickles their trees. It has no setting for either."""

    def parse(_state: Any, code: Any = None, path: Any = None, file_io: Any = None, **_: Any) -> Any:
        path = path or (file_io and file_io.path)
        with suppress(OSError):
            code = workspace.source(Path(path)).text if path else code
        code = file_io.read() if code is None else code
        code = code.decode(errors="replace") if isinstance(code, bytes) else code
        return syntax.parse(code, path and Path(path)), code

    InferenceState.parse_and_get_code = parse
    environment = _environment()
    environment.get_grammar = lambda: GRAMMAR


def script(workspace: Workspace, source: Source | str) -> Any:
    _read_through(workspace)
    search_path = [*map(str, workspace.import_roots), *interpreter().path]
    project = jedi.Project(workspace.root, sys_path=search_path)
    code, path = (source, None) if isinstance(source, str) else (source.text, source.path)
    made = jedi.Script(code, path=path, project=project, environment=_environment())
    made._inference_state.latest_grammar = GRAMMAR
    return made
