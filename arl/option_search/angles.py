"""Angles in an observation, which show as pairs of entries on the unit circle.

A grasp depends on how the body is turned relative to the object. That is hard to learn from the
two sines and cosines, and easy from the angle between them.
"""

import numpy as np

_ROWS = 500
_ON_CIRCLE = 1e-3
_LEAST_CORRELATION = 0.5


def find_angles(
    observations: np.ndarray, body: np.ndarray, rows: np.ndarray, kind_of: np.ndarray, kinds: int
) -> np.ndarray:
    """[K, 2, 2] For each kind, the (x, y) entries of a body's angle and of one that turns with it.

    They are -1 for a kind that has none. `rows` are those in which an option of the kind
    `kind_of` moves something.
    """
    pairs = _pairs_on_circle(observations)
    of_body = np.isin(pairs, body).all(axis=1)
    x, y = (observations[:, entries] for entries in pairs.T)
    turns = np.angle((x[rows + 1] + 1j * y[rows + 1]) * (x[rows] - 1j * y[rows]))
    found = np.full((kinds, 2, 2), -1)
    for kind in range(kinds):
        own = np.sign(turns[kind_of == kind]) * (np.abs(turns[kind_of == kind]) > _ON_CIRCLE)
        agreement = (own.T @ own / max(len(own), 1)) * np.outer(of_body, ~of_body)
        if agreement.size and agreement.max() > _LEAST_CORRELATION:
            found[kind] = pairs[list(np.unravel_index(agreement.argmax(), agreement.shape))]
    return found


def _pairs_on_circle(observations: np.ndarray) -> np.ndarray:
    """[pairs, 2] In both orders, since nothing says which entry is the cosine."""
    squares = observations[:: len(observations) // _ROWS + 1] ** 2
    varies = np.flatnonzero((squares.max(axis=0) < 1 + _ON_CIRCLE) & (squares.std(axis=0) > 0))
    pairs = [
        (x, y)
        for x in varies
        for y in varies[np.abs(squares[:, [x]] + squares[:, varies] - 1).max(axis=0) < _ON_CIRCLE]
    ]
    return np.array(pairs, int).reshape(-1, 2)
