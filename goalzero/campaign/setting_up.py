"""From a file and the user's options to a model."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from envs.readers.labels import Amounts, Labels
from envs.readers.network import Network
from envs.readers.places import Places
from goalzero.campaign.journey import Journey
from goalzero.campaign.spread import Spread

_DAYS, _PICKS = 10, 10  # on a network, unless the user says


def spread_on(
    network: Network,
    labels: Labels,
    *,
    horizon: int = _DAYS,
    budget: int = _PICKS,
    daily_cap: int | None = None,
    values: Amounts | None = None,
    reached: Iterable[Any] = (),
    active: Iterable[Any] = (),
    excluded: Iterable[Any] = (),
) -> Spread:
    return Spread(
        horizon=horizon,
        budget=budget,
        daily_cap=daily_cap,
        tails=network.tails,
        heads=network.heads,
        probabilities=network.probabilities,
        values=updated(np.ones(len(network.labels)), labels.amounts(values or {})),
        reached=labels.mask(reached),
        active=labels.mask(active),
        excluded=labels.mask(excluded),
    )


def journey_on(
    places: Places,
    labels: Labels,
    *,
    horizon: int = 1,
    budget: int | None = None,
    daily_cap: int | None = None,
    depot: Any = None,
    profits: Amounts | None = None,
    limit: float | None = None,
    penalty: float | None = None,
    drift: float = 0.0,
    crowding: float = 0.0,
    home_each_night: bool = False,
) -> Journey:
    return Journey(
        horizon=horizon,
        budget=len(places.labels) - 1 if budget is None else budget,
        daily_cap=daily_cap,
        distances=places.distances,
        positions=places.positions,
        profits=updated(places.profits, labels.amounts(profits or {})),
        depot=places.depot if depot is None else labels.index(depot),
        limit=places.limit if limit is None else limit,
        penalty=penalty,
        drift=drift,
        crowding=crowding,
        home_each_night=bool(home_each_night),
    )


def updated(amounts: np.ndarray, changes: dict[int, float]) -> np.ndarray:
    amounts = amounts.copy()
    amounts[list(changes)] = list(changes.values())
    return amounts
