"""`run` and `demo`."""

import asyncio
import sys
import tomllib
from contextlib import aclosing, nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer
from pydantic import BaseModel

from pixelide.cli import common
from pixelide.cli.common import report
from pixelide.cli.printing import tell
from pixelide.models.errors import UsageError, quoted

if TYPE_CHECKING:
    from pixelide.experiments.venues import Venue

_FAILURES, _COST_CAP = 1, 3


def _flag(help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar)


def _price(text: str) -> dict[str, float]:
    try:
        rates = [float(part) for part in text.split(",")]
        return dict(zip(("input", "output", "cache_read", "cache_write")[: len(rates)], rates, strict=True))
    except ValueError:
        raise UsageError(
            f"{quoted(text)} is no price. Give dollars per million tokens, as in 3,15."
        ) from None


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise UsageError("--set takes KEY=VALUE, as in --set max_tokens=4096.")
    key = key.strip().lower().replace("-", "_")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except ValueError:
        return key, value


def run(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="[EXPERIMENT] TASK...",
            help="An experiment is FILE.toml, ladder, leave-one-tool-out, specialists or hint. "
            "A task is a split (all, lite, paper-lite, train), family, family/id, or a folder.",
        ),
    ],
    model: Annotated[str | None, _flag("The model's name, which also picks the agent.")] = None,
    agent: Annotated[
        str | None,
        _flag("anthropic, openai, litellm, mini-swe-agent, openhands, null, reference, or module:Name."),
    ] = None,
    out: Annotated[Path | None, _flag("Where traces go. Default: a folder in runs/.")] = None,
    base_url: Annotated[str | None, _flag("The model's server, if not the vendor's.")] = None,
    api_key_env: Annotated[str | None, _flag("The variable that holds the API key.", metavar="NAME")] = None,
    temperature: Annotated[float | None, _flag("Default: the model's own.")] = None,
    system_prompt: Annotated[str | None, _flag("In place of pixelide's.")] = None,
    dialect: Annotated[str | None, _flag("How the model writes actions. Default: tools.")] = None,
    coordinates: Annotated[str | None, _flag("pixels, 0-1, 0-1000 or qwen2.5.")] = None,
    price: Annotated[str | None, _flag("Dollars per million tokens.", metavar="IN,OUT")] = None,
    mode: Annotated[str | None, _flag("pure (the default), file-bash, assisted or text.")] = None,
    marks: common.Marks = False,
    tools: common.Tools = None,
    features: common.Features = None,
    hint: Annotated[str | None, _flag("Text to add to each instruction.")] = None,
    size: Annotated[str | None, _flag("The screen's resolution. Default: 1280x800.", metavar="WxH")] = None,
    screenshot_size: common.ScreenshotSize = None,
    backend: Annotated[str | None, _flag("local or docker. Default: the one that setup chose.")] = None,
    max_steps: Annotated[int | None, _flag("The step limit. Default: 20.")] = None,
    others: Annotated[list[str] | None, _flag("Any other setting.", "--set", metavar="KEY=VALUE")] = None,
    only: Annotated[list[str] | None, _flag("Play only this condition of the file.", "--condition")] = None,
    repeats: Annotated[int | None, _flag("Episodes for each task and condition. Default: 1.")] = None,
    seed: Annotated[int | None, _flag("The first repeat's seed. Default: 0.")] = None,
    max_cost: Annotated[float | None, _flag("Dollars that the run may spend, resumes included.")] = None,
    jobs: Annotated[int | None, _flag("Episodes at once. Default: by cores and memory.")] = None,
    server: Annotated[str | None, _flag("Play in this `pixelide serve`.", metavar="URL")] = None,
    ray: Annotated[str | None, _flag("Play on this Ray cluster.", metavar="ADDRESS")] = None,
    warm: Annotated[int | None, _flag("IDEs to keep started ahead. Default: where that helps.")] = None,
    runnable: Annotated[bool, _flag("Leave out the tasks that cannot run here.", "--runnable")] = False,
    dry_run: Annotated[bool, _flag("Check and show the plan. Play nothing.", "--dry-run")] = False,
    as_json: common.Json = False,
) -> None:
    """Play agents on tasks. The same command again resumes."""
    given = {
        "model": model,
        "agent": agent,
        "out": out,
        "base_url": base_url,
        "api_key_env": api_key_env,
        "temperature": temperature,
        "system_prompt": system_prompt,
        "dialect": dialect,
        "coordinates": coordinates,
        "price": None if price is None else _price(price),
        "mode": mode,
        "marks": marks or None,
        "tools": tools or None,
        "features": features or None,
        "hint": hint,
        "size": size,
        "screenshot_size": screenshot_size,
        "backend": backend,
        "max_steps": max_steps,
        "repeats": repeats,
        "seed": seed,
        "max_cost": max_cost,
        "jobs": jobs,
        "runnable": runnable or None,
    }
    flags = dict(map(_setting, others or ())) | {key: each for key, each in given.items() if each is not None}
    _run(names, flags, only or [], _Where(server, ray, warm), dry_run=dry_run, as_json=as_json)


