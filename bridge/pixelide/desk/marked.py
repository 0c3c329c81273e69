"""The Set-of-Marks picture."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pixelide.models.results import Pixels
from pixelide.models.state import Box, Mark

Colour = tuple[int, int, int]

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


@cache
def _label(number: int, colour: Colour) -> Pixels:
    font = ImageFont.load_default(13)
    image = Image.new("RGB", (round(font.getlength(str(number))) + 3, _LABEL_HEIGHT), colour)
    ImageDraw.Draw(image).text(
        (2, _LABEL_HEIGHT - 2), str(number), "black", font, anchor="ls", stroke_width=0.2
    )
    return np.array(image)


def _label_place(box: Box, width: int, taken: Pixels) -> tuple[slice, slice]:
    """The first free spot on the box's edge. Names start at the left, so wide boxes use the right."""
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
    places = []
    for x, y in spots:
        x, y = max(0, min(x, taken.shape[1] - width)), max(0, min(y, taken.shape[0] - _LABEL_HEIGHT))
        places.append((slice(y, y + _LABEL_HEIGHT), slice(x, x + width)))
        if not taken[places[-1]].any():
            return places[-1]
    return min(places, key=lambda place: int(taken[place].sum()))


def draw_marks(screenshot: Pixels, marks: Sequence[Mark]) -> Pixels:
    picture = screenshot.copy()
    for mark in marks:
        left, top, right, bottom = mark.box
        inside = picture[top:bottom, left:right]
        inside[:1] = inside[-1:] = inside[:, :1] = inside[:, -1:] = _COLOURS[mark.id % len(_COLOURS)]
    taken = np.zeros(picture.shape[:2], np.uint8)
    for mark in marks:
        label = _label(mark.id, _COLOURS[mark.id % len(_COLOURS)])
        place = _label_place(mark.box, label.shape[1], taken)
        picture[place], taken[place] = label, 1
    return picture
