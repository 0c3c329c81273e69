"""What each action does."""

from pixelide.tools import control, extension, keyboard, mouse, viewing
from pixelide.tools.context import StepContext, perform

__all__ = ["StepContext", "control", "extension", "keyboard", "mouse", "perform", "viewing"]
