"""Quick fixes. They are asked for whenever the cursor moves, so they start from cached findings."""

import re
import sys
from importlib import import_module
from importlib.machinery import PathFinder

from . import lsp, ruff
from .imports import insertion, module_name
from .interpreter import interpreter
from .source import Source
from .workspace import Workspace

MOST_IMPORTS = 5
_OFTEN_IMPORTED_FROM = (
    *("collections", "collections.abc", "typing", "pathlib", "dataclasses", "functools", "itertools"),
    *("contextlib", "datetime", "enum", "abc", "math", "decimal", "fractions", "copy", "heapq"),
)
_CUSTOMARY_ALIASES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot"}


def quick_fixes(workspace: Workspace, source: Source, where: lsp.Range) -> list[lsp.CodeAction]:
    actions: dict[str, lsp.CodeAction] = {}
    for diagnostic, title, edits, is_safe in ruff.findings(source):
        if diagnostic.range.end.line < where.start.line or diagnostic.range.start.line > where.end.line:
            continue
        offers = {title: edits} if edits else {}
        if name := ruff.undefined_name(diagnostic):
            for statement in _imports_of(workspace, source, name):
                point, text = insertion(source, [statement])
                offers[f"Add `{statement}`"] = [source.edit(point, point, text)]
        for offer, its_edits in offers.items():
            actions[f"{offer}{its_edits}"] = lsp.CodeAction(
                title=offer,
                kind="quickfix",
                diagnostics=[diagnostic],
                is_preferred=is_safe,
                edit=workspace.change({source: its_edits}),
            )
    return list(actions.values())


def _imports_of(workspace: Workspace, source: Source, name: str) -> list[str]:
    definition = re.compile(
        rf"^(?:(?:async +)?def +{name}\b|class +{name}\b|{name} *(?::.*)?=(?!=))", re.MULTILINE
    )
    homes = [
        other for other in workspace.mentioning(name) if other is not source and definition.search(other.text)
    ]
    modules = [module_name(workspace, home.path, source.path) for home in homes]
    found = [f"from {module} import {name}" for module in modules if module]
    search_path = [str(source.path.parent), *map(str, workspace.import_roots), *interpreter().path]
    if name in sys.stdlib_module_names or PathFinder.find_spec(name, search_path):
        found.append(f"import {name}")
    if name in _CUSTOMARY_ALIASES:
        found.append(f"import {_CUSTOMARY_ALIASES[name]} as {name}")
    for library in _OFTEN_IMPORTED_FROM:
        module = import_module(library)
        if name in getattr(module, "__all__", dir(module)):
            found.append(f"from {library} import {name}")
    return list(dict.fromkeys(found))[:MOST_IMPORTS]
