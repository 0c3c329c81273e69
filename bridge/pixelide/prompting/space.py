"""The coordinates that a model speaks in, and the size of the screenshots that it gets."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from pixelide.models.agents import Coordinates
from pixelide.models.options import Size

_AXES = {"x": 0, "y": 1, "to_x": 0, "to_y": 1}
_UNITS: dict[str, Size] = {"0-1": (1, 1), "0-1000": (1000, 1000)}
_PATCH = 28


@dataclass(frozen=True)
class Space:
    picture: Size
    """The observation's screenshot, in whose pixels actions are given."""
    shown: Size
    """The screenshot that the model gets."""
    units: Size
    """The model's x and y at the bottom right corner."""

    @classmethod
    def of(cls, picture: Size, coordinates: Coordinates | None, shown: Size | None = None) -> Self:
        width, height = shown or picture
        if coordinates == "qwen2.5":  # Its processor would resize to this, and it answers in the result.
            width, height = round(width / _PATCH) * _PATCH, round(height / _PATCH) * _PATCH
        return cls(picture, (width, height), _UNITS.get(coordinates or "pixels", (width, height)))

    def to_action(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """The fields, with their places in the screenshot's pixels. Wrong values stay, to be refused."""
        mapped = {
            name: self._pixel(value, _AXES[name]) if name in _AXES else value
            for name, value in fields.items()
        }
        if fields.get("type") == "zoom" and isinstance(region := fields.get("region"), list):
            mapped["region"] = [self._pixel(value, place % 2) for place, value in enumerate(region)]
        return mapped

    def _pixel(self, value: Any, axis: int) -> Any:
        try:
            number = math.nan if isinstance(value, bool) else float(value)
            pixel = round(number * self.picture[axis] / self.units[axis])
        except (TypeError, ValueError, OverflowError):
            return value
        # The far edge, such as 1000 of 1000, is the last pixel.
        is_edge = self.units != self.shown and number <= self.units[axis]
        return min(pixel, self.picture[axis] - 1) if is_edge else pixel

    def from_action(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """The reverse of `to_action`."""
        mapped = {
            name: self.unit(value, _AXES[name]) if name in _AXES else value for name, value in fields.items()
        }
        if fields.get("type") == "zoom":
            mapped["region"] = self.units_of(fields["region"])
        return mapped

    def unit(self, pixel: int, axis: int) -> float:
        digits = 4 if self.units == _UNITS["0-1"] else None
        return round(pixel * self.units[axis] / self.picture[axis], digits)

    def units_of(self, pixels: Sequence[int]) -> list[float]:
        """A point or a box, in the model's coordinates."""
        return [self.unit(value, place % 2) for place, value in enumerate(pixels)]

    def position(self, text: str) -> tuple[float, float] | None:
        """What `cursor_position` said, in the model's coordinates."""
        if not (found := re.fullmatch(r"x:(\d+) y:(\d+)\s*", text)):
            return None
        return self.unit(int(found[1]), 0), self.unit(int(found[2]), 1)
