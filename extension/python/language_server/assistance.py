"""Completion, hover, signatures and definitions."""

from contextlib import suppress
from typing import Any

from . import lsp
from .inference import script
from .source import Point, Source
from .workspace import Workspace

# Telling a class from a function means inferring it, which for a long list takes seconds.
MOST_COMPLETIONS_WITH_KINDS = 100
Kind = lsp.CompletionItemKind
_KINDS = {
    **dict.fromkeys(("instance", "param", "statement"), Kind.Variable),
    "module": Kind.Module,
    "class": Kind.Class,
    "function": Kind.Function,
    "path": Kind.File,
    "keyword": Kind.Keyword,
    "property": Kind.Property,
}
# The last list's completions, by name.
_offered: dict[str, Any] = {}


def complete(workspace: Workspace, source: Source, point: Point) -> list[lsp.CompletionItem]:
    found = script(workspace, source).complete(*point)
    _offered.clear()
    items = []
    for rank, completion in enumerate(found):
        name = completion.name
        if not name.removesuffix("=").isidentifier():
            continue
        _offered[name] = completion
        group = "a" if name.endswith("=") else "w" if name.startswith("_") else "v"
        if len(found) > MOST_COMPLETIONS_WITH_KINDS:
            items.append(lsp.CompletionItem(name, Kind.Variable, group + name))
            continue
        if group == "w" and name.startswith("__"):
            group = "y" if name.endswith("__") else "x"
        items.append(lsp.CompletionItem(name, _KINDS.get(completion.type, Kind.Text), f"{group}{rank:05}"))
    return items


def describe_completion(item: lsp.CompletionItem) -> lsp.CompletionItem:
    from . import wording

    if completion := _offered.get(item.label):  # A newer list may have replaced the item's.
        item.detail = wording.signatures(completion)[0]
        item.documentation = lsp.MarkupContent(wording.documentation(completion))
    return item


def hover(workspace: Workspace, source: Source, point: Point) -> lsp.Hover | None:
    from . import wording

    names = [name for name in script(workspace, source).help(*point) if name.type != "keyword"]
    return lsp.Hover(lsp.MarkupContent(wording.hover(names[0]))) if names and names[0].name else None


def signatures(workspace: Workspace, source: Source, point: Point) -> lsp.SignatureHelp | None:
    found = [
        lsp.SignatureInformation(
            label=signature.to_string(),
            documentation=signature.docstring(raw=True) or None,
            parameters=[lsp.ParameterInformation(parameter.to_string()) for parameter in signature.params],
            active_parameter=signature.index,
        )
        for signature in script(workspace, source).get_signatures(*point)
    ]
    return lsp.SignatureHelp(found, 0, found[0].active_parameter) if found else None


def definitions(workspace: Workspace, source: Source, point: Point) -> list[lsp.Location]:
    asked = script(workspace, source)
    # What is written in C has no source, but its stub shows the signature.
    for prefer_stubs in (False, True):
        found = []
        for name in asked.goto(
            *point, follow_imports=True, follow_builtin_imports=True, prefer_stubs=prefer_stubs
        ):
            if name.module_path and name.line:
                with suppress(OSError):
                    home = workspace.source(name.module_path)
                    word = "" if name.type == "module" else name.name
                    found.append(lsp.Location(home.uri, home.word_range((name.line, name.column), word)))
        if found:
            break
    return found
