"""One task for each question of a challenge."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, Field, JsonValue

from pixelide.tasks.family import Content, Draft, Skipped, Source
from pixelide.tasks.importers.dsbench import layout
from pixelide.tasks.sources import records

PART = "data_analysis"
_INTRODUCTION = "introduction.txt"
# Other questions can give this one's answer away, and some challenges come with a workbook of answers.
_WITHHELD = re.compile(r"answer|solution|question ?\d+\.txt$", re.I)
_INSTRUCTION = """\
Answer this question, which is also in question.txt. The background is in {background}, and the data is in \
the workspace's other files.

{question}

Write one answer in sol.txt, and nothing else: {form}."""


class _Challenge(BaseModel):
    id: str = Field(pattern=r"^\w[\w.-]*$")
    questions: list[str]
    answers: list[JsonValue]


def drafts(source: Source) -> Iterator[Draft | Skipped]:
    index = layout.find_index(source.path, PART)
    challenges = list(records(index, _Challenge))
    folders = {each.id: layout.find_folder(index.parent, each.id, "data.zip") for each in challenges}
    if not any(folders.values()):
        raise layout.no_data(index, PART)
    for challenge in challenges:
        if (folder := folders[challenge.id]) is None:
            yield Skipped(challenge.id, "The source lacks its folder.")
        elif len(challenge.questions) != len(challenge.answers):
            yield Skipped(challenge.id, "Its questions and answers differ in number.")
        else:
            files = layout.data_files(folder)
            for question, answer in zip(challenge.questions, challenge.answers, strict=True):
                yield _draft(challenge, question, answer, files, source.settings["judge"])


def _draft(
    challenge: _Challenge, name: str, answer: JsonValue, files: dict[str, Path], judge: str
) -> Draft | Skipped:
    task, by_lower = f"{challenge.id}-{name}", {file.lower(): file for file in files}
    if (file := by_lower.get(f"{name}.txt".lower())) is None:
        return Skipped(task, f"The source lacks {name}.txt.")
    key = answer.strip() if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    if answer is None or not key:
        return Skipped(task, "It has no answer.")
    question, introduction = layout.read_text(files[file]), by_lower.get(_INTRODUCTION)
    asked = {f"{each}.txt".lower() for each in challenge.questions}
    workspace: dict[str, Content] = {
        file: path for file, path in files.items() if not _WITHHELD.search(file) and file.lower() not in asked
    }
    workspace |= {"question.txt": f"{question}\n", "sol.txt": ""}
    form = "the letter of an option if there are options, or else the value"
    if isinstance(answer, dict):
        form = f"a JSON object with the keys {', '.join(map(json.dumps, answer))}"
    spec = {
        "instruction": _INSTRUCTION.format(
            background=introduction or "the workspace", question=question, form=form
        ),
        "toolchain": "data",
        "open": [*filter(None, [introduction]), "question.txt", "sol.txt"],
        "settings": {"editor.wordWrap": "on"},
        "grade": {"kind": "question", "question": question} | ({"judge": judge} if judge else {}),
    }
    own: dict[str, Content] = {"hidden/answer.txt": f"{key}\n", "solution/sol.txt": f"{key}\n"}
    return Draft(task, spec, own | {f"workspace/{file}": content for file, content in workspace.items()})
