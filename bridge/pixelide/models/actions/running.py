"""Debugging, profiling and SQL."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pixelide.models.actions.base import IdeAction, WorkPath

_Argument = Annotated[str, Field(max_length=4096, pattern=r"^[^\x00]*$")]
_Expression = Annotated[str, Field(min_length=1, max_length=10_000)]
_Module = Annotated[str, Field(max_length=200, pattern=r"^\w+(\.\w+)*$")]

# The fields that an operation of `debug` takes, besides `timeout`.
_DEBUG_FIELDS = {
    "set_breakpoint": {"path", "line", "condition"},
    "clear_breakpoints": {"path", "line"},
    "start": {"path", "module", "args"},
    "variables": {"expression", "frame"},
    "evaluate": {"expression", "frame"},
}
_DEBUG_NEEDS = {"set_breakpoint": ("path", "line"), "evaluate": ("expression",)}


class Debug(IdeAction, frozen=True):
    """Drive the IDE's debugger on a Python or JavaScript program. Set breakpoints, then start.

    start, continue, the steps, pause and wait return at the next stop, with its place, source line and locals
    (50, of 200 characters each), or at the exit, with its code. Both give new output (the last 4,000
    characters). At the timeout the program keeps running.
    """

    palette_commands = (
        "workbench.action.debug.*",
        "workbench.debug.*",
        "workbench.view.debug",
        "editor.debug.*",
        "debug.*",
        "extension.js-debug.*",
        "extension.node-debug.*",
        "extension.pwa-node-debug.*",
        "pixelide.debug*",
    )

    type: Literal["debug"] = "debug"
    operation: Literal[
        "set_breakpoint",
        "clear_breakpoints",
        "start",
        "continue",
        "step_over",
        "step_into",
        "step_out",
        "pause",
        "wait",
        "stack",
        "variables",
        "evaluate",
        "stop",
    ] = Field(description="start ends any earlier session. wait reports without resuming.")
    path: WorkPath | None = Field(
        default=None,
        description="The program to start, or a breakpoint's file. Clearing without it clears all.",
    )
    line: int | None = Field(
        default=None, ge=1, le=10**7, description="A breakpoint's line. Clearing without it clears the file."
    )
    condition: _Expression | None = Field(default=None, description="Break only when this is true.")
    module: _Module | None = Field(
        default=None, description="A Python module to start in place of path, such as 'pytest'."
    )
    args: tuple[_Argument, ...] = Field(default=(), max_length=100, description="The program's arguments.")
    expression: _Expression | None = Field(
        default=None, description="What to evaluate. For variables: list its members instead of the locals."
    )
    frame: int = Field(
        default=1, ge=1, le=10_000, description="For variables and evaluate: the frame's number in stack."
    )
    timeout: float = Field(default=30, gt=0, le=600, description="Seconds to wait.")

    @model_validator(mode="after")
    def _fits_operation(self) -> Self:
        given = self.model_dump(exclude_defaults=True).keys() - {"operation", "timeout"}
        if unused := given - _DEBUG_FIELDS.get(self.operation, set()):
            raise ValueError(f"{self.operation} takes no {' or '.join(sorted(unused))}")
        if missing := [name for name in _DEBUG_NEEDS.get(self.operation, ()) if name not in given]:
            raise ValueError(f"{self.operation} needs {' and '.join(missing)}")
        if self.operation == "start" and (self.path is None) == (self.module is None):
            raise ValueError("start needs either path or module")
        if self.line and not self.path:
            raise ValueError("line needs path")
        return self

    def seconds(self) -> float:
        return self.timeout + 90


class Profile(IdeAction, frozen=True):
    """Run a Python or JavaScript file under a profiler.

    Returns its exit status, the 20 functions with the most time of their own, the workspace's 10 with the
    most in total, and the last 2,000 characters of output.
    """

    palette_commands = ("pixelide.profile*", "extension.js-debug.startProfile")

    type: Literal["profile"] = "profile"
    path: WorkPath
    args: tuple[_Argument, ...] = Field(default=(), max_length=100, description="The program's arguments.")
    timeout: float = Field(
        default=60, gt=0, le=600, description="Seconds until it is ended, giving the profile so far."
    )

    def seconds(self) -> float:
        return self.timeout + 60


class SqlSchema(IdeAction, frozen=True):
    """Give the CREATE statements of a SQLite file's tables, views, indexes and triggers, with row counts."""

    palette_commands = ("pixelide.sql_schema*",)

    type: Literal["sql_schema"] = "sql_schema"
    path: WorkPath
    table: str | None = Field(default=None, min_length=1, max_length=1000, description="Only this table.")


class SqlQuery(IdeAction, frozen=True):
    """Run SQL statements on an existing SQLite file and return the rows. Cells are cut at 200 characters."""

    palette_commands = ("pixelide.sql_query*",)

    type: Literal["sql_query"] = "sql_query"
    path: WorkPath
    query: str = Field(min_length=1, max_length=100_000, description="One statement, or several with ';'.")
    write: bool = Field(default=False, description="Allow changes to the database.")
    max_rows: int = Field(default=100, ge=1, le=1000, description="Rows to show for each statement.")
    timeout: float = Field(default=30, gt=0, le=600, description="Seconds until it is interrupted.")

    def seconds(self) -> float:
        return self.timeout + 60
