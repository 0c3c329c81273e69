"""`start`, `step` and `stop`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from pixelide.cli import common, stepping
from pixelide.cli.stepping import DEFAULT_NAME, NAME_VARIABLE
from pixelide.runtime.places import data_dir
from pixelide.serve import client
from pixelide.serve.session import Start

Name = Annotated[str, typer.Option(envvar=NAME_VARIABLE, help="Tells episodes apart, to run several.")]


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
    name: Name = DEFAULT_NAME,
    as_json: common.Json = False,
) -> None:
    """Start an episode to drive from the shell."""
    trace = trace or data_dir() / "traces"
    options = common.options_from(mode, marks, tools, features, size, screenshot_size, max_steps, trace)
    client.launch(name)
    call = json.dumps(Start(task=task, options=options, seed=seed).model_dump(), default=str)
    stepping.call("start", [call], name, as_json)


def step(
    actions: Annotated[
        list[str],
        typer.Argument(metavar="ACTION...", help="Each in quotes: xdotool, pyautogui or JSON text."),
    ],
    name: Name = DEFAULT_NAME,
    as_json: common.Json = False,
) -> None:
    """Take one step, such as: pixelide step "xdotool key ctrl+End" """
    stepping.call("step", actions, name, as_json)


def stop(name: Name = DEFAULT_NAME, as_json: common.Json = False) -> None:
    """End the episode, and print its score."""
    stepping.call("stop", [], name, as_json)
