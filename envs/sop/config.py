"""SOP's rules together with where its maps come from."""

import dataclasses
from typing import Literal

from envs.instances import Instances, Pool
from envs.readers.files import read_places
from envs.sop.city_map import CityMap, RandomMaps, depot_first
from envs.sop.rules import Sop
from envs.validation import InputError, NodeCount, NonNegative, Size, settings


@settings
class SopConfig(Sop):
    """The environment, and its instances."""

    problem: Literal["sop"] = "sop"
    instance: str = ""  # a map's file, which replaces the generator
    num_nodes: NodeCount = 500
    min_profit: NonNegative = 0.5
    max_profit: NonNegative = 1.0
    neighbours: Size = 8  # in the graph that learners observe

    def __post_init__(self) -> None:
        if self.min_profit > self.max_profit:
            raise InputError(
                f"min_profit ({self.min_profit:g}) is above max_profit ({self.max_profit:g})"
            )

    def instances(self) -> Instances:
        if self.instance:
            places = read_places(self.instance)
            if len(places.labels) < 2:
                raise InputError(f"{self.instance} has no place but the depot")
            order = depot_first(len(places.labels), places.depot)
            positions, profits = places.positions[order], places.profits[order]
            return Pool.of(CityMap.from_any_units(positions, profits, self.neighbours))
        return RandomMaps(self.num_nodes, self.min_profit, self.max_profit, self.neighbours)

    def resized(self, num_nodes: int, real_nodes: int) -> "SopConfig":
        """The like problem on maps of another size. Crowding counts cities, so the budget stays."""
        return dataclasses.replace(self, instance="", num_nodes=num_nodes)


def settings_of_map(path: str) -> dict[str, float]:
    """What a user's map implies. The benchmark's crowding and drift are no part of it."""
    places = read_places(path)
    implied = {"crowding": 0.0, "drift": 0.0, "profit_floor": 0.0}
    if places.limit:
        limit = places.limit / (places.distances.max() or 1)
        implied |= {"horizon": 1, "budget": len(places.labels), "limit": float(limit)}
    return implied
