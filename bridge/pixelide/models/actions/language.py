"""Navigating and refactoring code."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pixelide.models.actions.base import IdeAction, WorkPath

LineNumber = Annotated[int, Field(ge=1, le=100_000_000)]
Identifier = Annotated[str, Field(max_length=200, pattern=r"^[\p{L}\p{Nl}_$#][\w$]*$")]


class ShowTree(IdeAction, frozen=True):
    """List a folder's files and subfolders, in up to 500 lines."""

    palette_commands = (
        "workbench.view.explorer",
        "workbench.files.action.focusFilesExplorer",
        "revealInExplorer",
    )

    type: Literal["tree"] = "tree"
    path: WorkPath = "."
    depth: int = Field(default=3, ge=1, le=20, description="How many levels.")


class OpenFile(IdeAction, frozen=True):
    """Open a file in the editor, at a line."""

    palette_commands = ("workbench.action.quickOpen", "workbench.action.gotoLine")

    type: Literal["open"] = "open"
    path: WorkPath
    line: LineNumber = Field(default=1, description="Where to put the cursor.")


class Outline(IdeAction, frozen=True):
    """List a file's classes, functions and variables with their lines, up to 400."""

    palette_commands = (
        "outline.*",
        "workbench.action.gotoSymbol",
        "workbench.action.showAllSymbols",
        "picker:@*",
        "picker:#*",
    )

    type: Literal["outline"] = "outline"
    path: WorkPath


class Search(IdeAction, frozen=True):
    """Find text in the workspace's files, except those that git ignores. Gives up to 100 lines."""

    palette_commands = (
        "workbench.action.findInFiles",
        "workbench.action.replaceInFiles",
        "workbench.action.quickTextSearch",
        "workbench.view.search*",
        "filesExplorer.findIn*",
        "search.action.*",
        "picker:%*",
    )

    type: Literal["search"] = "search"
    query: str = Field(min_length=1, max_length=1000, pattern=r"^[^\x00\n]*$", description="Within one line.")
    regex: bool = Field(default=False, description="Whether the query is a regular expression.")
    match_case: bool = Field(default=True, description="Whether upper and lower case differ.")
    glob: str = Field(
        default="", max_length=500, pattern=r"^[^\x00]*$", description="Only such files: '*.py', 'src/**'."
    )


class SymbolAction(IdeAction, frozen=True):
    path: WorkPath
    symbol: str = Field(
        max_length=500,
        pattern=r"^[\w$#]+((\.|::)[\w$#]+)*$",
        description="A name that the file defines or uses, such as 'total' or 'Cart.total'.",
    )
    line: LineNumber | None = Field(default=None, description="A line that has it, if the name is ambiguous.")
    column: LineNumber | None = Field(default=None, description="Its column, if it is on that line twice.")


class FindDefinition(SymbolAction, frozen=True):
    """Go to where a symbol is defined."""

    palette_commands = (
        "editor.action.revealDefinition*",
        "editor.action.peekDefinition",
        "editor.action.revealDeclaration",
        "editor.action.peekDeclaration",
        "editor.action.goToDeclaration",
    )

    type: Literal["definition"] = "definition"


class FindReferences(SymbolAction, frozen=True):
    """List every use of a symbol, up to 100."""

    palette_commands = (
        "editor.action.goToReferences",
        "editor.action.referenceSearch.trigger",
        "references-view.find*",
    )

    type: Literal["references"] = "references"


class ShowHover(SymbolAction, frozen=True):
    """Give a symbol's type and documentation."""

    palette_commands = ("editor.action.showHover", "editor.action.showDefinitionPreviewHover")

    type: Literal["hover"] = "hover"


class ListProblems(IdeAction, frozen=True):
    """List errors and warnings, up to 100."""

    palette_commands = (
        "workbench.actions.view.problems",
        "workbench.action.problems.focus",
        "workbench.panel.markers.view.focus",
        "editor.action.marker.*",
        "workbench.action.showErrorsWarnings",
        "workbench.actions.view.toggleProblems",
    )

    type: Literal["diagnostics"] = "diagnostics"
    path: WorkPath | None = Field(default=None, description="The file to check. By default, all open files.")


class RenameSymbol(SymbolAction, frozen=True):
    """Rename a symbol and its uses in all files, and save them. Other things of that name are left alone."""

    palette_commands = ("editor.action.rename",)

    type: Literal["rename"] = "rename"
    new_name: Identifier = Field(description="Without its class or module.")


class Extract(IdeAction, frozen=True):
    """Make Python, TypeScript or JavaScript lines or an expression a new function or variable, and save."""

    palette_commands = ("pixelide.extract.*", "kind:refactor.extract*")

    type: Literal["extract"] = "extract"
    path: WorkPath
    kind: Literal["function", "variable"] = Field(description="What to make.")
    name: Identifier = Field(description="Its name.")
    line: LineNumber = Field(description="The first line.")
    end_line: LineNumber | None = Field(default=None, description="The last line, if there are several.")
    expression: str = Field(
        default="", max_length=10_000, description="Exact text within those lines. By default, all of them."
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end_line is not None and self.end_line < self.line:
            raise ValueError("end_line must not be before line")
        return self


class MoveToFile(SymbolAction, frozen=True):
    """Move a top-level Python function, class or variable to another file, fix the imports, and save."""

    palette_commands = ("pixelide.move_to_file", "_typescript.moveToFileRefactoring", "kind:refactor.move*")

    type: Literal["move_to_file"] = "move_to_file"
    destination: WorkPath = Field(description="The file to move it to, which is created if need be.")


class FormatFile(IdeAction, frozen=True):
    """Format a file and save it."""

    palette_commands = ("editor.action.format*",)

    type: Literal["format"] = "format"
    path: WorkPath


class QuickFix(IdeAction, frozen=True):
    """List the fixes for a line's problems, or apply one and save."""

    palette_commands = (
        "editor.action.autoFix",
        "editor.action.fixAll",
        "kind:quickfix*",
        "kind:source.fixAll*",
    )

    type: Literal["quick_fix"] = "quick_fix"
    path: WorkPath
    line: LineNumber = Field(description="The line with the problem.")
    apply: int | None = Field(default=None, ge=1, le=1000, description="The number of a listed fix.")


class ShowGoal(IdeAction, frozen=True):
    """Give what is left to prove at a place in a Lean file, and that line's messages."""

    palette_commands = ("pixelide.goal",)

    type: Literal["goal"] = "goal"
    path: WorkPath
    line: LineNumber = Field(description="A line of a proof.")
    column: LineNumber | None = Field(
        default=None,
        description="A tactic's first column gives the goal before it. By default, the line's end.",
    )
