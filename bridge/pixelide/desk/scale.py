"""The mapping between the screen and the smaller pictures that an agent may get."""

from dataclasses import dataclass
from functools import cached_property
from operator import lt

from pixelide.desk.shrinking import Shrinker
from pixelide.models.options import Size
from pixelide.models.results import Pixels
from pixelide.models.state import Element, Point


def _mapped(point: Point, source: Size, target: Size) -> Point:
    return round(point[0] * target[0] / source[0]), round(point[1] * target[1] / source[1])


@dataclass(frozen=True)
class Scale:
    screen: Size
    picture: Size

    def to_screen(self, point: Point) -> Point:
        return _mapped(point, self.picture, self.screen)

    def to_picture(self, point: Point) -> Point:
        x, y = _mapped(point, self.screen, self.picture)
        return min(x, self.picture[0] - 1), min(y, self.picture[1] - 1)

    def element(self, element: Element) -> Element:
        if self.picture == self.screen and all(map(lt, element.point, self.picture)):
            return element
        corners = (
            _mapped(corner, self.screen, self.picture) for corner in (element.box[:2], element.box[2:])
        )
        box = tuple(value for corner in corners for value in corner)
        return element.model_copy(update={"box": box, "point": self.to_picture(element.point)})

    @cached_property
    def _shrinker(self) -> Shrinker:
        return Shrinker(self.screen, self.picture)

    def shrink(self, frame: Pixels) -> Pixels:
        return frame if self.picture == self.screen else self._shrinker.shrink(frame)
