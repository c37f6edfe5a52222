"""Cutting play into options: each ends when the goal's entries have changed and come to rest.

A *scene* is the goal's entries of an observation, in units of their tolerances. `margins` [G] says
by how much two readings of each may differ through noise alone.
"""

import dataclasses

import numpy as np

from arl.option_search.config import OptionConfig

CHANGE = 0.5  # An entry has changed if it has moved by more tolerances than this.
FEWEST_EXAMPLES = 8  # A rarer kind of option is not learned.


@dataclasses.dataclass(frozen=True)
class Segments:
    """The options in a dataset. The last row of one option is the first row of the next."""

    first: np.ndarray  # [options]
    last: np.ndarray  # [options]
    changed: np.ndarray  # [options, G]

    def take(self, chosen: np.ndarray) -> "Segments":
        return Segments(self.first[chosen], self.last[chosen], self.changed[chosen])


def span_of(config: OptionConfig, margins: np.ndarray) -> int:
    """In so many steps, a fast move stands out from the noise of a typical entry."""
    return 1 + int(np.median(margins) / config.fast)


def rest_steps(config: OptionConfig, margins: np.ndarray) -> int:
    """A rest takes longer to confirm where a move takes longer to see."""
    return config.rest_steps + span_of(config, margins) - 1


def is_restless(
    config: OptionConfig, scenes: np.ndarray, margins: np.ndarray, ages: np.ndarray
) -> np.ndarray:
    """[rows, G] Whether an entry moved faster than `still` between any two of the latest rows.

    `ages` counts each row's steps since its episode began. Rows that lie further apart show a
    slower move, since the noise between them is no larger.
    """
    restless = np.zeros(scenes.shape, bool)
    for lag in range(1, rest_steps(config, margins) + 1):
        restless[1:] |= restless[:-1].copy()
        moved = np.abs(scenes[lag:] - scenes[:-lag]) > lag * config.still + margins
        restless[lag:] |= moved & (ages[lag:, None] >= lag)
    return restless


def ages_of(terminals: np.ndarray) -> np.ndarray:
    """[rows] The number of steps since each row's episode began."""
    rows = np.arange(len(terminals))
    return rows - np.maximum.accumulate(np.where(np.roll(terminals, 1), rows, 0))


def segment(
    config: OptionConfig, scenes: np.ndarray, margins: np.ndarray, ages: np.ndarray
) -> Segments:
    """A stretch in which nothing changes becomes the beginning of the option after it."""
    begins = ages == 0
    if config.fixed_steps:
        may_end = ages % config.fixed_steps == 0
    else:
        lately = is_restless(config, scenes, margins, ages).any(axis=1)
        may_end = np.roll(lately, 1) & ~lately
    cuts = np.flatnonzero(may_end | begins)
    highest, lowest = (
        extreme(extreme.reduceat(scenes, cuts)[:-1], scenes[cuts[1:]])
        for extreme in (np.maximum, np.minimum)
    )
    changed = highest - lowest > CHANGE + margins
    ends_option = changed.any(axis=1) & ~begins[cuts[1:]]
    last = cuts[1:][ends_option]
    first = np.maximum(np.append(0, last)[:-1], last - ages[last])
    return Segments(first, last, changed[ends_option])


def without_knocks(
    config: OptionConfig,
    scenes: np.ndarray,
    margins: np.ndarray,
    segments: Segments,
    objects: np.ndarray,
) -> Segments:
    """Leaves out the accidents that would hide a coupling between some of the `objects` [J, G].

    Coupled objects, such as a drawer and a cube in it, often get halfway at the same time. If the
    same objects move one after the other, or go back, the player has knocked one of them.
    """
    changes, at_once = segments.changed @ objects.T, np.ones(len(segments.first), bool)
    for option in np.flatnonzero(changes.sum(axis=1) > 1):
        own = scenes[segments.first[option] : segments.last[option] + 1]
        distances = np.sqrt((own - own[0]) ** 2 @ objects[changes[option]].T)
        is_halfway = distances > distances.max(axis=0) / 2
        lag = np.ptp(is_halfway.argmax(axis=0))
        at_once[option] = is_halfway[-1].all() and lag <= rest_steps(config, margins)
    _, kind_of = np.unique(changes, axis=0, return_inverse=True)
    is_coupled = np.bincount(kind_of, at_once) >= FEWEST_EXAMPLES
    return segments.take(at_once | ~is_coupled[kind_of])


def has_changed(scenes: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """[G] Which entries have changed within these rows."""
    return np.ptp(scenes, axis=0) > CHANGE + margins


def has_ended(config: OptionConfig, scenes: np.ndarray, margins: np.ndarray) -> bool:
    """Applies the rule of `segment` while acting, to the scenes since the option began."""
    if not has_changed(scenes, margins).any():
        return False
    if config.fixed_steps:
        return (len(scenes) - 1) % config.fixed_steps == 0
    latest = scenes[-rest_steps(config, margins) - 1 :]
    return not is_restless(config, latest, margins, np.arange(len(latest)))[-1].any()
