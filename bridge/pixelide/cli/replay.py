"""`pixelide replay`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from pixelide.cli import common


def replay(
    trace: Annotated[Path, typer.Argument(metavar="TRACE", help="One episode's folder.")],
    task: Annotated[str | None, typer.Option(help="Where the trace's task is now, if it has moved.")] = None,
    backend: Annotated[str | None, typer.Option(help="In place of the trace's own.")] = None,
    paced: Annotated[bool, typer.Option("--paced", help="Keep the recorded pauses between steps.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the replay's own trace here.")] = None,
    as_json: common.Json = False,
) -> None:
    """Play a trace in a fresh environment and compare the two. Exits 0 only if nothing diverged."""
    from pixelide.cli.interrupts import run_until_stopped
    from pixelide.experiments.replay import replay_async

    job = replay_async(trace, task=task, backend=backend, paced=paced, out=out)
    result = run_until_stopped(job, "Stopped.")
    common.report(result, result.lines(), as_json=as_json)
    if result.diverged:
        raise typer.Exit(1)


COMMANDS: tuple[Callable[..., None], ...] = (replay,)
