"""Cutting play into options: each ends when the goal's entries have changed and come to rest.

A *scene* is the goal's entries of an observation, in units of their tolerances.
"""

import dataclasses

import numpy as np
import scipy

from arl.option_search.config import OptionConfig

CHANGE = 0.5  # An entry has changed if it has moved by more tolerances than this.


@dataclasses.dataclass(frozen=True)
class Segments:
    """The options in a dataset. The last row of one option is the first row of the next."""

    first: np.ndarray  # [options]
    last: np.ndarray  # [options]
    changed: np.ndarray  # [options, G]

    def take(self, chosen: np.ndarray) -> "Segments":
        return Segments(self.first[chosen], self.last[chosen], self.changed[chosen])


def speeds(scenes: np.ndarray) -> np.ndarray:
    """[rows] The largest move of an entry since the row before."""
    return np.abs(np.diff(scenes, axis=0, prepend=scenes[:1])).max(axis=1)


def segment(config: OptionConfig, scenes: np.ndarray, terminals: np.ndarray) -> Segments:
    """A stretch in which nothing changes becomes the beginning of the option after it."""
    rows, begins = np.arange(len(scenes)), np.roll(terminals, 1)
    beginning = np.maximum.accumulate(np.where(begins, rows, 0))  # of each row's episode
    if config.fixed_steps:
        may_end = (rows - beginning) % config.fixed_steps == 0
    else:
        moved, rest = (speeds(scenes) > config.still) & ~begins, config.rest_steps
        lately = scipy.ndimage.maximum_filter1d(
            moved, rest, mode="constant", origin=(rest - 1) // 2
        )
        may_end = np.roll(lately, 1) & ~lately
    cuts = np.flatnonzero(may_end | begins)
    highest, lowest = (
        extreme(extreme.reduceat(scenes, cuts)[:-1], scenes[cuts[1:]])
        for extreme in (np.maximum, np.minimum)
    )
    changed = highest - lowest > CHANGE
    ends_option = changed.any(axis=1) & ~begins[cuts[1:]]
    last = cuts[1:][ends_option]
    first = np.maximum(np.append(0, last)[:-1], beginning[last])
    return Segments(first, last, changed[ends_option])


def has_ended(config: OptionConfig, scenes: np.ndarray) -> bool:
    """Applies the rule of `segment` while acting, to the scenes since the option began."""
    if not (np.ptp(scenes, axis=0) > CHANGE).any():
        return False
    if config.fixed_steps:
        return (len(scenes) - 1) % config.fixed_steps == 0
    return bool(speeds(scenes[-config.rest_steps - 1 :]).max() <= config.still)
