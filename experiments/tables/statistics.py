"""From each seed's figure to what a table shows."""

import dataclasses
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from envs.support.estimates import Estimate

_RESAMPLES = 2000


@dataclasses.dataclass(frozen=True)
class Summary:
    mean: float
    samples: tuple[float, ...]  # one for each seed
    seeds: int  # 0 for a planner, whose error is over worlds
    sem: float | None = None
    interval: tuple[float, float] | None = None  # 95%


Statistic = Callable[[list[Any]], Summary]


def mean_and_error(samples: list[float]) -> Summary:
    estimate = Estimate.of(samples)
    return Summary(estimate.mean, tuple(samples), len(samples), estimate.sem)


def worst_seed(samples: list[float]) -> Summary:
    return Summary(min(samples), (), 0)


def bootstrapped_mean(samples: list[float]) -> Summary:
    """A percentile interval over seeds, which with 4 of them is too narrow. BCa fails on zeros."""
    values = np.array(samples)
    means = values[_resample(values.size)].mean(axis=1)
    return Summary(values.mean(), tuple(samples), values.size, interval=_middle(means))


def pooled_correlation(correlate: Callable[..., Any], per_seed: list[list[list[float]]]) -> Summary:
    """Over all seeds' points (x, y), with an interval from resampling the points, as printed."""
    x, y = np.concatenate(per_seed).T
    with warnings.catch_warnings(action="ignore"):  # a resample of few points may be constant
        whole = correlate(x, y).statistic
        resampled = [correlate(x[rows], y[rows]).statistic for rows in _resample(x.size)[:500]]
    interval = _middle(np.nan_to_num(resampled))
    return Summary(float(np.nan_to_num(whole)), (), len(per_seed), interval=interval)


@dataclasses.dataclass(frozen=True)
class Difference:
    mean: float
    p: float
    interval: tuple[float, float]


def welch(first: Summary, second: Summary) -> Difference | None:
    """Two-sided, on seed means. All meet the same worlds, so a planner's mean has no variance."""
    learners = [np.array(side.samples) for side in (first, second) if side.seeds]
    if not learners or min(map(len, learners)) < 2:
        return None
    variances = np.array([seeds.var(ddof=1) / seeds.size for seeds in learners])
    gap, error = first.mean - second.mean, np.sqrt(variances.sum())
    if error == 0:
        return Difference(gap, float(gap == 0), (gap, gap))
    freedom = error**4 / np.sum(variances**2 / [seeds.size - 1 for seeds in learners])
    reach = stats.t.ppf(0.975, freedom) * error
    return Difference(gap, 2 * stats.t.sf(abs(gap) / error, freedom), (gap - reach, gap + reach))


def _resample(count: int) -> np.ndarray:
    # The legacy generator, whose stream NumPy never changes, so that a page renders the same.
    return np.random.RandomState(0).randint(count, size=(_RESAMPLES, count))


def _middle(values: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)
