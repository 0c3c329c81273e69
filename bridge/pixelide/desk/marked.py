"""The Set-of-Marks picture."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from pixelide.models.results import Pixels
from pixelide.models.state import Box, Mark, Point

# Light enough for black digits. Neighbours differ, so a label is matched to its box by colour.
_COLOURS = [
    (255, 214, 10),
    (100, 220, 255),
    (255, 150, 200),
    (130, 240, 130),
    (255, 170, 90),
    (200, 180, 255),
]
_LABEL_HEIGHT = 13
# NumPy fills a line far faster with a pixel as one item than as three.
_PIXEL = np.dtype("V3")


@lru_cache(maxsize=8)
def _lines(length: int) -> list[NDArray[np.void]]:
    """One in each colour."""
    return [np.frombuffer(bytes(colour) * length, _PIXEL) for colour in _COLOURS]


@cache
def _font() -> ImageFont.ImageFont | ImageFont.FreeTypeFont:
    return ImageFont.load_default(13)


@cache
def _label(number: int) -> Pixels:
    colour = _COLOURS[number % len(_COLOURS)]
    font = _font()
    image = Image.new("RGB", (round(font.getlength(str(number))) + 3, _LABEL_HEIGHT), colour)
    ImageDraw.Draw(image).text(
        (2, _LABEL_HEIGHT - 2), str(number), "black", font, anchor="ls", stroke_width=0.2
    )
    return np.array(image)


def _label_place(box: Box, width: int, taken: list[int], picture_width: int) -> Point:
    """The first free spot on the box's edge. Names start at the left, so wide boxes use the right.

    `taken` has a number for each row of the picture, with a bit set for each pixel under a label.
    """
    left, top, right, bottom = box
    above, below = top - _LABEL_HEIGHT + 3, bottom - 3
    spots = [
        (left, above),
        (left, below),
        (right - width, above),
        (right - width, below),
        (left - width, top),
    ]
    if top < _LABEL_HEIGHT:
        spots.insert(0, (left, below))
    if right - left > 150 or bottom - top > 40:
        spots = [(right - width, top), (right - 3 * width, top), *spots]
    covered, bits = {}, (1 << width) - 1
    for x, y in spots:
        x, y = max(0, min(x, picture_width - width)), max(0, min(y, len(taken) - _LABEL_HEIGHT))
        mask = bits << x
        covered[x, y] = sum([(row & mask).bit_count() for row in taken[y : y + _LABEL_HEIGHT] if row])
        if not covered[x, y]:
            return x, y
    return min(covered, key=covered.__getitem__)


@lru_cache(maxsize=64)  # Most steps move no mark.
def _label_places(boxes: tuple[tuple[int, Box], ...], width: int, height: int) -> list[Point]:
    taken, places = [0] * height, []
    for number, box in boxes:
        label_width = _label(number).shape[1]
        x, y = _label_place(box, label_width, taken, width)
        mask = ((1 << label_width) - 1) << x
        taken[y : y + _LABEL_HEIGHT] = [row | mask for row in taken[y : y + _LABEL_HEIGHT]]
        places.append((x, y))
    return places


def draw_marks(screenshot: Pixels, marks: Sequence[Mark]) -> Pixels:
    picture = screenshot.copy()
    height, width = picture.shape[:2]
    pixels, lines = picture.view(_PIXEL)[..., 0], _lines(max(width, height))
    boxes = tuple([(mark.id, mark.box) for mark in marks])
    for number, (left, top, right, bottom) in boxes:
        inside, line = pixels[top:bottom, left:right], lines[number % len(lines)]
        if inside.size:
            inside[0] = inside[-1] = line[: inside.shape[1]]
            inside[:, 0] = inside[:, -1] = line[: len(inside)]
    for (number, _), (x, y) in zip(boxes, _label_places(boxes, width, height), strict=True):
        label = _label(number)
        picture[y : y + _LABEL_HEIGHT, x : x + label.shape[1]] = label
    return picture
