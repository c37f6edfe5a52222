"""A user's graph, whatever its file was."""

import dataclasses
import unicodedata
from typing import ClassVar

import numpy as np

from envs.readers.cells import check_labels, listed, quoted
from envs.readers.options import ReadOptions
from envs.support.validation import InputError

MAX_NODES = 20_000_000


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

    def drop_weightless(self, weights: np.ndarray, source: str) -> None:
        """A tie of weight 0 carries nothing. Its nodes stay."""
        if not (kept := weights != 0).all():
            self.both_ways = np.broadcast_to(self.both_ways, kept.shape)[kept]
            self.ends = self.ends[kept]
            self.notes.append(f"{np.sum(~kept):,} ties dropped, since their {source} is 0")
        if negative := np.sum(weights < 0):
            self.notes.append(f"{negative:,} ties whose {source} is negative count like the others")

    def take_entries(self, entries: np.ndarray, options: ReadOptions) -> None:
        """A matrix holds probabilities if its entries are all from 0 to 1, and else weights."""
        valid = are_probabilities(entries)
        if asked := options.named_columns.get("probability"):
            if asked != "weight":
                raise InputError(f"its numbers are called 'weight', so none is {quoted(asked)}")
            self.set_probabilities(entries, "its entries", "entry")
        elif options.probability is None and valid.all() and np.any(entries % 1):
            self.set_probabilities(entries, "its entries", "entry")
        else:
            self.drop_weightless(entries, "entry")
            if np.any((entries != 0) & (entries != 1) & ~np.isnan(entries)):
                self.notes.append("its entries are weights, which are not used")

    def set_probabilities(self, values: np.ndarray, source: str, name: str) -> None:
        for pair in self.ends[~are_probabilities(values)][:1]:
            tail, head = (quoted(self.labels[end]) for end in pair)
            raise InputError(f"the edge from {tail} to {head} has no {name} from 0 to 1")
        self.probabilities, self.probability_source = values, source


@dataclasses.dataclass(frozen=True)
class Network:
    """Distinct arcs without loops, in the order of their tails."""

    noun: ClassVar[str] = "network"

    labels: list[str]
    tails: np.ndarray  # [E]
    heads: np.ndarray  # [E]
    probabilities: np.ndarray  # [E]
    notes: list[str]  # what was read, and what was assumed
    by_in_degree: bool = False  # whether the probabilities are 1 / in-degree

    def facts(self) -> dict[str, object]:
        return {"arcs": self.tails.size}


def are_probabilities(values: np.ndarray) -> np.ndarray:
    return (values >= 0) & (values <= 1)


def numbered_labels(count: int) -> list[str]:
    if count > MAX_NODES:
        raise InputError(f"it has more than the limit of {MAX_NODES:,} nodes")
    return [str(node) for node in range(1, count + 1)]


def make_network(edges: Edges, options: ReadOptions) -> Network:
    count, ends = len(edges.labels), edges.ends.astype(np.int64)
    if not count:
        raise InputError("there are no arcs in it")
    check_labels(edges.labels)
    proper = np.flatnonzero(ends[:, 0] != ends[:, 1])
    both_ways = np.broadcast_to(edges.both_ways | np.bool_(options.undirected), len(ends))
    mirrored = proper[both_ways[proper]]
    keys = np.concatenate([ends[proper] @ [count, 1], ends[mirrored] @ [1, count]])
    distinct, first, arc_of_row = np.unique(keys, return_index=True, return_inverse=True)
    tails, heads = (part.astype(np.int32) for part in np.divmod(distinct, count))

    doubts = _lookalikes(edges.labels)
    if options.constant is not None:
        probabilities = np.full(tails.size, options.constant)
        source = f"{options.constant:g}, as asked"
    elif edges.probabilities is not None:
        listed_ones = edges.probabilities[np.concatenate([proper, mirrored])]
        probabilities, source = listed_ones[first], edges.probability_source
        if others := np.sum(listed_ones != probabilities[arc_of_row]):
            doubts.append(f"{others:,} repeats have another probability; the first counts")
    else:
        probabilities = 1 / np.bincount(heads, minlength=count)[heads]
        source = "; ".join(filter(None, ["1 / in-degree", edges.probability_source]))
    notes = [
        f"{count:,} nodes and {tails.size:,} arcs",
        "undirected, as asked" if options.undirected else edges.direction,
        *edges.notes,
        *doubts,
        f"{len(ends) - proper.size:,} loops dropped, {keys.size - tails.size:,} repeats merged",
        f"probabilities: {source}",
    ]
    by_in_degree = options.constant is None and edges.probabilities is None
    return Network(
        edges.labels, tails, heads, probabilities.astype(np.float32), notes, by_in_degree
    )


def _lookalikes(labels: list[str]) -> list[str]:
    """Labels are text, so `ann` is not `Ann`. But one of the two is often a slip."""
    first: dict[str, str] = {}
    pairs = []
    for label in labels:
        if len(label) > 1 and not (label.isdigit() and label.isascii()):
            key = " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".").split())
            if first.setdefault(key, label) != label:
                pairs.append(f"{quoted(first[key])} and {quoted(label)}")
    return [f"warning: these look alike, and are different nodes: {listed(pairs)}"] if pairs else []
