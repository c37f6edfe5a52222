"""From each seed's figure to what a table shows."""

import dataclasses
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from envs.support.estimates import Estimate


@dataclasses.dataclass(frozen=True)
class Summary:
    mean: float
    samples: tuple[float, ...] = ()  # one for each seed; without them, the mean counts as exact
    seeds: int = 0
    sem: float | None = None
    interval: tuple[float, float] | None = None  # 95%


@dataclasses.dataclass(frozen=True)
class Difference:
    mean: float
    p: float


def mean_and_error(samples: list[float]) -> Summary:
    estimate = Estimate.of(samples)
    return Summary(estimate.mean, tuple(samples), len(samples), estimate.sem)


def bootstrapped_mean(samples: list[float]) -> Summary:
    interval = _bootstrap([samples], np.mean, 2000) if len(samples) > 1 else None
    return Summary(float(np.mean(samples)), tuple(samples), len(samples), interval=interval)


def pooled_correlation(correlate: Callable[..., Any], per_seed: list[list[list[float]]]) -> Summary:
    """Correlates all seeds' points (x, y). The interval resamples points, as the paper's does."""

    def statistic(x: np.ndarray, y: np.ndarray) -> float:
        return float(np.nan_to_num(correlate(x, y).statistic))

    x, y = np.concatenate(per_seed).T
    with warnings.catch_warnings(action="ignore"):  # a resample of few points may be constant
        interval = _bootstrap([x, y], statistic, 500)
        return Summary(statistic(x, y), seeds=len(per_seed), interval=interval)


def welch(first: Summary | None, second: Summary | None, margin: float = 0) -> Difference | None:
    """Tests `first - second - margin` against 0, two-sided. None if there are too few seeds."""
    sampled = [side.samples for side in (first, second) if side and side.samples]
    if not (first and second and sampled) or min(map(len, sampled)) < 2:
        return None
    gap = first.mean - second.mean - margin
    with warnings.catch_warnings(action="ignore"):  # SciPy warns when all seeds score the same
        if len(sampled) == 2:
            test = stats.ttest_ind(np.subtract(sampled[0], margin), sampled[1], equal_var=False)
        else:
            test = stats.ttest_1samp(sampled[0], np.mean(sampled[0]) - gap)
    return Difference(gap, float(np.nan_to_num(test.pvalue, nan=1)))


def _bootstrap(data: list[Any], statistic: Callable[..., Any], count: int) -> tuple[float, float]:
    """A percentile interval, since BCa is undefined when all seeds score 0."""
    random = np.random.RandomState(0)  # its stream never changes, so a page renders the same
    options = {"n_resamples": count, "paired": True, "method": "percentile", "random_state": random}
    low, high = stats.bootstrap(data, statistic, **options).confidence_interval
    return float(low), float(high)
