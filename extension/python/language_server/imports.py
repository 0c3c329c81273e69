"""Naming modules, and writing import statements."""

from pathlib import Path

from .source import Point, Source
from .syntax import Node, tree
from .workspace import Workspace


def module_name(workspace: Workspace, path: Path, importer: Path) -> str | None:
    """What `importer` calls the module at `path`, or None if no import can spell it."""
    root = next((root for root in workspace.import_roots if path.is_relative_to(root)), workspace.root)
    packages = [folder for folder in path.parents[:-1] if (folder / "__init__.py").exists()]
    packages = [folder for folder in packages if folder.is_relative_to(root) and folder != root]
    # Scripts and tests outside any package import their neighbours directly.
    home = packages[-1].parent if packages else path.parent
    if importer.is_relative_to(home) and home.is_relative_to(root) and (packages or importer.parent == home):
        root = home
    parts = path.relative_to(root).with_suffix("").parts
    parts = parts[:-1] if parts[-1] == "__init__" else parts
    return ".".join(parts) if parts and all(part.isidentifier() for part in parts) else None


def is_import(statement: Node) -> bool:
    return statement.type == "simple_stmt" and statement.children[0].type in ("import_name", "import_from")


def _is_docstring(statement: Node) -> bool:
    return bool(statement.type == "simple_stmt" and statement.children[0].type == "string")


def insertion(source: Source, statements: list[str]) -> tuple[Point, str]:
    """Where new imports go, after the docstring and the imports at the top, and their text."""
    text = "".join(f"{statement}\n" for statement in statements)
    head, is_future = None, text.startswith("from __future__")
    for index, statement in enumerate(tree(source).children):
        if not ((is_import(statement) and not is_future) or (index == 0 and _is_docstring(statement))):
            break
        head = statement
    if head is None:
        comments = next((n for n, line in enumerate(source.lines) if not line.startswith("#")), 0)
        # A comment that touches the code below belongs to it, unless it must be the file's first line.
        if source.lines[comments].strip():
            comments = sum(
                line.startswith("#!") or "coding" in line for line in source.lines[: min(comments, 2)]
            )
        following = next((line for line in source.lines[comments:] if not line.startswith("#")), "")
        gap = "\n\n" if following.startswith(("def ", "async ", "class ", "@")) else "\n" if following else ""
        return (comments + 1, 0), text + gap
    unfinished = "\n" if head.end_pos[1] else ""
    return head.end_pos, unfinished + ("\n" if _is_docstring(head) else "") + text
