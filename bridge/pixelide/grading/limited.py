"""Grading in sandboxes that have limits."""

from dataclasses import replace

from pixelide.grading.base import Grader, Submission
from pixelide.models.errors import Error, GraderError
from pixelide.models.results import Grade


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
    """Work that reaches a limit scores 0, unless the task's own solution cannot keep within it either."""
    result = await _attempt(grader, submission)
    if isinstance(result, Grade):
        return result
    if submission.task.solution:
        solved = replace(
            submission, snapshot=replace(submission.snapshot, work=submission.solved), answer=None
        )
        if isinstance(also := await _attempt(grader, solved), str):
            raise GraderError(
                f"Even the solution of {submission.task.id} cannot be graded. {also} Raise it under [limits]."
            )
    return Grade(score=0, explanation=f"Grading was stopped. {result}")
