"""The protocol's methods. Each is answered in turn, and nothing is ever sent unasked.

Features are imported when first needed, so that opening a file waits for neither jedi nor rope.
"""

import gc
import logging
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from . import ruff
from .refusal import Refusal
from .source import Point, Source
from .workspace import Workspace

# Syntax trees are millions of long-lived objects, which the collector would visit again and again.
gc.set_threshold(100_000, 20, 100)


class Server(LanguageServer):
    files: Workspace

    def report_server_error(self, error: Exception, source: object) -> None:
        """The request's answer carries the error. pygls would also pop up a notification."""
        if not isinstance(error, Refusal):
            logging.getLogger(__name__).error("A request failed.", exc_info=error)


# pygls applies incremental changes to lines that it also splits at form feeds.
server = Server("pixelide", "1", text_document_sync_kind=lsp.TextDocumentSyncKind.Full)


def _place(
    params: lsp.TextDocumentPositionParams | lsp.ReferenceParams | lsp.RenameParams,
) -> tuple[Workspace, Source, Point]:
    source = server.files.at(params.text_document.uri)
    return server.files, source, source.point(params.position)


@server.feature(lsp.INITIALIZE)
def initialize(params: lsp.InitializeParams) -> None:
    server.files = Workspace(Path(server.workspace.root_path or Path.cwd()))


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def opened(params: lsp.DidOpenTextDocumentParams) -> None:
    server.files.edited(params.text_document.uri, params.text_document.text)


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def edited(params: lsp.DidChangeTextDocumentParams) -> None:
    for change in params.content_changes:
        server.files.edited(params.text_document.uri, change.text)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: lsp.DidCloseTextDocumentParams) -> None:
    server.files.closed(params.text_document.uri)


@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def changed_on_disk(params: lsp.DidChangeWatchedFilesParams) -> None:
    for change in params.changes:
        server.files.changed_on_disk(change.uri)


@server.feature(
    lsp.TEXT_DOCUMENT_DIAGNOSTIC,
    lsp.DiagnosticOptions(inter_file_dependencies=False, workspace_diagnostics=False),
)
def diagnostics(params: lsp.DocumentDiagnosticParams) -> lsp.RelatedFullDocumentDiagnosticReport:
    found = ruff.findings(server.files.at(params.text_document.uri))
    return lsp.RelatedFullDocumentDiagnosticReport(items=[finding.diagnostic for finding in found])


@server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
def formatting(params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    return ruff.formatting(server.files.at(params.text_document.uri))


@server.feature(
    lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions(code_action_kinds=[lsp.CodeActionKind.QuickFix])
)
def code_actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    from . import fixes

    return fixes.quick_fixes(server.files, server.files.at(params.text_document.uri), params.range)


@server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def outline(params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    from . import symbols

    return symbols.outline(server.files.at(params.text_document.uri))


@server.feature(lsp.WORKSPACE_SYMBOL)
def search_symbols(params: lsp.WorkspaceSymbolParams) -> list[lsp.SymbolInformation]:
    from . import symbols

    return symbols.search(server.files, params.query)


@server.feature(
    lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=["."], resolve_provider=True)
)
def complete(params: lsp.TextDocumentPositionParams) -> list[lsp.CompletionItem]:
    from . import assistance

    return assistance.complete(*_place(params))


@server.feature(lsp.COMPLETION_ITEM_RESOLVE)
def describe_completion(item: lsp.CompletionItem) -> lsp.CompletionItem:
    from . import assistance

    return assistance.describe_completion(item)


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
def hover(params: lsp.TextDocumentPositionParams) -> lsp.Hover | None:
    from . import assistance

    return assistance.hover(*_place(params))


@server.feature(lsp.TEXT_DOCUMENT_SIGNATURE_HELP, lsp.SignatureHelpOptions(trigger_characters=["(", ","]))
def signatures(params: lsp.TextDocumentPositionParams) -> lsp.SignatureHelp | None:
    from . import assistance

    return assistance.signatures(*_place(params))


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def definitions(params: lsp.TextDocumentPositionParams) -> list[lsp.Location]:
    from . import assistance

    return assistance.definitions(*_place(params))


@server.feature(lsp.TEXT_DOCUMENT_REFERENCES)
def find_references(params: lsp.ReferenceParams) -> list[lsp.Location]:
    from . import references

    return references.references(*_place(params), params.context.include_declaration)


@server.feature(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: lsp.TextDocumentPositionParams) -> lsp.Range:
    from . import rename

    return rename.prepare(*_place(params))


@server.feature(lsp.TEXT_DOCUMENT_RENAME)
def rename_symbol(params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    from . import rename

    return rename.rename(*_place(params), params.new_name)


@server.feature("pixelide/extract")
def extract_selection(params: Any) -> lsp.WorkspaceEdit:
    from . import extract

    source = server.files.at(params.uri)
    start, end = source.point(params.range.start), source.point(params.range.end)
    return extract.extract(server.files, source, start, end, params.kind, params.name)


@server.feature("pixelide/move")
def move_definition(params: Any) -> lsp.WorkspaceEdit:
    from . import move

    source = server.files.at(params.uri)
    return move.move(server.files, source, source.point(params.position), params.destination)
