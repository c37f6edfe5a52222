"""Finding a world's objects and options in its data, with the success rule as a black box."""

from typing import Any

import jax
import numpy as np
import scipy
from flax import struct
from jax import Array

from arl.option_search.config import DiscoveryConfig, OptionConfig, PlanConfig
from arl.option_search.frame import find_angles, fit_contacts
from arl.option_search.noise import estimate_noise, find_levels, margin_of
from arl.option_search.segmentation import (
    FEWEST_EXAMPLES,
    Segments,
    ages_of,
    is_restless,
    segment,
    span_of,
    without_knocks,
)
from arl.option_search.structure import OptionStructure
from arl.option_search.tolerances import find_tolerances
from arl.sampling import SuccessRule
from envs.support.precision import matmul_precision
from envs.support.validation import InputError

_LEVELS = 8  # An entry with at most so many values is discrete.
_MOST_KINDS = 256
_LEAST_COVERED = 0.2  # The options must cover this part of the data's rows.
_LONGEST = 1.3  # Rows earlier than this times an option's usual length aimed at something else.
_SELDOM = 0.2  # A refusal names the entries that rest in a smaller part of the rows.


class OptionDataset(struct.PyTreeNode):
    """A dataset, cut into E options."""

    structure: OptionStructure
    observations: Array  # [rows, D]
    actions: Array  # [rows, A]
    kinds: Array  # [E]
    first: Array  # [E] rows
    last: Array  # [E] rows
    rows: Array  # the rows that the low level learns from
    owners: Array  # the option that each of those rows belongs to


@matmul_precision()
def discover(
    config: PlanConfig,
    rule: SuccessRule,
    observations: np.ndarray,
    actions: np.ndarray,
    terminals: np.ndarray,
) -> OptionDataset:
    """`terminals` is true on each episode's last row. The result depends on no seed."""
    noise = np.array([estimate_noise(column) for column in observations.T], np.float32)
    all_margins = margin_of(noise, config.options.significance)
    tolerances = find_tolerances(rule, observations, all_margins)
    is_goal = np.isfinite(tolerances)
    # The sums are in double precision, so that a constant entry has no deviation at all.
    centre = np.array([column.mean(dtype=float) for column in observations.T], np.float32)
    deviation = np.array([column.std(dtype=float) for column in observations.T], np.float32)
    unit = np.where(is_goal, tolerances, np.where(deviation > 0, deviation, 1))
    scenes = (observations[:, is_goal] - centre[is_goal]) / unit[is_goal]
    margins, ages = (all_margins / unit)[is_goal], ages_of(terminals)
    segments = segment(config.options, scenes, margins, ages)
    objects = _objects(segments.changed, config.discovery.together)
    if not config.options.fixed_steps:
        segments = without_knocks(config.options, scenes, margins, segments, objects)
    kinds, segments, kind_of = _kinds(segments, objects)
    if (segments.last - segments.first).sum() < _LEAST_COVERED * len(scenes):
        raise _too_few_options(config.options, scenes, margins, ages, np.flatnonzero(is_goal))

    each_kind = [kind_of == kind for kind in range(len(kinds))]
    lengths = np.array([np.median((segments.last - segments.first)[own]) for own in each_kind])
    earliest = segments.last - np.ceil(_LONGEST * lengths[kind_of]).astype(int)
    rows, owners = _rows_between(np.maximum(segments.first, earliest), segments.last)
    is_body = _is_body(config.discovery, observations, segments, deviation, all_margins)
    body = np.flatnonzero(~is_goal & (deviation > 0) & is_body)
    before, after = scenes[segments.first], scenes[segments.last]
    levels, is_discrete = _levels(scenes, np.concatenate([before, after]), margins)
    spread = np.maximum(scenes.std(axis=0), 1)
    usual_kind = np.argmax((objects @ kinds.T) * np.bincount(kind_of), axis=1)

    span = span_of(config.options, margins)
    moves = np.abs(scenes[rows] - scenes[np.maximum(rows - span, 0)])
    moving = (moves > span * config.options.fast + margins).any(axis=1)
    rows_moving, kinds_moving = rows[moving], kind_of[owners[moving]]
    frame, slopes, offsets = fit_contacts(
        scenes[rows_moving],
        ((observations[rows_moving] - centre) / unit)[:, body],
        kinds_moving,
        kinds & ~is_discrete,
        config.discovery.frame_error,
        narrowest=(objects & ~is_discrete).sum(axis=1).max(),
    )
    stretches = np.stack([np.maximum(rows_moving + 1 - span, 0), rows_moving + 1])
    own_slopes = slopes[usual_kind[objects.argmax(axis=0)], np.arange(len(spread))]
    ends = (after[own] * kind for own, kind in zip(each_kind, kinds, strict=True))

    structure: dict[str, Any] = dict(  # noqa: C408
        goal_entries=np.flatnonzero(is_goal),
        body_entries=body,
        centre=centre,
        unit=unit,
        noise=noise,
        spread=spread,
        levels=levels,
        is_discrete=is_discrete,
        objects=objects,
        slots=np.eye(objects.sum(axis=1).max())[(objects.cumsum(axis=1) * objects).sum(axis=0) - 1],
        usual_kind=usual_kind,
        kinds=kinds,
        lengths=lengths,
        places=np.stack([_typical_places(own, config.search.places) for own in ends]),
        frame=frame,
        contact_slopes=slopes,
        contact_offsets=offsets,
        is_carried=np.linalg.norm(own_slopes, axis=1) * spread > 0.1,
        angles=find_angles(config, observations, body, stretches, kinds_moving, len(kinds)),
    )
    arrays = (observations, actions, kind_of, segments.first, segments.last, rows, owners)
    return jax.device_put(OptionDataset(OptionStructure(**structure), *arrays))  # type: ignore[arg-type]


