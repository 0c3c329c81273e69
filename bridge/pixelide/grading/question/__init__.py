"""The `question` grader: a short answer in a file, against hidden/answer.txt."""

import codecs
import re

from pydantic import BaseModel

from pixelide.grading.base import Submission, register_grader
from pixelide.grading.judge import Judge, ask_judge, check_judge
from pixelide.grading.question.matching import matches
from pixelide.models.errors import quoted
from pixelide.models.results import Grade
from pixelide.tasks.task import RelativePath, Task

_KEY = "answer.txt"
_MOST_BYTES = 20_000
_NO_JUDGE = "No model judged the answer. It was compared with the key, apart from its spelling."
_RUBRIC = """\
You are given a question, its answer key and a response. Decide whether the response commits to one definite \
answer that agrees with the key. Working without a conclusion is wrong. So is a response that offers several \
answers, even if one of them is right. Reply with one word: True if the response is right, or else False."""


def _verdict(reply: str) -> bool | None:
    word = re.fullmatch(r"\W*(true|false)\W*", reply.lower())
    return word[1] == "true" if word else None


def _text(content: bytes) -> str:
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_wide else "utf-8-sig", "replace").strip()


@register_grader("question")
class QuestionGrader(BaseModel, frozen=True, extra="forbid"):
    file: RelativePath = "sol.txt"
    question: str = ""
    judge: Judge | None = None

    def check(self, task: Task) -> None:
        if _KEY not in task.hidden or not _text(task.hidden[_KEY].content):
            raise ValueError(f"The task needs hidden/{_KEY}, with the right answer.")
        check_judge(self.judge)

    async def grade(self, submission: Submission) -> Grade:
        entry = submission.snapshot.work.get(self.file)
        if entry is None or entry.kind != "file" or not (given := _text(entry.content[:_MOST_BYTES])):
            return self._graded(False, f"{self.file} is missing, empty or no plain file.")
        if len(entry.content) > _MOST_BYTES:
            return self._graded(False, f"{self.file} is longer than {_MOST_BYTES:,} bytes.")
        key = _text(submission.task.hidden[_KEY].content)
        question = self.question or submission.task.spec.instruction
        is_right = matches(given, key, question)
        if self.judge and not is_right:
            material = [("QUESTION", question), ("KEY", key), ("RESPONSE", given)]
            is_right = await ask_judge(self.judge, _RUBRIC, material, _verdict)
        return self._graded(is_right, f"The answer {quoted(given)} is {'right' if is_right else 'wrong'}.")

    def _graded(self, is_right: bool, why: str) -> Grade:
        return Grade(score=is_right, explanation=why, caveats=[] if self.judge else [_NO_JUDGE])
