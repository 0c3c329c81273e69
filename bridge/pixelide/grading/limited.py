"""Grading in sandboxes that have limits."""

from dataclasses import replace

from pixelide.grading.base import Grader, Submission
from pixelide.models.errors import Error, GraderError
from pixelide.models.results import Grade
from pixelide.sandbox.transfer import Unwritable


def _solved(submission: Submission) -> Submission:
    return replace(submission, snapshot=replace(submission.snapshot, work=submission.solved), answer=None)


async def _attempt(grader: Grader, submission: Submission) -> Grade | str:
    """The grade, or else the limit that was reached. A grader whose programs are killed may raise."""
    submission = replace(submission, limits_reached=[])
    try:
        grade = await grader.grade(submission)
    except Error:
        if not submission.limits_reached:
            raise
        return submission.limits_reached[0]
    return submission.limits_reached[0] if submission.limits_reached else grade


async def grade_within_limits(grader: Grader, submission: Submission) -> Grade:
    """Work that reaches a limit, or cannot be copied, scores 0, unless the solution fares no better."""
    try:
        result = await _attempt(grader, submission)
    except Unwritable as error:
        try:
            await _attempt(grader, _solved(submission))
        except Unwritable as also:
            raise GraderError(f"The files of {submission.task.id} cannot be put in place. {also}") from None
        return Grade(score=0, explanation=f"The work cannot be graded: {error}")
    if isinstance(result, Grade):
        return result
    if submission.task.solution and isinstance(limit := await _attempt(grader, _solved(submission)), str):
        raise GraderError(
            f"Even the solution of {submission.task.id} cannot be graded. {limit} Raise it under [limits]."
        )
    return Grade(score=0, explanation=f"Grading was stopped. {result}")
