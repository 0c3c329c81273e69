"""Graders that take the agent's changes to a repository and test them in a clean checkout."""

from pixelide.grading.repository import reproduction, test_log, test_script

__all__ = ["reproduction", "test_log", "test_script"]
