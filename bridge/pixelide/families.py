"""What a package needs to add a family of tasks, or a kind of grader. docs/families.md has an example."""

from pixelide.grading import Grader, Submission, register_grader
from pixelide.tasks.family import Draft, Family, Setting, Skipped, Source
from pixelide.tasks.sources import find_file, find_files, from_git, from_hub, records

__all__ = [
    "Draft",
    "Family",
    "Grader",
    "Setting",
    "Skipped",
    "Source",
    "Submission",
    "find_file",
    "find_files",
    "from_git",
    "from_hub",
    "records",
    "register_grader",
]
