"""Finding a frame of reference that all objects share.

Where the body is while an object moves is fitted as a linear function of that object. This puts
all objects into the body's coordinates, so that what is learned on one holds for the others.
A grasp also depends on the angle between body and object, which is found here too.
"""

import numpy as np

_RIDGE = 0.01
_INLIERS = 0.9  # In the other rows the object falls, or is pushed by another.
_LARGEST_ERROR = 0.15  # An entry of the body that is fitted worse, in deviations, is left out.
_WIDEST_FRAME = 6
_ROWS_FOR_ANGLES = 500
_ON_CIRCLE = 1e-3
_LEAST_CORRELATION = 0.5


def fit_contacts(
    scenes: np.ndarray, bodies: np.ndarray, kind_of: np.ndarray, continuous: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the frame [F], with its slopes [K, G, F] and offsets [K, F].

    Args:
      scenes, bodies, kind_of: taken at the rows in which something moves.
      continuous: [K, G] the continuous entries of each kind.
    """
    fits = [
        _fit(scenes[kind_of == kind] * entries, bodies[kind_of == kind])
        for kind, entries in enumerate(continuous)
    ]
    slopes, offsets, errors = map(np.stack, zip(*fits, strict=True))
    error = np.average(errors, axis=0, weights=np.bincount(kind_of, minlength=len(fits)) + 1)
    frame = np.argsort(error)[: min(np.sum(error < _LARGEST_ERROR), _WIDEST_FRAME)]
    return frame, slopes[..., frame], offsets[..., frame]


def _fit(scenes: np.ndarray, bodies: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ridge regression, repeated once without its outliers."""
    inputs = np.column_stack([scenes, np.ones(len(scenes))])
    penalty = np.diag(np.append(np.full(scenes.shape[1], _RIDGE * len(scenes)), 0) + 1e-6)
    if not len(inputs):
        size = bodies.shape[1]
        return np.zeros((scenes.shape[1], size)), np.ones(size), np.ones(size)
    kept = np.ones(bodies.shape, bool)
    weights = np.zeros((inputs.shape[1], bodies.shape[1]))
    for _ in range(2):
        for entry, own in enumerate(kept.T):
            x, y = inputs[own], bodies[own, entry]
            weights[:, entry] = np.linalg.solve(x.T @ x + penalty, x.T @ y)
        errors = np.abs(inputs @ weights - bodies)
        kept = errors <= np.quantile(errors, _INLIERS, axis=0)
    return weights[:-1], weights[-1], errors.mean(axis=0)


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
    """[pairs, 2] Entries that could be an angle's cosine and sine, in both orders."""
    squares = observations[:: len(observations) // _ROWS_FOR_ANGLES + 1] ** 2
    varies = np.flatnonzero((squares.max(axis=0) < 1 + _ON_CIRCLE) & (squares.std(axis=0) > 0))
    pairs = [
        (x, y)
        for x in varies
        for y in varies[np.abs(squares[:, [x]] + squares[:, varies] - 1).max(axis=0) < _ON_CIRCLE]
    ]
    return np.array(pairs, int).reshape(-1, 2)
