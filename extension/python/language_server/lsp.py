"""The protocol's types that this server sends. lsprotocol has them all, and takes 0.4 s to import."""

from dataclasses import dataclass
from enum import IntEnum


class SymbolKind(IntEnum):
    Class = 5
    Method = 6
    Field = 8
    Function = 12
    Variable = 13
    Constant = 14


class CompletionItemKind(IntEnum):
    Text = 1
    Function = 3
    Variable = 6
    Class = 7
    Module = 9
    Property = 10
    Keyword = 14
    File = 17


class DiagnosticSeverity(IntEnum):
    Error = 1
    Warning = 2


class DiagnosticTag(IntEnum):
    Unnecessary = 1


@dataclass
class Position:
    line: int
    character: int


@dataclass
class Range:
    start: Position
    end: Position


@dataclass
class Location:
    uri: str
    range: Range


@dataclass
class TextEdit:
    range: Range
    new_text: str


@dataclass
class TextDocumentEdit:
    text_document: dict[str, str | None]
    edits: list[TextEdit]


@dataclass
class CreateFile:
    uri: str
    kind: str = "create"


@dataclass
class WorkspaceEdit:
    document_changes: list[TextDocumentEdit | CreateFile]


@dataclass
class Diagnostic:
    range: Range
    message: str
    severity: DiagnosticSeverity
    code: str
    source: str
    tags: list[DiagnosticTag] | None


@dataclass
class CodeAction:
    title: str
    kind: str
    diagnostics: list[Diagnostic]
    is_preferred: bool
    edit: WorkspaceEdit


@dataclass
class DocumentSymbol:
    name: str
    kind: SymbolKind
    range: Range
    selection_range: Range
    children: "list[DocumentSymbol] | None" = None


@dataclass
class SymbolInformation:
    location: Location
    name: str
    kind: SymbolKind
    container_name: str | None


@dataclass
class MarkupContent:
    value: str
    kind: str = "markdown"


@dataclass
class CompletionItem:
    label: str
    kind: CompletionItemKind
    sort_text: str
    detail: str | None = None
    documentation: MarkupContent | None = None


@dataclass
class Hover:
    contents: MarkupContent


@dataclass
class ParameterInformation:
    label: str


@dataclass
class SignatureInformation:
    label: str
    documentation: str | None
    parameters: list[ParameterInformation]
    active_parameter: int | None


@dataclass
class SignatureHelp:
    signatures: list[SignatureInformation]
    active_signature: int
    active_parameter: int | None
