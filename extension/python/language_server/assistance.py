"""Completion, hover, signatures and definitions, worded by jedi-language-server."""

from contextlib import suppress

from jedi_language_server import jedi_utils
from jedi_language_server.initialization_options import InitializationOptions
from lsprotocol import types as lsp

from .inference import script
from .source import Point, Source
from .workspace import Workspace

MARKDOWN = lsp.MarkupKind.Markdown
# Telling a class from a function means inferring it, which for a long list takes seconds.
MOST_COMPLETIONS_WITH_KINDS = 100


def complete(workspace: Workspace, source: Source, point: Point) -> list[lsp.CompletionItem]:
    found = script(workspace, source).complete(*point)
    jedi_utils.clear_completions_cache()
    items = []
    for rank, completion in enumerate(found):
        name = completion.name
        if not name.removesuffix("=").isidentifier():
            continue
        jedi_utils._MOST_RECENT_COMPLETIONS[name] = completion
        if len(found) <= MOST_COMPLETIONS_WITH_KINDS:
            items.append(
                jedi_utils.lsp_completion_item(completion, "", "", False, False, MARKDOWN, f"{rank:05}")
            )
        else:
            group = "a" if name.endswith("=") else "w" if name.startswith("_") else "v"
            items.append(
                lsp.CompletionItem(name, kind=lsp.CompletionItemKind.Variable, sort_text=group + name)
            )
    return items


def describe_completion(item: lsp.CompletionItem) -> lsp.CompletionItem:
    with suppress(KeyError):  # A newer list has replaced the item's.
        return jedi_utils.lsp_completion_item_resolve(item, MARKDOWN)
    return item


def hover(workspace: Workspace, source: Source, point: Point) -> lsp.Hover | None:
    names = [name for name in script(workspace, source).help(*point) if name.type != "keyword"]
    text = jedi_utils.hover_text(names, MARKDOWN, InitializationOptions())
    return lsp.Hover(lsp.MarkupContent(MARKDOWN, text)) if text else None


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
