"""The pictures that are made from a frame."""

import numpy as np
import pytest
from PIL import Image

from pixelide.desk.marked import draw_marks
from pixelide.desk.shrinking import Shrinker
from pixelide.models.state import Mark


@pytest.mark.parametrize("picture", [(512, 384), (320, 240), (64, 64), (640, 256), (455, 320), (639, 479)])
def test_a_frame_shrinks_to_the_same_pixels_whatever_came_before(picture):
    random, shrinker = np.random.default_rng(0), Shrinker((640, 480), picture)
    frame = random.integers(256, size=(480, 640, 3), dtype=np.uint8)
    for _ in range(8):
        shrunk = shrinker.shrink(frame)
        assert np.array_equal(shrunk, Shrinker((640, 480), picture).shrink(frame))
        assert np.array_equal(shrunk, Image.fromarray(frame).resize(picture, Image.Resampling.HAMMING))
        shrunk[:] = 0
        for y, x in [*random.integers((480, 640), size=(20, 2)), (0, 0), (479, 639)]:
            frame[y, x] += 128


def test_marks_have_outlines_and_labels_that_do_not_cover_each_other():
    frame = np.zeros((100, 200, 3), np.uint8)
    boxes = [(40, 40, 70, 60), (40, 40, 70, 60), (190, 90, 300, 300), (5, 5, 5, 5)]
    marks = [Mark(id=n, role="", name="", box=box, point=box[:2]) for n, box in enumerate(boxes, 1)]
    marked = draw_marks(frame, marks)
    assert not frame.any()
    assert not marked[45:55, 41:69].any()
    first, second = (100, 220, 255), (255, 150, 200)
    assert (marked[45:55, (40, 69)] == second).all()
    assert (tuple(marked[30, 40]), tuple(marked[69, 40])) == (first, second)
