from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from pixelide.models.png import from_png, to_png, unfiltered_png


def by_pillow(pixels):
    Image.fromarray(pixels).save(encoded := BytesIO(), "PNG")
    return encoded.getvalue()


@pytest.mark.parametrize("shape", [(1, 1, 3), (138, 1280, 3), (139, 1281, 3), (2, 90_000, 3)])
def test_pillow_reads_what_we_write_and_we_read_both(shape):
    noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    slope = (np.arange(noise.size) // 7).astype(np.uint8).reshape(shape)
    for pixels in (noise, slope, noise[::-1, ::2], np.zeros_like(noise)):
        png = unfiltered_png(pixels)
        assert np.array_equal(Image.open(BytesIO(png)), pixels)
        assert np.array_equal(from_png(png), pixels)
        assert np.array_equal(from_png(by_pillow(pixels)), pixels)


def test_a_photograph_is_filtered_to_keep_it_small():
    steps = np.random.default_rng(0).integers(3, size=(400, 600, 3), dtype=np.uint8)
    photograph = steps.cumsum(axis=1, dtype=np.uint8)
    png = to_png(photograph)
    assert len(png) < len(unfiltered_png(photograph)) * 0.6
    assert np.array_equal(from_png(png), photograph)
