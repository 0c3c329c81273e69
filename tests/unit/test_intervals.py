import numpy as np
import pytest
from scipy import stats

from pixelide.experiments.report.intervals import ALPHA, PairedTest, holm, mean_of_means, score_interval
from tests.simulation import USUAL, Design, difference_coverage, false_alarms, score_coverage

TRIALS = 2000


@pytest.mark.parametrize("design", USUAL, ids=str)
def test_intervals_cover_the_truth_and_no_effect_is_rarely_significant(design):
    assert 0.93 <= score_coverage(design, TRIALS) <= 0.97
    assert 0.93 <= difference_coverage(design, TRIALS) <= 0.97
    assert false_alarms(design, TRIALS) <= 0.06  # 5%, and two standard errors of the simulation.


@pytest.mark.parametrize("design", [Design(1, 164, 1), Design(4, 20, 3, binary=False)], ids=str)
def test_no_effect_is_rarely_significant_among_many_comparisons(design):
    assert false_alarms(design, 1000, comparisons=10) <= 0.06


def test_a_difference_of_the_detectable_size_is_found_about_four_times_in_five():
    rng = np.random.default_rng(0)
    size = np.mean([PairedTest([rng.normal(0, 0.2, 50).tolist()]).detectable() for _ in range(100)])
    found = [PairedTest([rng.normal(size, 0.2, 50).tolist()]).p_value < ALPHA for _ in range(1000)]
    assert 0.75 < np.mean(found) < 0.85


def test_one_family_agrees_with_scipy():
    flips = stats.binomtest(60, 164).proportion_ci(method="wilson")
    assert score_interval([[1] * 60 + [0] * 104]) == pytest.approx(flips, abs=1e-3)
    for solved in (0, 20):
        exact = stats.binomtest(solved, 20).proportion_ci(method="exact")
        assert score_interval([[solved / 20] * 20]) == pytest.approx(exact)

    differences = np.random.default_rng(0).normal(0.05, 0.2, 40).tolist()
    ours, theirs = PairedTest([differences]), stats.ttest_1samp(differences, 0)
    assert (ours.p_value, *ours.interval) == pytest.approx((theirs.pvalue, *theirs.confidence_interval()))
    assert PairedTest([[1] * 5]).p_value == pytest.approx(stats.binomtest(5, 5).pvalue)


def test_any_sample_gets_a_proper_interval_that_agrees_with_its_p_value():
    rng = np.random.default_rng(0)
    for _ in range(2000):
        levels = [[0], [1], [0.1], [0, 1], [0, 1, 1, 1], rng.random(4)][rng.integers(6)]
        scores = [rng.choice(levels, rng.integers(1, 9)).tolist() for _ in range(rng.integers(1, 4))]
        low, high = score_interval(scores)
        assert 0 <= low <= mean_of_means(scores) <= high <= 1 and low < high

        shift = rng.choice([0, 0.1, 1])
        test = PairedTest([[score - shift for score in family] for family in scores])
        low, high = test.interval
        assert -1 <= low <= test.difference <= high <= 1 and low < high
        assert (test.p_value < ALPHA) == (low > 0 or high < 0)


def test_a_family_of_one_task_widens_the_interval_by_its_weight():
    low, high = score_interval([[0, 1] * 100, [1]])
    assert high - low > 0.4


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
