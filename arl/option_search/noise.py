"""The sensor's noise in each entry, and the one test that tells a real difference from it.

Rests, changes, levels, angles and the body are all found from differences between readings. A
difference counts only beyond a *margin*, which noise alone would hardly ever exceed. On exact data
the margin is 0.
"""

import numpy as np
import scipy

_ROWS = 200_000  # More rows would not improve an estimate.
_CALM_STEPS = 3
_CALM_SHARE = 0.25
_QUARTILE = scipy.stats.norm.ppf(0.75)  # This is the median size of a standard normal number.
_SAMPLING_ERROR = 12  # By chance, a random walk seldom has a nugget above this times γ(1)/√n.
_OUTLIERS = 1e-3


def estimate_noise(readings: np.ndarray) -> float:
    """The deviation of one entry's white noise, as the nugget of its variogram γ.

    Noise adds as much to a difference over one step as over two, whereas motion adds at least
    twice as much over two. So 2γ(1) − γ(2) is the noise's variance if the entry rests, and at most
    that if it moves. It is measured just after the entry was calmest, and with medians, so that
    jumps and the ends of episodes do not count.
    """
    length = _CALM_STEPS + 4  # The calm rows come first, and then the three that are measured.
    if len(readings) < length:
        return 0.0
    windows = np.lib.stride_tricks.sliding_window_view(readings[:_ROWS], length)
    lately = np.abs(windows[:, _CALM_STEPS] - windows[:, 0])
    now, *later = windows[lately <= np.quantile(lately, _CALM_SHARE), -3:].T
    one, two = ((np.median(np.abs(own - now)) / _QUARTILE) ** 2 / 2 for own in later)
    nugget = 2 * one - two
    return float(np.sqrt(nugget)) if nugget > _SAMPLING_ERROR * one / len(now) ** 0.5 else 0.0


def margin_of(noise: np.ndarray | float, significance: float) -> np.ndarray:
    """So many deviations of the difference between two readings."""
    return significance * 2**0.5 * np.asarray(noise)


def find_levels(readings: np.ndarray, margin: float) -> tuple[np.ndarray, bool]:
    """Groups the readings of one entry wherever noise cannot tell them apart.

    Returns the groups' medians, and whether noise explains all differences within the groups.
    """
    ordered = np.sort(readings)
    first = np.flatnonzero(np.append(True, np.diff(ordered) > margin))
    sizes = np.diff(first, append=len(ordered))
    medians = ordered[first + sizes // 2]
    return medians, bool(np.mean(np.abs(ordered - medians.repeat(sizes)) > margin) < _OUTLIERS)


def steady_reading(readings: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """[rows, G] -> [G] The mean of the readings that noise cannot tell from the last one."""
    gaps = readings - readings[-1]
    return readings[-1] + gaps.mean(axis=0, where=np.abs(gaps) <= margins)
