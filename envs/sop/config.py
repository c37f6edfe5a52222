"""SOP's rules together with where its maps come from."""

import dataclasses
from typing import Literal

from envs.instances import Instances
from envs.sop.city_map import RandomMaps
from envs.sop.rules import Sop
from envs.validation import InputError, NodeCount, NonNegative, Size, settings


@settings
class SopConfig(Sop):
    """The environment, and its instances."""

    problem: Literal["sop"] = "sop"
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
        return RandomMaps(self.num_nodes, self.min_profit, self.max_profit, self.neighbours)

    def resized(self, num_nodes: int, real_nodes: int) -> "SopConfig":
        """The like problem on maps of another size. Crowding counts cities, so the budget stays."""
        return dataclasses.replace(self, num_nodes=num_nodes)
