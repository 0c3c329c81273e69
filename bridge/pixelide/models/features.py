"""The IDE's features that can be turned off for the mouse and keyboard too."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Feature:
    """Its actions and their commands go with it.

    `providers` are the calls by which extensions offer it to the workbench.
    """

    actions: tuple[str, ...] = ()
    providers: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    tracked: bool = True
    """Whether its uses are events. They cannot be for what the IDE also shows unasked."""


FEATURES = {
    "completion": Feature(providers=("$registerCompletionsProvider",), commands=("*triggerSuggest",)),
    "diagnostics": Feature(("diagnostics",), ("$changeMany",), tracked=False),
    "hover": Feature(("hover",), ("$registerHoverProvider",), tracked=False),
    "definition": Feature(("definition",), ("$registerDefinitionSupport", "$registerDeclarationSupport")),
    "references": Feature(("references",), ("$registerReferenceSupport",)),
    "outline": Feature(
        ("outline",), ("$registerDocumentSymbolProvider", "$registerNavigateTypeSupport"), tracked=False
    ),
    "rename": Feature(("rename",), ("$registerRenameSupport",)),
    "extract": Feature(("extract",)),
    "move_to_file": Feature(("move_to_file",)),
    "format": Feature(("format",), ("$register*FormattingSupport",)),
    "quick_fix": Feature(("quick_fix",)),
    "goal": Feature(("goal",), tracked=False),
    "preview": Feature(("preview",)),
    "debug": Feature(("debug",), ("$registerDebug*",)),
    "profile": Feature(("profile",)),
    "sql": Feature(("sql_schema", "sql_query")),
}
