"""Design2Code's block metrics, on blocks that are given."""

import json
import random
from difflib import SequenceMatcher

import pytest

from pixelide.grading.page import ratios
from pixelide.grading.page.blocks import Block, readable
from pixelide.grading.page.matching import METRICS, compare
from tests.support import shared

FULL = dict.fromkeys(METRICS, 1.0)


def column(*texts, **fields):
    return [
        Block(text, (0.25, row / 4096, 0.5, 1 / 4096), (0, 0, 0), **fields) for row, text in enumerate(texts)
    ]


def sentences(count, seed=0):
    draw = random.Random(seed)
    return ["".join(draw.choices("etaoinshr é字", k=draw.choice([5, 40, 300]))) for _ in range(count)]


def test_the_four_metrics_agree_with_the_official_code():
    lines = shared("design2code/expected_scores.jsonl").read_text().splitlines()
    assert lines
    for record in map(json.loads, lines):
        sides = [
            [Block(block["text"], tuple(block["bbox"]), tuple(block["color"])) for block in record[side]]
            for side in ("candidate_blocks", "reference_blocks")
        ]
        assert compare(*sides).metrics == pytest.approx(record["scores"], abs=0.001)


def test_ratios_are_those_of_difflib():
    rows, columns = sentences(12), sentences(12, seed=1)
    expected = [[SequenceMatcher(None, row, column).ratio() for column in columns] for row in rows]
    assert ratios.Ratios().table(rows, columns).tolist() == expected


@pytest.mark.parametrize("order", [1, -1])
def test_a_sentence_in_pieces_on_either_side_is_merged(order):
    pieces = column("the quick brown fox", "jumps over", "the lazy dog")
    whole = [Block("the quick brown fox jumps over the lazy dog", (0.25, 0, 0.5, 3 / 4096), (0, 0, 0))]
    assert compare(*[pieces, whole][::order]).metrics == FULL


def test_repeated_texts_pair_up_in_order():
    blocks = column("apples", "more", "more", "pears", "more", "plums", "more")
    assert compare(blocks, blocks).metrics == FULL


def test_pages_with_nothing_in_common_score_nothing():
    for blocks in ([], column("zzz")):
        assert compare(blocks, column("hello")).metrics == dict.fromkeys(METRICS, 0)


def test_merging_stops_when_its_budget_is_spent(monkeypatch):
    sides = column("one two", "three four"), column("one two three four")
    monkeypatch.setattr(ratios, "_BUDGET", 1.1 * ratios._cost({"one two", "three four"}, sides[1][0].text))
    comparison = compare(*sides)
    assert not comparison.merged_fully
    assert 0.5 < comparison.metrics["text"] < 1


def test_far_too_much_text_is_refused_before_any_is_compared():
    with pytest.raises(ratios.Exhausted):
        compare(column(*sentences(4000)), column(*sentences(1000, seed=1)))


def test_unseen_text_counts_only_where_the_reference_hides_it_too():
    shown, hidden = column("title"), column("menu", "stuffing", visible=False)
    reference = shown + hidden[:1]
    assert readable(shown + hidden, reference) == reference
    assert readable(hidden, reference) == []


def test_a_style_sheet_among_the_text_of_a_reference_does_not_use_up_the_budget():
    texts = sentences(60)
    comparison = compare(column(*texts), column(*texts, "p { color: red } " * 20_000))
    assert (comparison.pairs, comparison.merged_fully) == (60, True)