class _Where(NamedTuple):
    server: str | None
    ray: str | None
    warm: int | None

    def venue(self) -> "Venue":
        from pixelide.experiments import venues

        if len(named := [flag for flag, value in self._asdict().items() if value is not None]) > 1:
            raise UsageError(f"--{named[0]} and --{named[1]} do not go together. Leave one out.")
        if self.server is not None:
            return venues.OnServer(self.server, tell)
        return venues.Here(self.warm) if self.ray is None else venues.OnRay(self.ray)


def _run(
    names: list[str], flags: dict[str, Any], only: list[str], where: _Where, *, dry_run: bool, as_json: bool
) -> None:
    from pixelide.cli import run_output
    from pixelide.cli.interrupts import run_until_stopped
    from pixelide.experiments.experiment import Experiment
    from pixelide.experiments.run import Run
    from pixelide.experiments.store import RunFolder
    from pixelide.experiments.summary import Summary

    async def job() -> tuple[Run, Summary | None]:
        async with aclosing(venue):
            return await play()

    async def play() -> tuple[Run, Summary | None]:
        jobs = await venue.prepare(experiment.setups.values(), experiment.outline.jobs)
        asked = await experiment.checked_plan(venue)
        with nullcontext() if dry_run else RunFolder(experiment.out).claimed():
            run = Run(experiment, asked, venue, jobs)
            for note in experiment.notes:
                tell(note)
            if run.unasked:
                tell(
                    f"{experiment.out} also lacks {run.unasked} episodes that this command does not ask for."
                )
            if dry_run:
                return run, None
            with run_output.showing_progress(run) as advance:
                return run, await run.play(advance)

    with redirect_stdout(sys.stderr):  # What agents and their libraries print is no part of the result.
        experiment = Experiment.of(names, flags, only, here=where.server is None and where.ray is None)
        venue = where.venue()  # Before the signals are taken, since Ray sets a handler of its own.
        run, summary = run_until_stopped(job(), "Stopped. Run the same command to resume.")
    if summary is None:
        forecast = run.forecast()
        report(forecast, list(run_output.forecast_lines(forecast)), as_json=as_json)
        return
    report(summary, list(run_output.summary_lines(run, summary)), as_json=as_json)
    run_output.warn_of_crashes(summary)
    if summary.graded < len(summary.results):
        raise typer.Exit(_FAILURES)
    if summary.stopped:
        raise typer.Exit(_COST_CAP)


class _Demo(BaseModel):
    task: str
    score: float
    animation: Path
    trace: Path


def demo(
    task: Annotated[str, typer.Argument(help="family/id, or a task folder.")] = "humaneval/0",
    out: Annotated[Path, typer.Option(help="Where the animation and the trace go.")] = Path("pixelide-demo"),
    as_json: common.Json = False,
) -> None:
    """Solve one task with the keyboard, and save an animation of it."""
    from pixelide.agents import make_player
    from pixelide.agents.base import play
    from pixelide.env.core import AsyncEnv
    from pixelide.models.agents import AgentSettings
    from pixelide.models.results import Outcome
    from pixelide.traces.animation import write_animation
    from pixelide.traces.reader import Trace

    env = AsyncEnv(task, trace=out)
    agent = make_player(AgentSettings(agent="reference"), env.task, env.options)

    async def solve() -> Outcome:
        async with env:
            return await play(env, agent, seed=0, labels={"agent": "reference"})

    last = asyncio.run(solve())
    trace = Trace(str(last.info.trace))
    result = _Demo(
        task=env.task.id, score=last.reward, animation=out.absolute() / "demo.gif", trace=trace.folder
    )
    write_animation(trace, result.animation)
    played = f"The reference agent typed the solution of {result.task} into VS Code. Score: {result.score:g}."
    report(result, [played, f"Animation: {result.animation}", f"Trace: {result.trace}"], as_json=as_json)
    if result.score < 1:
        raise typer.Exit(1)
