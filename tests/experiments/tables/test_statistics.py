import pytest
from scipy import stats

from experiments.tables.statistics import (
    Summary,
    bootstrapped_mean,
    mean_and_error,
    pooled_correlation,
    welch,
)
from experiments.tables.verdicts import (
    FAILS,
    HOLDS,
    NOT_RUN,
    UNCLEAR,
    Comparison,
    all_above,
    all_alike,
)

LOW, HIGH, NOISY = map(mean_and_error, ([99, 100, 101], [119, 120, 121], [60, 100, 150]))
ABOVE = mean_and_error([102, 103, 104])  # than LOW, with p = 0.02


def test_welchs_test_agrees_with_scipy():
    first, second = [1.0, 4.0, 2.5, 3.0], [5.0, 9.0, 4.0]
    ours = welch(mean_and_error(first), mean_and_error(second))
    theirs = stats.ttest_ind(first, second, equal_var=False)
    assert ours.p == pytest.approx(theirs.pvalue)
    assert ours.interval == pytest.approx(tuple(theirs.confidence_interval()))


def test_a_planners_mean_counts_as_exact_and_one_seed_allows_no_test():
    planner = Summary(98.0, (), seeds=0, sem=50.0)
    assert welch(LOW, planner).p == pytest.approx(stats.ttest_1samp(LOW.samples, 98).pvalue)
    assert welch(mean_and_error([1.0]), LOW) is None
    assert welch(planner, planner) is None


def test_bootstrap_intervals_are_finite_on_zeros():
    assert bootstrapped_mean([0, 0, 0, 0]).interval == (0, 0)
    assert bootstrapped_mean([0, 0, 0, 100]).interval == (0, 75)


def test_a_correlation_pools_the_seeds_points():
    per_seed = [[[x, x] for x in range(10)], [[x, x**2] for x in range(10, 20)]]
    found = pooled_correlation(stats.kendalltau, per_seed)
    assert (found.mean, *found.interval, found.seeds) == pytest.approx((1, 1, 1, 2))


@pytest.mark.parametrize(
    ("rule", "pairs", "verdict"),
    [
        (all_above, [(HIGH, LOW)], HOLDS),
        (all_above, [(HIGH, LOW), (HIGH, NOISY)], UNCLEAR),
        (all_above, [(HIGH, LOW), (None, LOW)], UNCLEAR),
        (all_above, [(HIGH, LOW), (LOW, HIGH)], FAILS),
        (all_above, [(LOW, ABOVE), *[(HIGH, LOW)] * 3], UNCLEAR),
        (all_above, [(LOW, ABOVE)] * 4, FAILS),
        (all_above, [(None, LOW)], NOT_RUN),
        (all_alike, [(LOW, LOW)], HOLDS),
        (all_alike, [(NOISY, LOW)], UNCLEAR),
        (all_alike, [(LOW, LOW), (HIGH, LOW)], FAILS),
    ],
)
def test_verdicts(rule, pairs, verdict):
    assert rule("claim", [Comparison("a less b", *pair) for pair in pairs]).verdict == verdict
