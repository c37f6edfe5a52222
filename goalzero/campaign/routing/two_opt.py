"""2-opt: reversing parts of a route while that shortens it."""

import numpy as np


def two_opt(
    stops: np.ndarray, distances: np.ndarray, days: np.ndarray | None = None
) -> tuple[np.ndarray, int]:
    """Returns the stops and the number of reversals. The ends, and each day's last stop, stay."""
    days = np.zeros(stops.size) if days is None else days
    same_day, reversals = np.triu(days[1:, None] == days[1:], 2), 0
    while True:
        between = distances[stops][:, stops]
        legs = between.diagonal(1)
        savings = (legs[:, None] + legs - between[:-1, :-1] - between[1:, 1:]) * same_day
        first, last = divmod(int(savings.argmax()), legs.size)
        # One-way distances may make the reversed stretch itself longer.
        inside = slice(first + 1, last)
        if savings[first, last] <= max((between.diagonal(-1)[inside] - legs[inside]).sum(), 0):
            return stops, reversals
        stops = np.concatenate([stops[: first + 1], stops[last:first:-1], stops[last + 1 :]])
        reversals += 1
