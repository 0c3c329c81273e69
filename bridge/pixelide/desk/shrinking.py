"""Shrinking one frame after another. A whole one takes 10 to 20 ms, and most steps change little of it."""

from math import ceil, gcd
from typing import NamedTuple

import numpy as np
from PIL import Image

from pixelide.models.options import Size
from pixelide.models.results import Pixels

_FILTER = Image.Resampling.HAMMING
_CELL = (32, 128)


class _Span(NamedTuple):
    """A stretch of the screen. It is made from `read`, which is a little wider, and becomes `written`."""

    start: int
    stop: int
    read: slice
    written: slice

    def to(self, last: "_Span") -> "_Span":
        read, written = slice(self.read.start, last.read.stop), slice(self.written.start, last.written.stop)
        return _Span(self.start, last.stop, read, written)


def _cut(screen: int, picture: int, least: int) -> list[_Span]:
    """Only where each part is filtered to the very same values as the whole.

    That is where a pixel starts in both, and only if their ratio is exact as a floating-point number.
    """
    common, reach = gcd(screen, picture), ceil(screen / picture)
    period = screen // common if (picture // common).bit_count() == 1 else screen
    starts = range(0, screen, period * ceil(least / period))
    return [
        _Span(
            start,
            stop,
            slice(max(start - reach, 0), stop + reach),
            slice(start * picture // screen, stop * picture // screen),
        )
        for start, stop in zip(starts, [*starts[1:], screen], strict=True)
    ]


def _shrunk(frame: Pixels, across: _Span, down: _Span) -> Image.Image:
    part = Image.fromarray(frame[down.read, across.read])
    width, height = (span.written.stop - span.written.start for span in (across, down))
    left, top = across.read.start, down.read.start
    # In two passes, since Pillow picks their order by the shape, and the order changes the rounding.
    part = part.resize(
        (width, part.height), _FILTER, (across.start - left, 0, across.stop - left, part.height)
    )
    return part.resize((width, height), _FILTER, (0, down.start - top, width, down.stop - top))


class Shrinker:
    """It filters only what differs from the last frame, which gives the same pixels as filtering all."""

    def __init__(self, screen: Size, picture: Size) -> None:
        self._columns, self._rows = map(_cut, screen, picture, _CELL)
        # Black shrinks to black.
        self._frame = np.zeros((screen[1], screen[0], 3), np.uint8)
        self._picture = np.zeros((picture[1], picture[0], 3), np.uint8)

    def shrink(self, frame: Pixels) -> Pixels:
        for down in self._rows:
            for across in self._changed(frame[down.read], self._frame[down.read]):
                self._picture[down.written, across.written] = np.asarray(_shrunk(frame, across, down))
        self._frame[:] = frame
        return self._picture.copy()

    def _changed(self, band: Pixels, earlier: Pixels) -> list[_Span]:
        differs = (band != earlier).any(axis=0).tobytes()
        runs: list[_Span] = []
        for cell in self._columns:
            if differs.find(1, cell.read.start * 3, cell.read.stop * 3) >= 0:
                runs.append(runs.pop().to(cell) if runs and runs[-1].stop == cell.start else cell)
        return runs
