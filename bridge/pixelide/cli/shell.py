"""`start`, `step` and `stop`."""

import asyncio
import shlex
from pathlib import Path
from typing import Annotated

import typer

from pixelide.cli import common
from pixelide.cli.common import report
from pixelide.runtime.places import data_dir
from pixelide.serve import client
from pixelide.serve.session import Shown, Start, Step, Stop

Name = Annotated[str, typer.Option(envvar="PIXELIDE_EPISODE", help="Tells episodes apart, to run several.")]


def _lines(shown: Shown) -> list[str]:
    lines = [shown.text.removesuffix("\n"), shown.error and f"error: {shown.error}"]
    lines += [f"[{mark.id}] {mark.role} {mark.name}" for mark in shown.marks or ()]
    pictures = [*(("image", path) for path in shown.images), ("screenshot", shown.screenshot)]
    lines += [f"{kind}: {path}" for kind, path in (*pictures, ("marked", shown.marked)) if path]
    lines.append("The episode has ended. Run `pixelide stop`." if shown.done else "")
    return [line for line in lines if line]


def start(
    task: Annotated[str, typer.Argument(help="family/id, or a task folder.")],
    mode: common.Mode = "pure",
    marks: common.Marks = False,
    tools: common.Tools = None,
    features: common.Features = None,
    size: common.ScreenSize = "1280x800",
    screenshot_size: common.ScreenshotSize = None,
    max_steps: common.MaxSteps = 20,
    seed: common.Seed = 0,
    trace: Annotated[
        Path | None, typer.Option(help="Where the trace goes. Default: the data folder.")
    ] = None,
    name: Name = "default",
    as_json: common.Json = False,
) -> None:
    """Start an episode to drive from the shell."""
    trace = trace or data_dir() / "traces"
    options = common.options_from(mode, marks, tools, features, size, screenshot_size, max_steps, trace)
    client.launch(name)
    shown = asyncio.run(client.ask(name, Start(task=task, options=options, seed=seed)))
    report(shown, [shown.instruction, *_lines(shown)], as_json=as_json)


def step(
    actions: Annotated[
        list[str],
        typer.Argument(metavar="ACTION...", help="Each in quotes: xdotool, pyautogui or JSON text."),
    ],
    name: Name = "default",
    as_json: common.Json = False,
) -> None:
    """Take one step, such as: pixelide step "xdotool key ctrl+End" """
    if actions[0] == "xdotool":
        actions = [shlex.join(actions)]
    shown = asyncio.run(client.ask(name, Step(actions=actions)))
    report(shown, _lines(shown), as_json=as_json)


def stop(name: Name = "default", as_json: common.Json = False) -> None:
    """End the episode, and print its score."""
    ended = asyncio.run(client.ask(name, Stop()))
    report(ended, [f"score: {ended.score:g}", f"trace: {ended.trace}"], as_json=as_json)
