"""One task for each competition."""

import json
import math
import tomllib
from collections.abc import Iterator
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from pixelide.sandbox.transfer import MAX_BYTES
from pixelide.tasks.family import Content, Draft, Skipped, Source
from pixelide.tasks.importers.dsbench import layout
from pixelide.tasks.sources import records

PART = "data_modeling"
_ROOM_TO_WORK = 2**25
# What one `write` action takes.
_PIECE = 10_000_000
_INSTRUCTION = """\
{description}

That description is also in task.txt. The data in the workspace is a new split of the competition's. Train a \
model on the training data, and write its predictions for the test data to submission.csv, with the columns \
of the sample submission and one row for each test row, in the same order. Only that file is graded."""


class _Competition(BaseModel):
    name: str = Field(pattern=r"^\w[\w.-]*$")


class _Unusable(Exception):
    pass


def drafts(source: Source) -> Iterator[Draft | Skipped]:
    index = layout.find_index(source.path, PART)
    if (data := layout.find_folder(index.parent, "data_resplit", "data.zip")) is None:
        raise layout.no_data(index, PART)
    best = layout.find_folder(index.parent, "GT", "save_performance.zip")
    scores = best.parent if best else index.parent / "save_performance"
    metrics = tomllib.loads(package_files(__package__).joinpath("metrics.toml").read_text("utf-8"))
    for competition in records(index, _Competition):
        try:
            yield _draft(competition.name, metrics.get(competition.name), data.parent, scores)
        except _Unusable as error:
            yield Skipped(competition.name, str(error))


def _draft(name: str, metric: dict[str, Any] | None, root: Path, scores: Path) -> Draft:
    if metric is None:
        raise _Unusable("It is none of DSBench's 74 competitions, so its metric is unknown.")
    if not (data := layout.data_files(root / "data_resplit" / name)):
        raise _Unusable(f"The source lacks data_resplit/{name}.")
    description = layout.read_text(_file(root, f"task/{name}.txt"))
    answers = _file(root, f"answers/{name}/test_answer.csv")
    size = sum(path.stat().st_size for path in (*data.values(), answers, answers))
    if size > MAX_BYTES - _ROOM_TO_WORK:
        raise _Unusable(f"It needs {size / 2**30:.2f} GiB, and a workspace holds {MAX_BYTES // 2**30} GiB.")
    ends = {"baseline": _result(scores, "baseline", name), "best": _result(scores, "GT", name)}
    if ends["baseline"] == ends["best"]:
        raise _Unusable("Its baseline equals its best score.")
    spec = {
        "instruction": _INSTRUCTION.format(description=description),
        "toolchain": "data",
        "open": ["task.txt", "model.py"],
        "grade": {"kind": "predictions", **metric, **ends},
    }
    files: dict[str, Content] = {
        **{f"workspace/{file}": path for file, path in data.items() if "answer" not in file.lower()},
        "workspace/task.txt": f"{description}\n",
        "workspace/model.py": "",
        "hidden/answers.csv": answers,
        "solution/submission.csv": answers,
    }
    if answers.stat().st_size > _PIECE:
        files["solution.jsonl"] = "".join(f"{json.dumps(action)}\n" for action in _in_pieces(answers))
    return Draft(name, spec, files)


def _file(root: Path, name: str) -> Path:
    if not (root / name).is_file():
        raise _Unusable(f"The source lacks {name}.")
    return root / name


def _result(scores: Path, kind: str, name: str) -> float:
    try:
        value = float(layout.read_text(_file(scores, f"{kind}/{name}/result.txt")))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise _Unusable(f"Its {kind} score is not a number.")
    return value


def _in_pieces(answers: Path) -> Iterator[dict[str, str]]:
    text = layout.read_text(answers)
    for start in range(0, len(text), _PIECE):
        yield {"type": "write", "path": "piece", "text": text[start : start + _PIECE]}
        yield {"type": "bash", "command": "cat piece >> submission.csv && rm piece"}
