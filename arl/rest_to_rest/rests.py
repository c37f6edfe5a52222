"""Waypoints at the rows where the entries that a goal is about come to rest."""

import jax
import jax.numpy as jnp
import numpy as np

from arl.encoding import fit_encoding
from arl.option_search.tolerances import find_tolerances
from arl.sampling import Dataset, SuccessRule
from envs.support.validation import InputError


def with_rests(dataset: Dataset, rule: SuccessRule | None, steps: int) -> Dataset:
    """Adds each row's waypoint and the encoding, and samples only the rows that have a waypoint."""
    if rule is None:
        raise InputError("rests.enabled needs a success rule; use the preset cpu, or give --env")
    observations, ends = np.asarray(dataset.observations), np.asarray(dataset.ends)
    rests = next_rests(rule, observations, ends, steps)
    sources = np.flatnonzero(rests < ends).astype(np.int32)
    if not len(sources):
        raise InputError(f"nothing in the data moves and then rests for {steps} steps")
    tolerances = find_tolerances(rule, observations, margins=np.zeros(observations.shape[1]))
    encoding = fit_encoding(observations, ends, tolerances)
    return jax.device_put(dataset.replace(sources=sources, rests=rests, encoding=encoding))


def next_rests(
    rule: SuccessRule, observations: np.ndarray, ends: np.ndarray, steps: int
) -> np.ndarray:
    """[rows] The first row of the next rest that differs from each row, or its trajectory's end.

    A state is at rest if, by the success rule, it still reaches the state of `steps` rows before.
    """
    rows, states = np.arange(len(ends)), jnp.asarray(observations)
    is_still = np.asarray(rule(states, states[np.maximum(rows - steps, 0)]))
    begins = np.flatnonzero(is_still[1:] & ~is_still[:-1]) + 1
    begins = np.append(begins, [rows[-1], rows[-1]])
    following = np.searchsorted(begins[:-2], rows, side="right")
    # A row just before a rest has already reached it, and so heads for the one after.
    following += np.asarray(rule(states, states[begins[following]]))
    return np.minimum(begins[following], ends).astype(np.int32)
