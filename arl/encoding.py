"""What the networks of `rest_to_rest` see of a state and a goal. It is fitted to the data."""

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

_ANGLES = 4  # So many angles are compared with the one that turns most.
_HARMONICS = np.arange(
    1, 5
)  # The fourth repeats with every quarter turn, as a grasp of a cube does.
_ON_CIRCLE = 1e-3
_ROWS_FOR_ANGLES = 500


class Encoding(struct.PyTreeNode):
    """It takes raw observations. A *goal entry* is one that the success rule reads."""

    mean: Array  # [D]
    per_deviation: Array  # [D] One over a goal entry's deviation, and 0 for the other entries.
    per_tolerance: Array  # [D] The same for its tolerance.
    contacts: Array  # [D + 1, D] An affine map to each goal entry's distance from what moves it.
    angles: Array  # [1 + _ANGLES, D, 2] Maps to the cosine and sine of each angle, or zeros.

    @classmethod
    def blank(cls, size: int) -> "Encoding":
        shapes = (size, size, size, (size + 1, size), (1 + _ANGLES, size, 2))
        return cls(*map(jnp.zeros, shapes))

    def goal_entries(self, state: Array) -> Array:
        return (state - self.mean) * self.per_deviation

    def gap(self, state: Array, goal: Array) -> Array:
        """[..., 2D] The way to the goal in each goal entry, and whether there is any to go."""
        differs = jnp.tanh(jnp.abs(goal - state) * self.per_tolerance)
        is_read = self.per_tolerance > 0
        return jnp.concatenate([(goal - state) * self.per_deviation, 2 * differs - is_read], -1)

    def relations(self, state: Array) -> Array:
        """How the body stands to the objects, which small networks are slow to work out."""
        distances = state @ self.contacts[:-1] + self.contacts[-1]
        points = jnp.einsum("...d,adc->...ac", state, self.angles) @ jnp.array([1, 1j])
        turns = points[..., :1] * points[..., 1:].conj()
        waves = jnp.concatenate([turns ** int(harmonic) for harmonic in _HARMONICS], axis=-1)
        coarse, fine = jnp.tanh(distances / 2), jnp.tanh(distances * 2)
        return jnp.concatenate([coarse, fine, waves.real, waves.imag], axis=-1)


def fit_encoding(observations: np.ndarray, ends: np.ndarray, tolerances: np.ndarray) -> Encoding:
    rows = np.flatnonzero(np.arange(len(ends)) < ends)
    steps = observations[rows + 1] - observations[rows]
    is_read = np.isfinite(tolerances)
    parts = (
        observations.mean(axis=0),
        is_read / np.where(is_read, observations.std(axis=0), 1),
        1 / tolerances,
        _contacts(observations[rows], steps, is_read) / tolerances,
        _angles(observations, steps),
    )
    return Encoding(*(jnp.asarray(part, jnp.float32) for part in parts))


def _contacts(states: np.ndarray, steps: np.ndarray, is_read: np.ndarray) -> np.ndarray:
    """Fits each goal entry, while it moves, to the other entry that predicts it best.

    A carried cube is where the gripper is, so the residual is the way from gripper to cube.
    """
    contacts = np.zeros((len(is_read) + 1, len(is_read)))
    for entry in np.flatnonzero(is_read):
        moving = states[np.abs(steps[:, entry]) > steps[:, entry].std()]
        if len(moving) < 2 or is_read.all():
            continue
        covariance = np.cov(moving, rowvar=False)
        slopes = covariance[entry] / (covariance.diagonal() + 1e-9)
        other = np.argmax(np.where(is_read, -1, slopes * covariance[entry]))
        contacts[[entry, other], entry] = 1, -slopes[other]
        contacts[-1, entry] = -moving.mean(axis=0) @ contacts[:-1, entry]
    return contacts


def _angles(observations: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Finds the pairs of entries that lie on the unit circle. The one that turns most is first."""
    squares = observations[:: len(observations) // _ROWS_FOR_ANGLES + 1] ** 2
    on_circle = (np.abs(squares[:, :, None] + squares[:, None] - 1) < _ON_CIRCLE).all(axis=0)
    # Two entries that are only ever 0 and 1 are a switch, and not an angle.
    is_smooth = ((squares > 0.1) & (squares < 0.9)).any(axis=0)
    pairs = np.argwhere(np.triu(on_circle & is_smooth, 1))
    turning = np.abs(steps).mean(axis=0)[pairs].sum(axis=1)
    angles = np.zeros((1 + _ANGLES, observations.shape[1], 2))
    for angle, pair in zip(angles, pairs[np.argsort(-turning)], strict=False):
        angle[pair, [0, 1]] = 1
    return angles
