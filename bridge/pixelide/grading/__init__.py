"""Graders. Each scores a snapshot in fresh sandboxes, and trusts nothing that the agent could touch."""

import pkgutil
from importlib import import_module

from pixelide.grading.base import Grader, Submission, grader_for, register_grader

__all__ = ["Grader", "Submission", "grader_for", "register_grader"]

# Each registers its kinds, and imports anything heavy only when it grades.
for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