def _objects(changed: np.ndarray, together: float) -> np.ndarray:
    """[J, G] Entries that nearly always change together are one object."""
    both = changed.T.astype(float) @ changed
    either = np.diag(both) + np.diag(both)[:, None] - both
    count, labels = scipy.sparse.csgraph.connected_components(both > together * either)
    return labels == np.arange(count)[:, None]


def _kinds(segments: Segments, objects: np.ndarray) -> tuple[np.ndarray, Segments, np.ndarray]:
    """[K, G] The kinds with enough examples. Also returns their segments, and each one's kind."""
    kinds, kind_of, counts = np.unique(
        segments.changed @ objects.T @ objects, axis=0, return_inverse=True, return_counts=True
    )
    kept = counts >= FEWEST_EXAMPLES
    if kept.sum() > _MOST_KINDS:
        raise InputError(
            f"the data has {kept.sum()} kinds of option, and the most is {_MOST_KINDS}; "
            "use an agent that does not plan, such as --config=arl:cpu"
        )
    return kinds[kept], segments.take(kept[kind_of]), (kept.cumsum() - 1)[kind_of[kept[kind_of]]]


def _too_few_options(
    config: OptionConfig,
    scenes: np.ndarray,
    margins: np.ndarray,
    ages: np.ndarray,
    entries: np.ndarray,
) -> InputError:
    """Names the `entries` of the observation that are to blame, if any are."""
    if len(noisy := entries[margins > np.ptp(scenes, axis=0) / 2]):
        return InputError(
            f"the goal's entries {noisy.tolist()} change by little more than their noise; "
            "smooth them, or use an agent that does not plan, such as --config=arl:cpu"
        )
    if config.fixed_steps:
        return InputError("the goal's entries change too seldom in the data to learn options from")
    at_rest = 1 - is_restless(config, scenes, margins, ages).mean(axis=0)
    cause = "the goal's entries change and come to rest too seldom"
    if len(restless := entries[at_rest < _SELDOM]):
        cause = f"the goal's entries {restless.tolist()} never or seldom rest"
    return InputError(
        f"{cause} in the data, so it cannot be cut into options; give more data, cut at fixed "
        "steps with --config.options.fixed_steps=25, or for a maze use --config=arl:cpu-plus"
    )


def _rows_between(first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All rows of these ranges, and for each row the index of its range."""
    owners = np.repeat(np.arange(len(first)), last - first)
    return last[owners] - (np.cumsum(last - first)[owners] - np.arange(len(owners))), owners


def _is_body(
    config: DiscoveryConfig,
    observations: np.ndarray,
    segments: Segments,
    deviation: np.ndarray,
    margins: np.ndarray,
) -> np.ndarray:
    """[D] An entry that moves only in some options belongs to an object, as its angle does.

    One that moves in none describes the episode, so the low level sees that too.
    """
    bounds = np.stack([segments.first, segments.last], axis=1).ravel()
    swept = np.maximum.reduceat(observations, bounds) - np.minimum.reduceat(observations, bounds)
    share = np.mean(swept[::2] > np.maximum(config.sweep * deviation, margins), axis=0)
    return (share > config.body_share) | (share == 0)


def _levels(
    scenes: np.ndarray, ends: np.ndarray, margins: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's levels [G, L], and whether it is discrete [G].

    The levels of any other entry cover its values at the `ends` of options.
    """
    found = list(map(find_levels, scenes.T, margins))
    is_discrete = np.array([are_sharp and len(own) <= _LEVELS for own, are_sharp in found])
    discrete = [np.resize(own, _LEVELS) for own, _ in found]
    continuous = np.linspace(ends.min(axis=0), ends.max(axis=0), _LEVELS, axis=1)
    return np.where(is_discrete[:, None], discrete, continuous), is_discrete


def _typical_places(examples: np.ndarray, count: int) -> np.ndarray:
    """[count, G] Greedily picks the example with the most neighbours, and then drops those."""
    examples = examples[:: len(examples) // 1000 + 1]
    distances = np.linalg.norm(examples[:, None] - examples, axis=-1)
    near, left, chosen = distances < 1, np.ones(len(examples), bool), []
    for _ in range(count):
        chosen.append(np.argmax(np.where(left, near[:, left].sum(axis=1), 0)))
        left &= distances[chosen[-1]] >= 1.5
    return examples[chosen]
