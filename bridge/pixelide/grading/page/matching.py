"""Pairing two pages' blocks by their text, and Design2Code's four scores of the pairs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from pixelide.grading.colour import colour_similarity
from pixelide.grading.page.blocks import Block, join_equal_boxes
from pixelide.grading.page.ratios import Exhausted, Ratios

METRICS = ("block_match", "text", "position", "colour")
_MATCH = 0.5
_MERGE_GAIN = 0.05
_CONTEXT_BONUS = 0.1

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Comparison:
    metrics: dict[str, float]
    pairs: int
    merged_fully: bool


def compare(candidate: Sequence[Block], reference: Sequence[Block]) -> Comparison:
    """Raises `Exhausted` if there is too much text to pair even without merging."""
    sides = [join_equal_boxes(candidate), join_equal_boxes(reference)]
    if not all(sides):
        return Comparison(dict.fromkeys(METRICS, 0.0), 0, True)
    ratios = Ratios()
    table = ratios.table(*map(_texts, sides))
    merged_fully, unchanged, side = True, 0, 0
    try:
        while unchanged < 2:
            trial = list(sides)
            trial[side] = _merge_once(sides, side, table, ratios)
            unchanged = unchanged + 1 if len(trial[side]) == len(sides[side]) else 0
            table, sides, side = ratios.table(*map(_texts, trial)), trial, 1 - side
    except Exhausted:
        merged_fully = False
    rows, columns = linear_sum_assignment(-_with_context(table))
    kept = table[rows, columns] >= _MATCH
    return Comparison(_scores(sides, rows[kept], columns[kept], table), int(kept.sum()), merged_fully)


def _texts(blocks: Sequence[Block]) -> list[str]:
    return [block.text for block in blocks]


def _merge_once(sides: list[list[Block]], side: int, table: Matrix, ratios: Ratios) -> list[Block]:
    """One side, with neighbours merged wherever that alone would improve the pairs; the best first."""
    blocks, others = sides[side], _texts(sides[1 - side])
    assignment = linear_sum_assignment(-table)
    before = table[assignment]
    exact = set(assignment[side][before == 1].tolist())
    wanting = {block.text for at, block in enumerate(blocks) if at not in exact}
    # To merge two of these loses an exact pair, which `_gain` never accepts.
    settled = {at for at in exact if blocks[at].text not in wanting}
    trials = [at for at in range(len(blocks) - 1) if not {at, at + 1} <= settled]
    texts = [_merged(blocks[at], blocks[at + 1]).text for at in trials]
    lines = ratios.table(others, texts).T if side else ratios.table(texts, others)
    gains = {}
    for at, line in zip(trials, lines, strict=True):
        ratios.spend_on_assignment(table.shape)
        trial = np.delete(table, at + 1, axis=side)
        (trial.T if side else trial)[at] = line
        if (gain := _gain(before, trial[linear_sum_assignment(-trial)])) > _MERGE_GAIN:
            gains[at] = gain
    chosen: set[int] = set()
    for at in sorted(gains, key=lambda at: -gains[at]):
        if chosen.isdisjoint((at - 1, at + 1)):
            chosen.add(at)
    return [
        _merged(block, blocks[at + 1]) if at in chosen else block
        for at, block in enumerate(blocks)
        if at - 1 not in chosen
    ]


def _gain(before: Matrix, after: Matrix) -> float:
    """The rise in the mean ratio of the pairs that changed, provided that the best of them got better."""
    old, new = Counter(before.tolist()), Counter(after.tolist())
    lost, won = list((old - new).elements()), list((new - old).elements())
    return fmean(won) - fmean(lost) if lost and won and max(won) > max(lost) else 0


def _merged(first: Block, second: Block) -> Block:
    boxes = first.box, second.box
    left, top = (min(box[axis] for box in boxes) for axis in (0, 1))
    right, bottom = (max(box[axis] + box[axis + 2] for box in boxes) for axis in (0, 1))
    colour = tuple((one + two) // 2 for one, two in zip(first.colour, second.colour, strict=True))
    return Block(f"{first.text} {second.text}", (left, top, right - left, bottom - top), colour)


def _with_context(table: Matrix) -> Matrix:
    """A likely pair gains from its two best neighbours, so that repeated texts pair up in order."""
    rows, columns = np.nonzero(table > _MATCH)
    padded = np.pad(table, 1)
    around = [padded[rows + i, columns + j] for i in range(3) for j in range(3) if (i, j) != (1, 1)]
    adjusted = table.copy()
    adjusted[rows, columns] += _CONTEXT_BONUS * np.sort(around, axis=0)[-2:].sum(axis=0)
    return adjusted


def _scores(
    sides: list[list[Block]], rows: NDArray[np.intp], columns: NDArray[np.intp], table: Matrix
) -> dict[str, float]:
    if not rows.size:
        return dict.fromkeys(METRICS, 0.0)
    centres, colours, matched, unmatched = [], [], 0.0, 0.0
    for blocks, paired in zip(sides, (rows, columns), strict=True):
        boxes = np.array([block.box for block in blocks])
        areas = boxes[:, 2] * boxes[:, 3]
        matched += areas[paired].sum()
        unmatched += np.delete(areas, paired).sum()
        centres.append((boxes[:, :2] + boxes[:, 2:] / 2)[paired])
        colours.append([blocks[at].colour for at in paired])
    scores = (
        matched / (matched + unmatched),
        table[rows, columns].mean(),
        1 - np.abs(centres[0] - centres[1]).max(axis=1).mean(),
        colour_similarity(*colours).mean(),
    )
    return dict(zip(METRICS, map(float, scores), strict=True))
