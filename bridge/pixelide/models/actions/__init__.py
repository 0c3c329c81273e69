"""Every action, defined once. The docstrings and field descriptions are its reference."""

# ruff: noqa: F403
from pixelide.models.actions.base import *
from pixelide.models.actions.control import *
from pixelide.models.actions.files import *
from pixelide.models.actions.gui import *
from pixelide.models.actions.language import *
from pixelide.models.actions.palette import *
from pixelide.models.actions.running import *
from pixelide.models.actions.viewing import *
