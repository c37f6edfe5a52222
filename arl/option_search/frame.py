"""Finding a frame of reference that all objects share.

Where the body is while an object moves is fitted as a linear function of that object. This puts
all objects into the body's coordinates, so that what is learned on one holds for the others.
A grasp also depends on the angle between body and object, which is found here too.
"""

import numpy as np

from arl.option_search.config import PlanConfig
from arl.option_search.noise import estimate_noise, margin_of

_RIDGE = 0.01
_INLIERS = 0.9  # In the other rows the object falls, or is pushed by another.
_WIDEST_FRAME = 6
_ROWS_FOR_ANGLES = 500
_ROWS_FOR_RADIUS = 5000
_FEWEST_TURNS = 8
_ROUNDING = 1e-3  # A cosine and a sine may be this far off even without noise.
_NEAR_CIRCLE = 0.25  # Pairs that are further off on average are not worth testing.


def fit_contacts(
    scenes: np.ndarray,
    bodies: np.ndarray,
    kind_of: np.ndarray,
    continuous: np.ndarray,
    largest_error: float,
    narrowest: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the frame [F], with its slopes [K, G, F] and offsets [K, F].

    Args:
      scenes, bodies, kind_of: taken at the rows in which something moves.
      continuous: [K, G] the continuous entries of each kind.
      largest_error: an entry of the body that is fitted worse, in deviations, is left out.
      narrowest: so many entries are kept anyway. Poor play fits worse, but still needs a frame.
    """
    fits = [
        _fit(scenes[kind_of == kind] * entries, bodies[kind_of == kind])
        for kind, entries in enumerate(continuous)
    ]
    slopes, offsets, errors = map(np.stack, zip(*fits, strict=True))
    error = np.average(errors, axis=0, weights=np.bincount(kind_of, minlength=len(fits)) + 1)
    frame = np.argsort(error)[: min(max(np.sum(error < largest_error), narrowest), _WIDEST_FRAME)]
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
    config: PlanConfig,
    observations: np.ndarray,
    body: np.ndarray,
    moves: np.ndarray,
    kind_of: np.ndarray,
    kinds: int,
) -> np.ndarray:
    """[K, 2, 2] For each kind, the (x, y) entries of a body's angle and of one that turns with it.

    They are -1 for a kind that has none. `moves` [2, N] are the first and last rows of short
    stretches in which an option of the kind `kind_of` moves something.
    """
    pairs, margins = _pairs_on_circle(observations, config.options.significance)
    of_body = np.isin(pairs, body).all(axis=1)
    # Exchanging x and y in both angles only mirrors them, so one order will do for the body.
    candidates = np.outer(of_body & np.less(*pairs.T), ~of_body)
    early, late = (observations[rows][:, pairs] @ np.array([1, 1j]) for rows in moves)
    turns = np.angle(late * early.conj())
    found = np.full((kinds, 2, 2), -1)
    for kind in range(kinds):
        own = turns[kind_of == kind]
        signs, is_real = np.sign(own) * (np.abs(own) > _ROUNDING), np.abs(own) >= margins
        # Only the body's real turns count, since noise alone would seem like disagreement.
        counts = np.maximum(is_real.sum(axis=0), _FEWEST_TURNS)
        agreement = (signs * is_real / counts).T @ signs * candidates
        if agreement.size and agreement.max() > config.discovery.agreement:
            found[kind] = pairs[list(np.unravel_index(agreement.argmax(), agreement.shape))]
    return found


def _pairs_on_circle(
    observations: np.ndarray, significance: float
) -> tuple[np.ndarray, np.ndarray]:
    """[pairs, 2] Entries that could be an angle's cosine and sine, in both orders.

    Their squares sum to 1 but for noise. Also returns the margin of each angle.
    """
    squares = observations[:: len(observations) // _ROWS_FOR_ANGLES + 1] ** 2
    varies = np.flatnonzero(squares.std(axis=0) > 0)
    pairs, margins = [], []
    for x in varies:
        misses = np.abs(squares[:, [x]] + squares - 1)
        for y in varies[misses.mean(axis=0)[varies] < _NEAR_CIRCLE]:
            # The radius never moves, so it shows the noise even of an angle that always does.
            radius = np.hypot(*observations[:_ROWS_FOR_RADIUS, [x, y]].T)
            margin = margin_of(estimate_noise(radius), significance)
            if misses[:, y].max() < _ROUNDING + 2 * margin:
                pairs.append((x, y))
                margins.append(margin)
    return np.array(pairs, int).reshape(-1, 2), np.array(margins)
