"""`run` and `demo`."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import BaseModel

from pixelide.cli import common
from pixelide.cli.common import report, tell

if TYPE_CHECKING:
    from pixelide.experiments.run import Result


@contextmanager
def _progress(total: int) -> Iterator[Callable[["Result"], None]]:
    """A bar on a terminal, and in a log a line for each episode."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = ("{task.description}", progress.BarColumn(), progress.MofNCompleteColumn())
    times = (progress.TimeElapsedColumn(), progress.TimeRemainingColumn())
    with progress.Progress(*columns, *times, console=console, disable=not console.is_terminal) as bar:
        line = bar.add_task("0 solved", total=total)
        scores = []

        def advance(result: "Result") -> None:
            scores.append(result.score)
            bar.update(line, advance=1, description=f"{scores.count(1)} solved")
            if not console.is_terminal:
                said = "failed" if result.score is None else f"score {result.score:g}"
                tell(f"[{len(scores)}/{total}] {result.task}: {said}")

        yield advance


def run(
    tasks: Annotated[list[str], typer.Argument(metavar="TASK...", help="family, family/id, or a folder.")],
    agent: Annotated[str, typer.Option(help="null or reference.")],
    out: Annotated[Path | None, typer.Option(help="Where traces go. Default: runs/AGENT-MODE.")] = None,
    mode: common.Mode = "pure",
    marks: common.Marks = False,
    tools: common.Tools = None,
    features: common.Features = None,
    size: common.ScreenSize = "1280x800",
    screenshot_size: common.ScreenshotSize = None,
    max_steps: common.MaxSteps = 20,
    seed: common.Seed = 0,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Episodes at once. Default: by cores and memory.")
    ] = None,
    as_json: common.Json = False,
) -> None:
    """Play an agent on tasks. The same command again resumes."""
    from pixelide.experiments.run import default_jobs, run_tasks
    from pixelide.runtime.system import require_packages
    from pixelide.tasks.catalog import find_tasks

    options = common.options_from(mode, marks, tools, features, size, screenshot_size, max_steps)
    found = list({task.id: task for name in tasks for task in find_tasks(name)}.values())
    require_packages()
    out = out or Path("runs", f"{agent}-{mode}")
    try:
        with _progress(len(found)) as advance:
            job = run_tasks(
                found, agent, options, out, seed=seed, jobs=jobs or default_jobs(), on_result=advance
            )
            summary = asyncio.run(job)
    except KeyboardInterrupt:
        tell("Stopped. Run the same command to resume.")
        raise typer.Exit(130) from None
    failures = [
        f"{result.task} has no score: {result.failure}" for result in summary.results if result.failure
    ]
    mean = "" if summary.mean_score is None else f" Mean score {summary.mean_score:.3f}."
    lines = [*failures, f"Solved {summary.solved} of {summary.graded}.{mean} Traces are in {out}."]
    if failures:
        lines.append(f"{len(failures)} more could not be played or graded. Run the same command to retry.")
    report(summary, lines, as_json=as_json)
    if failures:
        raise typer.Exit(1)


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
