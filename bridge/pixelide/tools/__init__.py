"""What each action does."""

from pixelide.tools import control, custom, extension, files, keyboard, mouse, palette, viewing
from pixelide.tools.context import StepContext, perform

__all__ = [
    "StepContext",
    "control",
    "custom",
    "extension",
    "files",
    "keyboard",
    "mouse",
    "palette",
    "perform",
    "viewing",
]
