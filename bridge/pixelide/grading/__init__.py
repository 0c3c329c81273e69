"""Graders. Each scores a snapshot in fresh sandboxes, and trusts nothing that the agent could touch."""

from pixelide.grading import command, function, pytest
from pixelide.grading.base import Grader, Submission, grader_for, register_grader

__all__ = ["Grader", "Submission", "command", "function", "grader_for", "pytest", "register_grader"]
