"""Outlines, from syntax alone: they are asked for after every edit."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from . import lsp
from .source import Source
from .syntax import Node, tree
from .workspace import Workspace

Kind = lsp.SymbolKind
_HOLD_STATEMENTS = {
    *("file_input", "suite", "simple_stmt", "decorated", "async_funcdef", "async_stmt", "error_node"),
    *("if_stmt", "try_stmt", "with_stmt", "for_stmt", "while_stmt", "match_stmt", "case_block"),
}


@lru_cache(maxsize=4096)
def outline(source: Source) -> list[lsp.DocumentSymbol]:
    return list(_symbols(source, tree(source), "file_input", set()))


def _symbols(source: Source, node: Node, scope: str, assigned: set[str]) -> Iterator[lsp.DocumentSymbol]:
    if node.type in ("classdef", "funcdef"):
        function = Kind.Method if scope == "classdef" else Kind.Function
        symbol = _symbol(source, node, node.name, Kind.Class if node.type == "classdef" else function)
        symbol.children = list(_symbols(source, node.children[-1], node.type, set()))
        yield symbol
    elif node.type == "expr_stmt" and scope != "funcdef":
        for name in node.get_defined_names():
            if name.parent.type != "trailer" and name.value not in assigned:
                assigned.add(name.value)
                variable = Kind.Constant if name.value.isupper() else Kind.Variable
                yield _symbol(source, node, name, Kind.Field if scope == "classdef" else variable)
    elif node.type in _HOLD_STATEMENTS:
        for child in node.children:
            yield from _symbols(source, child, scope, assigned)


def _symbol(source: Source, node: Node, name: Node, kind: Kind) -> lsp.DocumentSymbol:
    while node.parent.type in ("decorated", "async_funcdef", "async_stmt"):
        node = node.parent
    last = node.get_last_leaf()
    while last.type == "newline" or not last.value:
        last = last.get_previous_leaf()
    return lsp.DocumentSymbol(
        name=name.value,
        kind=kind,
        range=source.range(node.start_pos, last.end_pos),
        selection_range=source.range(name.start_pos, name.end_pos),
    )


def search(workspace: Workspace, query: str) -> list[lsp.SymbolInformation]:
    """Every symbol whose name holds the query, in either case."""
    query = query.lower()

    def matches(
        uri: str, symbols: Sequence[lsp.DocumentSymbol], parent: str
    ) -> Iterator[lsp.SymbolInformation]:
        for symbol in symbols:
            if query in symbol.name.lower():
                location = lsp.Location(uri, symbol.selection_range)
                yield lsp.SymbolInformation(location, symbol.name, symbol.kind, container_name=parent or None)
            yield from matches(uri, symbol.children or (), f"{parent}.{symbol.name}".lstrip("."))

    sources = [source for source in workspace.sources() if query in source.text.lower()]
    return [match for source in sources for match in matches(source.uri, outline(source), "")]
