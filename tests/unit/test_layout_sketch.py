"""Which relations of a sketch the `layout` grader asks for."""

import pytest

from pixelide.grading.layout.sketch import Edges, first_fault, read_boxes

SKETCH = read_boxes("""
    0 0 300 40 | Head\r
    0 50 100 200 | Menu

    110 50 300 200 | Main
    120 90 200 120 | Save | button
""")
# Other sizes and gaps, and edges that are 3 pixels off.
DRAWN = {
    "Head": Edges(8, 8, 1200, 300),
    "Menu": Edges(11, 300, 900, 500),
    "Main": Edges(900, 302, 1197, 500),
    "Save": Edges(1100, 470, 1190, 495),
}


def test_sizes_and_gaps_are_free():
    assert first_fault(SKETCH, DRAWN, 1280) == ""


@pytest.mark.parametrize(
    ("label", "edges", "fault"),
    [
        ("Head", (8, 8, 1200, 310), "'Head' should be above 'Menu'"),
        ("Menu", (11, 300, 910, 500), "'Menu' should be left of 'Main'"),
        ("Menu", (11, 300, 900, 490), "'Menu' should have its bottom edge in line with that of 'Main'"),
        ("Save", (1100, 470, 1190, 520), "'Save' should be inside 'Main'"),
        ("Save", (1100, 470, 1103, 473), "under 16 pixels"),
        ("Head", (8, 8, 1300, 300), "does not fit"),
    ],
)
def test_a_broken_relation_is_named(label, edges, fault):
    assert fault in first_fault(SKETCH, DRAWN | {label: Edges(*edges)}, 1280)


@pytest.mark.parametrize("text", ["0 0 9 | A", "9 0 0 9 | A", "0 0 9 9 | ", "0 0 9 9 | A\n9 9 20 20 | a"])
def test_bad_boxes_are_refused(text):
    with pytest.raises(ValueError, match=r"no box|same label"):
        read_boxes(text)
