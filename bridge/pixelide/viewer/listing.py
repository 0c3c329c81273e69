"""The list of episodes. A trace is read again only when one of its files has changed."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pixelide.models.errors import Error
from pixelide.traces.finding import find_traces
from pixelide.traces.format import REVIEW_FILE, STEPS_FILE
from pixelide.traces.reader import Trace
from pixelide.traces.review import read_review
from pixelide.viewer.folder import Folder, Stamps, is_complete, may_go_on, run_of, stamps_of

Row = dict[str, Any]


class _Known(NamedTuple):
    stamps: Stamps
    row: Row


class _Run(NamedTuple):
    """What a run's plan adds to the rows of its episodes."""

    fields: Row
    tasks: dict[str, Row]


def _lines_in(path: Path) -> int:
    with path.open("rb") as file:
        return sum(chunk.count(b"\n") for chunk in iter(partial(file.read, 2**20), b""))


def row_of(trace: Trace, stamps: Stamps) -> Row:
    episode, tally = trace.episode, trace.episode.tally
    labels = {name: episode.labels[name] for name in ("agent", "condition") if name in episode.labels}
    return {
        **{name: str(value) for name, value in labels.items()},
        "task": episode.task,
        "task_hash": episode.task_hash,
        "seed": episode.seed,
        "mode": str(episode.options.get("mode", "")),
        "person": episode.person and episode.person.name,
        "attempt": episode.person and episode.person.attempt,
        "branch": episode.branch and episode.branch.model_dump(),
        "started": episode.started.isoformat(),
        "ending": episode.ending,
        "complete": is_complete(trace),
        "score": episode.grade and episode.grade.score,
        "steps": episode.steps,
        "errors": tally and tally.faults.get("error"),
        "seconds": tally and tally.seconds,
        "cost": tally and tally.usage and tally.usage.cost,
        "review": read_review(trace.folder) if REVIEW_FILE in stamps else None,
    }


def status_of(row: Row, folder: Path, stamps: Stamps) -> str:
    if row["complete"]:
        return str(row["ending"] or "finished")
    return "running" if may_go_on(folder, stamps) else "ungraded" if row["ending"] else "cut_short"


class Listing:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._known: dict[Path, _Known] = {}

    def rows(self) -> Iterator[Row]:
        """A trace that cannot be read has a row too, with its `problem`."""
        runs: dict[Path, _Run] = {}
        for path in find_traces(self._folder.root) if self._folder.root.exists() else ():
            name = self._folder.name_of(path)
            try:
                row = self._row(path)
            except (Error, OSError) as error:
                if path.exists():
                    yield {"id": name, "task": name, "status": "unreadable", "problem": str(error)}
                continue
            parent = path.parent
            run = runs[parent] = runs.get(parent) or self._run(path)
            yield {"id": name, **run.fields, **run.tasks.get(row["task"], {}), **row}

    def _row(self, path: Path) -> Row:
        stamps, known = stamps_of(path), self._known.get(path)
        if not known or known.stamps != stamps:
            row = row_of(Trace(path), stamps)
            if row["steps"] is None:
                row["steps"] = _lines_in(path / STEPS_FILE)
            known = self._known[path] = _Known(stamps, row)
        return {**known.row, "status": status_of(known.row, path, stamps)}

    def _run(self, trace: Path) -> _Run:
        run = run_of(trace)
        if not run or not run.is_relative_to(self._folder.root):
            return _Run({}, {})
        # These load much that opening a trace does not need.
        from pixelide.experiments.report.paper import placed
        from pixelide.experiments.store import RunFolder

        fields: Row = {"run": self._folder.name_of(run)}
        try:
            stamps_of(run)
            plan = RunFolder(run).plan()
        except (Error, OSError):
            return _Run(fields, {})  # Its traces still open, and its report says what is wrong.
        if len(plan.conditions) == 1:  # The traces of a run of format 1 do not name theirs.
            fields["condition"] = plan.conditions[0].name
        places = {task.id: placed(task).model_dump(include={"family", "category"}) for task in plan.tasks}
        return _Run(fields, places)
