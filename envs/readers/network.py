"""A user's graph, whatever its file was."""

import dataclasses
from typing import ClassVar

import numpy as np

from envs.support.validation import InputError

MAX_NODES = 20_000_000
PROBABILITY_NAMES = ("p", "prob", "probability")


@dataclasses.dataclass(frozen=True)
class GraphOptions:
    undirected: bool = False  # whatever the file says
    # A column's or an attribute's name, one number for all arcs, or "in-degree".
    probability: str | float | None = None

    def __post_init__(self) -> None:
        if self.constant is not None and not 0 <= self.constant <= 1:
            raise InputError(f"the probability {self.probability} is not from 0 to 1")

    @property
    def constant(self) -> float | None:
        try:
            return None if self.probability is None else float(self.probability)
        except ValueError:
            return None

    @property
    def column(self) -> str | None:
        """The column that was asked for by name."""
        named = self.constant is None and self.probability not in (None, "in-degree")
        return str(self.probability) if named else None


@dataclasses.dataclass
class Edges:
    """As a file lists them, with their loops and repeats."""

    labels: list[str]
    ends: np.ndarray  # [rows, 2] indices of labels
    probabilities: np.ndarray | None = None  # [rows]
    probability_source: str = ""
    both_ways: np.ndarray | bool = False  # [rows], or one for all
    direction: str = "directed, since the file does not say otherwise"
    notes: list[str] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(frozen=True)
class Network:
    """Distinct arcs without loops, in the order of their tails."""

    noun: ClassVar[str] = "network"

    labels: list[str]
    tails: np.ndarray  # [E]
    heads: np.ndarray  # [E]
    probabilities: np.ndarray  # [E]
    notes: list[str]  # what was read, and what was assumed

    def facts(self) -> dict[str, object]:
        return {"arcs": self.tails.size}


def make_network(edges: Edges, options: GraphOptions) -> Network:
    count, ends = len(edges.labels), edges.ends.astype(np.int64)
    if not count:
        raise InputError("there are no arcs in it")
    proper = np.flatnonzero(ends[:, 0] != ends[:, 1])
    both_ways = np.broadcast_to(edges.both_ways | np.bool_(options.undirected), len(ends))
    mirrored = proper[both_ways[proper]]
    keys = np.concatenate([ends[proper] @ [count, 1], ends[mirrored] @ [1, count]])
    distinct, first = np.unique(keys, return_index=True)
    tails, heads = (part.astype(np.int32) for part in np.divmod(distinct, count))

    if options.constant is not None:
        probabilities, source = (
            np.full(tails.size, options.constant),
            f"{options.constant:g}, as asked",
        )
    elif edges.probabilities is not None:
        probabilities = edges.probabilities[np.concatenate([proper, mirrored])[first]]
        source = edges.probability_source
    else:
        probabilities = 1 / np.bincount(heads, minlength=count)[heads]
        source = "; ".join(filter(None, ["1 / in-degree", edges.probability_source]))
    notes = [
        f"{count:,} nodes and {tails.size:,} arcs",
        "undirected, as asked" if options.undirected else edges.direction,
        *edges.notes,
        f"{len(ends) - proper.size:,} loops dropped, {keys.size - tails.size:,} repeats merged",
        f"probabilities: {source}",
    ]
    return Network(edges.labels, tails, heads, probabilities.astype(np.float32), notes)
