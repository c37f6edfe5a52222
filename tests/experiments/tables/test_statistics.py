import pytest
from scipy import stats

from experiments.tables.claims import verdict
from experiments.tables.statistics import (
    Summary,
    bootstrapped_mean,
    mean_and_error,
    pooled_correlation,
    welch,
)

LOW, HIGH, NOISY = map(mean_and_error, ([99, 100, 101], [119, 120, 121], [60, 100, 150]))
ABOVE = mean_and_error([102, 103, 104])  # than LOW, with p = 0.02


def test_welchs_test_on_figures_worked_out_by_hand():
    # The gap is 3, and its error is the root of 2/3, so t = 3.67 on 4 degrees of freedom.
    assert vars(welch(ABOVE, LOW)) == pytest.approx({"mean": 3, "p": 0.0213}, abs=1e-4)
    assert vars(welch(ABOVE, LOW, margin=3)) == {"mean": 0, "p": 1}


def test_a_planners_mean_counts_as_exact_and_one_seed_allows_no_test():
    planner = Summary(98.0, sem=50.0)
    p = pytest.approx(stats.ttest_1samp(LOW.samples, 98).pvalue)
    assert vars(welch(LOW, planner)) == {"mean": 2, "p": p}
    assert vars(welch(planner, LOW)) == {"mean": -2, "p": p}
    assert welch(mean_and_error([1.0]), LOW) is None
    assert welch(planner, planner) is None


def test_seeds_that_all_score_the_same_can_be_tested():
    zeros, ones = mean_and_error([0, 0]), mean_and_error([1, 1])
    assert (welch(zeros, zeros).p, welch(ones, zeros).p) == (1, 0)


def test_bootstrap_intervals_are_finite_on_zeros():
    assert bootstrapped_mean([0, 0, 0, 0]).interval == (0, 0)
    assert bootstrapped_mean([0, 0, 0, 100]).interval == (0, 75)


def test_a_correlation_pools_the_seeds_points():
    per_seed = [[[x, x] for x in range(10)], [[x, x**2] for x in range(10, 20)]]
    found = pooled_correlation(stats.kendalltau, per_seed)
    assert (found.mean, *found.interval, found.seeds) == pytest.approx((1, 1, 1, 2))


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ([(HIGH, LOW)], "holds"),
        ([(HIGH, LOW), (HIGH, NOISY)], "unclear"),
        ([(HIGH, LOW), (None, LOW)], "unclear"),
        ([(HIGH, LOW), (LOW, HIGH)], "fails"),
        ([(LOW, ABOVE), *[(HIGH, LOW)] * 3], "unclear"),
        ([(LOW, ABOVE)] * 4, "fails"),
        ([(None, LOW)], "untested"),
    ],
)
def test_verdicts(pairs, expected):
    assert verdict({index: welch(*pair) for index, pair in enumerate(pairs)}) == expected
