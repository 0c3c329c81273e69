"""HumanEval, from the `human-eval` package."""

from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

from pixelide.tasks.family import CODE, Draft, Family, Source
from pixelide.tasks.sources import find_file, records

_INSTRUCTION = "Complete the function `{}` in program.py, so that it does what its docstring says."


class _Problem(BaseModel):
    task_id: str
    prompt: str
    entry_point: str
    canonical_solution: str
    test: str


def _packaged(settings: Mapping[str, str]) -> Path:
    return Path(str(files("human_eval")))


def _drafts(source: Source) -> Iterator[Draft]:
    for problem in records(find_file(source.path, "HumanEval.jsonl*"), _Problem):
        grade = {"kind": "function", "file": "program.py", "function": problem.entry_point, "timeout": 3}
        yield Draft(
            problem.task_id.removeprefix("HumanEval/"),
            {"instruction": _INSTRUCTION.format(problem.entry_point), "open": ["program.py"], "grade": grade},
            {
                "workspace/program.py": problem.prompt,
                "solution/program.py": problem.prompt + problem.canonical_solution,
                # Some tests call helpers that the prompt defines.
                "hidden/check.py": problem.prompt + "\n" + problem.test,
            },
        )


FAMILIES = [
    Family(
        name="humaneval",
        category=CODE,
        licence="MIT",
        credit="Chen et al., Evaluating Large Language Models Trained on Code, 2021",
        origin="the package human-eval 1.0.3",
        fetch=_packaged,
        drafts=_drafts,
        automatic=True,
        revision=2,
    )
]
