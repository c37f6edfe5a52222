"""SOP as a whole problem: its rules with its planners, and the source of its maps."""

import dataclasses
from typing import TYPE_CHECKING, Literal

import numpy as np

from envs.base import Policy
from envs.instances import Instances, Pool
from envs.readers.files import read_places
from envs.readers.options import FileSettings, say_what_was_read
from envs.readers.places import Places
from envs.sop.city_map import DEPOT, CityMap, RandomMaps, depot_first
from envs.sop.routing import beam, greedy
from envs.sop.rules import SopRules
from envs.support.validation import InputError, NodeCount, NonNegative, Size, settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@settings
class Sop(SopRules):
    """SOP without a source of instances, for a caller who has maps of their own."""

    def planners(self) -> dict[str, Policy]:
        return {"greedy": greedy(self), "beam": beam(self)}

    def draw_instance(self, axes: "Axes", instance: CityMap) -> np.ndarray:
        positions = np.array(instance.positions)
        axes.plot(*positions[DEPOT], "ks", label="depot")
        return np.array([*positions.T, 10 + 150 * np.array(instance.profits) ** 3])


@settings
class SopConfig(FileSettings, Sop):
    """SOP on generated maps, or on one map from a file."""

    problem: Literal["sop"] = "sop"
    instance: str = ""  # The path of a map's file, which replaces the generator.
    num_nodes: NodeCount = 500
    min_profit: NonNegative = 0.5
    max_profit: NonNegative = 1.0
    neighbours: Size = 8  # Each city has this many in the graph that agents observe.

    def __post_init__(self) -> None:
        if self.min_profit > self.max_profit:
            raise InputError(f"min_profit is above max_profit ({self.max_profit:g})")

    def instances(self) -> Instances:
        if self.instance:
            places = self.places()
            if len(places.labels) < 2:
                raise InputError(f"{self.instance} has no place but the depot")
            say_what_was_read(self.instance, *places.notes, *_unused_columns(places))
            order = depot_first(len(places.labels), places.depot)
            positions, profits = places.positions[order], places.profits[order]
            city_map = CityMap.from_any_units(positions, profits, self.neighbours)
            return Pool.of(city_map.with_lengths(places.distances[np.ix_(order, order)]))
        return RandomMaps(self.num_nodes, self.min_profit, self.max_profit, self.neighbours)

    def places(self) -> Places:
        """Reads the file that `instance` names."""
        return read_places(self.instance, self.read_options())

    def resized(self, num_nodes: int, real_nodes: int) -> "SopConfig":
        """The budget stays as it is, because the crowding penalty counts cities."""
        return dataclasses.replace(self, instance="", num_nodes=num_nodes)

    def implied_settings(self) -> dict[str, float]:
        """A user's map has no crowding or drift, and its file may give a limit."""
        if not self.instance:
            return {}
        places = self.places()
        implied = {"crowding": 0.0, "drift": 0.0, "profit_floor": 0.0}
        if places.limit:
            limit = places.limit / (places.distances.max() or 1)
            implied |= {"horizon": 1, "budget": len(places.labels), "limit": float(limit)}
        return implied

    def node_labels(self) -> list[str] | None:
        if not self.instance:
            return None
        places = self.places()
        return [places.labels[i] for i in depot_first(len(places.labels), places.depot)]

    def setting_title(self) -> str:
        name = f"SOP on {self.instance}" if self.instance else "SOP"
        return f"{name} with limit {self.limit:g}"


def _unused_columns(places: Places) -> list[str]:
    held = {"durations": places.duration, "hours": places.open, "routes and end": places.end}
    held["required places"] = places.required
    names = ", ".join(name for name, value in held.items() if value is not None)
    return [f"warning: its {names} are not used here, but only by goalzero-plan"] if names else []
