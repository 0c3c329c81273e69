"""Flags and output that several commands share."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from pixelide.cli.printing import show
from pixelide.models.options import Options
from pixelide.models.sizes import parse_size

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Mode = Annotated[str, typer.Option(help="pure, file-bash, assisted or text.")]
Marks = Annotated[bool, typer.Option("--marks", help="Add Set-of-Marks to each observation.")]
Tools = Annotated[list[str] | None, typer.Option("--tool", help="+NAME adds an action, -NAME removes one.")]
Features = Annotated[
    list[str] | None, typer.Option("--feature", help="-NAME turns a feature of the IDE off.")
]
ScreenSize = Annotated[str, typer.Option(metavar="WxH", help="The screen's resolution.")]
ScreenshotSize = Annotated[str | None, typer.Option(metavar="WxH", help="Shrink screenshots to this size.")]
MaxSteps = Annotated[int, typer.Option(help="The step limit.")]
Seed = Annotated[int, typer.Option(help="Recorded in the trace.")]


def options_from(
    mode: str,
    marks: bool,
    tools: list[str] | None,
    features: list[str] | None,
    size: str,
    screenshot_size: str | None,
    max_steps: int,
    trace: Path | None = None,
) -> Options:
    sizes = {"size": parse_size(size), "screenshot_size": screenshot_size and parse_size(screenshot_size)}
    chosen = {"mode": mode, "marks": marks, "tools": tools or (), "max_steps": max_steps, "trace": trace}
    return Options.checked({**chosen, **sizes, "features": features or ()})


def report(result: BaseModel, lines: list[str], *, as_json: bool) -> None:
    show(result.model_dump_json(indent=2) if as_json else "\n".join(lines), as_json=as_json)
