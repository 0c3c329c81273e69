"""What each Claude model takes: its tools, and the size of its pictures."""

import math
import re
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel

from pixelide.dialects.anthropic import EDITOR_COMMANDS, MEMBERS
from pixelide.models.agents import Brief
from pixelide.models.errors import UsageError
from pixelide.models.options import Size
from pixelide.prompting.history import Message
from pixelide.prompting.native import uses_computer

Computer = Literal["computer_toolset_20260801", "computer_20251124", "computer_20250124"]

TOOLSET: Computer = "computer_toolset_20260801"
EDITOR = "str_replace_based_edit_tool"
_BETAS = {"computer_20251124": "computer-use-2025-11-24", "computer_20250124": "computer-use-2025-01-24"}
_PATCH = 28


class Extra(BaseModel, frozen=True, extra="forbid"):
    computer: Computer | None = None
    high_resolution: bool | None = None


@dataclass(frozen=True)
class Claude:
    computer: Computer
    high_resolution: bool
    binds_thinking: bool
    """Its thinking blocks are valid only after the very history that led to them."""

    @classmethod
    def named(cls, model: str, extra: Extra) -> Self:
        """A name without a version gets the newest tools, and pictures that fit every model."""
        found = re.search(r"claude-(?:([a-z]+)-)?(\d+)(?:[-.](\d\d?)(?!\d))?", model.lower())
        family, version = (found[1], (int(found[2]), int(found[3] or 0))) if found else (None, (math.inf, 0))
        is_recent = version >= (4, 8)
        zooms = version >= ((4, 5) if family == "opus" else (4, 6))
        usual: Computer = TOOLSET if is_recent else "computer_20251124" if zooms else "computer_20250124"
        sharp = (family == "opus" and version >= (4, 7)) or (family == "sonnet" and version >= (5, 0))
        sharp = sharp if extra.high_resolution is None else extra.high_resolution
        return cls(extra.computer or usual, sharp, is_recent)

    def fitted(self, size: Size) -> Size:
        """The largest size of that shape that the service would not shrink."""
        # 2576 pixels are allowed, but only until a request has over 20 pictures.
        longest, tokens = (2000, 4784) if self.high_resolution else (1568, 1568)
        side = min(max(size), longest)
        while True:
            width, height = (max(1, round(each * side / max(size))) for each in size)
            if math.ceil(width / _PATCH) * math.ceil(height / _PATCH) <= tokens:
                return width, height
            side -= 1


class Tools:
    """The vendor's tool for each action that has one, and a function for each of the rest."""

    def __init__(self, brief: Brief, computer: Computer, shown: Size) -> None:
        self.declared: list[Message] = []
        self.betas: list[str] = []
        self.switched_off: list[str] = []
        """Members that the single tool offers all the same."""
        self._allowed = brief.options.actions
        if taken := self._allowed & {"computer", EDITOR}:
            raise UsageError(f"{min(taken)!r} is the name of one of Claude's own tools. Rename yours.")
        covered = self._add_computer(computer, shown) if uses_computer(brief.options) else set()
        if self._allowed.issuperset(EDITOR_COMMANDS.values()):  # No command can be taken out of it.
            self.declared.append({"type": "text_editor_20250728", "name": EDITOR})
            covered.update(EDITOR_COMMANDS.values())
        if "bash" in self._allowed:
            self.declared.append({"type": "bash_20250124", "name": "bash"})
            covered.add("bash")
        self.declared += [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in brief.tools
            if tool.name not in covered
        ]

    def _add_computer(self, computer: Computer, shown: Size) -> set[str]:
        off = [name for name, needs in MEMBERS.items() if not self._allowed.issuperset(needs)]
        tool: Message = {"type": computer}
        if computer == TOOLSET:
            tool |= {"configs": {name: {"enabled": False} for name in off}} if off else {}
        else:
            tool |= {"name": "computer", "display_width_px": shown[0], "display_height_px": shown[1]}
            self.betas.append(_BETAS[computer])
            self.switched_off = [name for name in off if name != "zoom"]
            if computer == "computer_20250124":
                off.append("zoom")
            else:
                tool["enable_zoom"] = "zoom" not in off
        self.declared.append(tool)
        return {action for name, needs in MEMBERS.items() if name not in off for action in needs}
