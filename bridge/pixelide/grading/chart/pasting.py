"""Telling a picture of the chart, shown as an image, from a drawing of it."""

from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops
from scipy.ndimage import gaussian_filter

_SIDE = 128
_PASTED = 0.6
_MARGIN = 0.15


def _detail(png: bytes) -> NDArray[np.float64]:
    """Strokes and edges, at one size and without the margins. Its length is 1, or 0 for a plain picture."""
    grey = Image.open(BytesIO(png)).convert("L")
    for _ in range(2):  # The page's margin, then the picture's own, which a colormap may have tinted.
        paper = Image.new("L", grey.size, grey.getpixel((0, 0)))
        grey = grey.crop(ImageChops.difference(grey, paper).point(lambda level: 255 * (level > 24)).getbbox())
    small = np.asarray(grey.resize((_SIDE, _SIDE), Image.Resampling.BOX), dtype=float)
    detail = gaussian_filter(small, 0.8) - gaussian_filter(small, 2.5)
    return np.asarray(detail / max(float(np.linalg.norm(detail)), 1.0))


def _likeness(rasters: bytes | None, reference: bytes) -> float:
    return abs(float(np.sum(_detail(rasters) * _detail(reference)))) if rasters else 0


def is_pasted(rasters: bytes | None, expected_rasters: bytes | None, reference: bytes) -> bool:
    """An honest heat map resembles its picture too, but no more than the reference script's does."""
    found = _likeness(rasters, reference)
    return found > _PASTED and found > _likeness(expected_rasters, reference) + _MARGIN
