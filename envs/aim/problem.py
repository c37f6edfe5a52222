"""AIM as a whole problem: its rules with its planners, and the source of its graphs."""

import dataclasses
import math
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from envs.aim.generators import GraphKind, RandomGraphs
from envs.aim.graph import Graph
from envs.aim.rules import AimRules
from envs.aim.seeding import degree, heuristic, mean_field, score
from envs.base import Policy
from envs.instances import Instances, Pool
from envs.readers.files import read_network
from envs.readers.network import Network
from envs.readers.options import FileSettings, say_what_was_read
from envs.schedules import average, halving, normal, static
from envs.support.validation import Fraction, InputError, NodeCount, Positive, Size, settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@settings
class Aim(AimRules):
    """AIM without a source of instances, for a caller who has graphs of their own."""

    yardstick = "average-score"

    def planners(self) -> dict[str, Policy]:
        heuristics = {
            f"{schedule.__name__}-{rule.__name__}": heuristic(self, schedule, rule)
            for schedule in (average, static, normal)
            for rule in (degree, score)
        }
        return heuristics | {
            "mean-field": mean_field(self),
            "mean-field-halving": mean_field(self, halving),
        }

    def draw_instance(self, axes: "Axes", instance: Graph) -> np.ndarray:
        import networkx as nx  # It is slow to import.

        arcs = np.array([instance.tails, instance.heads]).T[np.array(instance.probabilities) > 0]
        graph = nx.empty_graph(instance.num_nodes, nx.DiGraph)
        graph.add_edges_from(arcs.tolist())
        positions = np.array(list(nx.spring_layout(graph.to_undirected(), seed=0).values()))
        axes.plot(*positions[arcs].T, color="0.88", lw=0.5, zorder=0)
        return np.array([*positions.T, [10 + 14 * count for _, count in graph.out_degree]])


@settings
class AimConfig(FileSettings, Aim):
    """AIM on generated graphs, or on one graph from a file."""

    problem: Literal["aim"] = "aim"
    instance: str = ""  # The path of a graph's file, which replaces the generator.
    undirected: bool = False  # Whether each edge in that file goes both ways.
    probability: str = ""  # Its arcs' probabilities: a column's name, a number, or in-degree.
    num_nodes: NodeCount = 500
    generator: GraphKind = "erdos-renyi"
    mean_degree: Positive = 5.0
    exponent: Annotated[float, Field(gt=1.5)] = 2.5  # The exponent of `power-law` degrees.
    communities: Size = 5
    mixing: Fraction = 0.1  # The fraction of `community` arcs that ignore the communities.

    def __post_init__(self) -> None:
        if not self.instance and self.mean_degree >= self.num_nodes:
            raise InputError(f"num_nodes must be above mean_degree ({self.mean_degree:g})")

    def instances(self) -> Instances:
        if self.instance:
            arcs = self.network()
            say_what_was_read(self.instance, *arcs.notes)
            graph = Graph.from_arcs(len(arcs.labels), arcs.tails, arcs.heads, arcs.probabilities)
            return Pool.of(graph)
        return RandomGraphs(*(getattr(self, f.name) for f in dataclasses.fields(RandomGraphs)))

    def network(self) -> Network:
        """Reads the file that `instance` names."""
        options = self.read_options(undirected=self.undirected, probability=self.probability)
        return read_network(self.instance, options)

    def resized(self, num_nodes: int, real_nodes: int) -> "AimConfig":
        """The budget shrinks with the graphs, so that there are as many seeds for each node."""
        budget = math.ceil(self.budget * num_nodes / real_nodes)
        return dataclasses.replace(self, instance="", num_nodes=num_nodes, budget=budget)

    def node_labels(self) -> list[str] | None:
        return self.network().labels if self.instance else None

    def setting_title(self) -> str:
        return f"AIM on {self.instance or f'{self.generator} graphs'}"
