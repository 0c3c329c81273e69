"""A sketch's boxes, and which of their relations a page must keep."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

from pixelide.models.errors import quoted

_TOLERANCE = 4
# Boxes as small as the tolerance would be in every relation at once.
_SMALLEST = 16
_LINE = re.compile(r"(\d+)\s+(\d+)\s+(\d+)\s+(\d+)\s*\|([^|]*[^|\s][^|]*)(?:\|(.+))?")


class Edges(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class Box:
    edges: Edges
    label: str
    selector: str


def read_boxes(text: str) -> list[Box]:
    boxes = []
    for line in filter(None, map(str.strip, text.splitlines())):
        found = _LINE.fullmatch(line)
        if not found or int(found[1]) >= int(found[3]) or int(found[2]) >= int(found[4]):
            raise ValueError(f"{quoted(line)} is no box. Write 'left top right bottom | label | selector'.")
        edges = Edges(*map(int, found.groups()[:4]))
        boxes.append(Box(edges, " ".join(found[5].split()), (found[6] or "*").strip()))
    if len({box.label.lower() for box in boxes}) < len(boxes):
        raise ValueError("Two boxes have the same label. Give each its own.")
    return boxes


def _relations(a: Edges, b: Edges, slack: float) -> Iterator[str]:
    if a.right <= b.left + slack:
        yield "be left of"
    if a.bottom <= b.top + slack:
        yield "be above"
    if min(a.left - b.left, a.top - b.top, b.right - a.right, b.bottom - a.bottom) >= -slack:
        yield "be inside"
    for edge, own, other in zip(Edges._fields, a, b, strict=True):
        if abs(own - other) <= slack:
            yield f"have its {edge} edge in line with that of"


def first_fault(sketch: Sequence[Box], drawn: Mapping[str, Edges], width: int) -> str:
    for label, edges in drawn.items():
        if min(edges.right - edges.left, edges.bottom - edges.top) < _SMALLEST:
            return f"the box of {quoted(label)} is under {_SMALLEST} pixels wide or high"
        if edges.left < -_TOLERANCE or edges.right > width + _TOLERANCE:
            return f"the box of {quoted(label)} does not fit in the window"
    for a, b in permutations(sketch, 2):
        kept = set(_relations(drawn[a.label], drawn[b.label], _TOLERANCE))
        for relation in _relations(a.edges, b.edges, 0):
            if relation not in kept:
                return f"{quoted(a.label)} should {relation} {quoted(b.label)}"
    return ""
