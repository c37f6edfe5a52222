"""Which entries of an observation a goal is about, found by questioning the success rule."""

import jax
import numpy as np

from arl.option_search.noise import find_levels
from arl.sampling import SuccessRule
from envs.support.validation import InputError

_STATES = 16
_HALVINGS = 24
_FARTHEST = 4.0  # times an entry's range in the data


def find_tolerances(rule: SuccessRule, observations: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """[D] How far each entry alone may be from the goal's. Infinite if the rule ignores it."""
    size = observations.shape[1]
    goals = observations[np.linspace(0, len(observations) - 1, _STATES).astype(int)]
    compiled = jax.jit(rule)

    def passes(distances: np.ndarray) -> np.ndarray:
        """[states, D] Whether a goal still counts as reached with one entry moved either way."""
        moves = np.stack([distances, -distances])[..., None] * np.eye(size, dtype=np.float32)
        moved, same = np.broadcast_arrays(goals[:, None] + moves, goals[:, None])
        verdicts = compiled(moved.reshape(-1, size), same.reshape(-1, size))
        return np.logical_and(*np.reshape(verdicts, moved.shape[:-1]))

    near = np.zeros_like(goals)
    far = near + _FARTHEST * np.ptp(observations, axis=0)
    if not passes(near).all():
        raise InputError("the success rule says that a state does not reach itself as a goal")
    ignored = passes(far).all(axis=0)
    if ignored.all():
        raise InputError("no entry that the success rule reads ever changes much in the data")
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        inside = passes(middle)
        near, far = np.where(inside, middle, near), np.where(inside, far, middle)
    tolerances = np.where(ignored, np.inf, far.min(axis=0))
    # A rule that asks for equality gets half of the smallest step between two levels.
    for entry in np.flatnonzero(tolerances < 1e-4 * np.ptp(observations, axis=0)):
        levels, _ = find_levels(observations[:, entry], margins[entry])
        if len(levels) == 1:
            raise InputError(
                f"the success rule asks entry {entry} to equal the goal's, but its noise hides its "
                "values; give the rule a tolerance"
            )
        tolerances[entry] = np.diff(levels).min() / 2
    return tolerances.astype(np.float32)
