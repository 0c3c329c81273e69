"""Every command. Each imports what it needs when it runs, to keep the others quick."""

from collections.abc import Callable
from typing import Annotated

import typer

from pixelide.cli import (
    actions,
    export,
    machine,
    mcp,
    record,
    replay,
    reports,
    runs,
    serve,
    shell,
    tasks,
    view,
)

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
_COMMANDS: tuple[Callable[..., None], ...] = (
    machine.setup,
    machine.doctor,
    runs.demo,
    runs.run,
    reports.report,
    reports.compare,
    *record.COMMANDS,
    *view.COMMANDS,
    *replay.COMMANDS,
    *export.COMMANDS,
    *serve.COMMANDS,
    shell.start,
    shell.step,
    shell.stop,
    mcp.mcp,
    actions.actions,
)
for command in _COMMANDS:
    # An unquoted `step xdotool type --delay 0 a` has flags that are not ours.
    app.command(context_settings={"ignore_unknown_options": command is shell.step})(command)
app.add_typer(tasks.app, name="tasks")


@app.callback(invoke_without_command=True)
def _pixelide(
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A real VS Code, sandboxed and instrumented, as an environment for computer-use agents."""
    if show_version:
        from importlib.metadata import version

        print(version("pixelide"))
        raise typer.Exit
