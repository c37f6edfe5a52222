"""Where the body is while an object moves, as a linear function of that object.

This puts all objects into the body's own coordinates, so that what is learned on one cube or
button holds for the others, in whatever order the observation lists their entries.
"""

import numpy as np

_RIDGE = 0.01
_KEPT = 0.9  # of the rows; in the rest the object falls, or is pushed by another
_LOOSEST = 0.15  # deviations of a body's entry
_WIDEST_FRAME = 6


def fit_contacts(
    scenes: np.ndarray, bodies: np.ndarray, kind_of: np.ndarray, continuous: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The frame [F], and its slopes [K, G, F] and offsets [K, F].

    Args:
      scenes, bodies, kind_of: of the rows in which something moves.
      continuous: [K, G] the continuous entries of each kind.
    """
    fits = [
        _fit(scenes[kind_of == kind] * entries, bodies[kind_of == kind])
        for kind, entries in enumerate(continuous)
    ]
    slopes, offsets, errors = map(np.stack, zip(*fits, strict=True))
    looseness = np.average(errors, axis=0, weights=np.bincount(kind_of, minlength=len(fits)) + 1)
    frame = np.argsort(looseness)[: min(np.sum(looseness < _LOOSEST), _WIDEST_FRAME)]
    return frame, slopes[..., frame], offsets[..., frame]


def _fit(scenes: np.ndarray, bodies: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
        kept = errors <= np.quantile(errors, _KEPT, axis=0)
    return weights[:-1], weights[-1], errors.mean(axis=0)
