"""What each action does."""

from pixelide.tools import control, keyboard, mouse
from pixelide.tools.context import StepContext, perform

__all__ = ["StepContext", "control", "keyboard", "mouse", "perform"]
