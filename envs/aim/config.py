"""AIM's rules together with where its graphs come from."""

import dataclasses
import math
from typing import Annotated, Literal

from pydantic import Field

from envs.aim.generators import GraphKind, RandomGraphs
from envs.aim.graph import Graph
from envs.aim.rules import Aim
from envs.instances import Instances, Pool
from envs.readers.files import read_network
from envs.readers.network import GraphOptions, Network
from envs.validation import Fraction, InputError, NodeCount, Positive, Size, settings


@settings
class AimConfig(Aim):
    """The environment, and its instances."""

    problem: Literal["aim"] = "aim"
    instance: str = ""  # a graph's file, which replaces the generator
    undirected: bool = False  # whatever that file says
    probability: str = ""  # of its arcs: a column's name, a number, or in-degree
    num_nodes: NodeCount = 500
    generator: GraphKind = "erdos-renyi"
    mean_degree: Positive = 5.0
    exponent: Annotated[float, Field(gt=1.5)] = 2.5  # of `power-law` degrees
    communities: Size = 5
    mixing: Fraction = 0.1  # the part of `community` arcs that ignore the blocks

    def __post_init__(self) -> None:
        if not self.instance and self.mean_degree >= self.num_nodes:
            raise InputError(
                f"num_nodes ({self.num_nodes}) must be above mean_degree ({self.mean_degree:g})"
            )

    def instances(self) -> Instances:
        if self.instance:
            arcs = self.network()
            graph = Graph.from_arcs(len(arcs.labels), arcs.tails, arcs.heads, arcs.probabilities)
            return Pool.of(graph)
        return RandomGraphs(
            self.num_nodes,
            self.generator,
            self.mean_degree,
            self.exponent,
            self.communities,
            self.mixing,
        )

    def network(self) -> Network:
        """The contents of `instance`."""
        return read_network(self.instance, GraphOptions(self.undirected, self.probability or None))

    def resized(self, num_nodes: int, real_nodes: int) -> "AimConfig":
        """The like problem on generated graphs of another size: the same seeds per node."""
        budget = math.ceil(self.budget * num_nodes / real_nodes)
        return dataclasses.replace(self, instance="", num_nodes=num_nodes, budget=budget)
