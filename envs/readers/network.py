"""A user's graph, whatever its file was."""

import dataclasses
import unicodedata
from typing import ClassVar

import numpy as np

from envs.readers.cells import check_labels, listed, quoted
from envs.readers.options import ReadOptions
from envs.readers.text import check_size
from envs.support.validation import InputError

MAX_NODES = 20_000_000


@dataclasses.dataclass
class Edges:
    """The ties as a file lists them, with their loops and repeats."""

    labels: list[str]
    ends: np.ndarray  # [rows, 2] indices of labels
    both_ways: np.ndarray | bool = False  # [rows], or one value for all
    kinds: np.ndarray | int = 0  # [rows] indices, or one value for all
    kept: np.ndarray | bool = True  # [rows], or one value for all
    probabilities: np.ndarray | None = None  # [rows]
    probability_source: str = ""
    direction: str = "directed, since the file does not say otherwise"
    notes: list[str] = dataclasses.field(default_factory=list)

    def take_probabilities(self, values: np.ndarray, source: str) -> None:
        for row in np.flatnonzero(~are_probabilities(values)):
            tail, head = (quoted(self.labels[end]) for end in self.ends[row])
            raise InputError(
                f"the tie from {tail} to {head} has no probability from 0 to 1 in {source}; "
                "to do without, give --probability=in-degree"
            )
        self.probabilities, self.probability_source = values, source

    def take_weights(self, weights: np.ndarray, source: str) -> None:
        """Drops each tie of weight 0, which carries nothing. Its nodes stay."""
        self.kept = weights != 0
        if dropped := np.sum(weights == 0):
            self.notes.append(f"{dropped:,} ties dropped, since they have 0 in {source}")
        if negative := np.sum(weights < 0):
            self.notes.append(f"{negative:,} ties are negative in {source}, and count like others")

    def take_entries(self, entries: np.ndarray, options: ReadOptions) -> None:
        """A matrix holds probabilities if its entries are all from 0 to 1, and else weights."""
        if (asked := options.named_columns.get("probability")) not in (None, "", "weight"):
            raise InputError(f"its numbers are called 'weight', so none is {quoted(asked)}")
        fractions = are_probabilities(entries).all() and np.any(entries % 1)
        if asked or (fractions and options.probability is None):
            self.take_probabilities(entries, "its entries")
        else:
            self.take_weights(entries, "its entries")
            if np.any((entries != 0) & (entries != 1)):
                self.notes.append("its entries are weights, which are not used")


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
    check_size(count, MAX_NODES, "nodes")
    return [str(node) for node in range(1, count + 1)]


def make_network(edges: Edges, options: ReadOptions) -> Network:
    count, ends = len(edges.labels), edges.ends.astype(np.int64)
    if not count:
        raise InputError("there are no arcs in it")
    check_labels(edges.labels)
    loops = ends[:, 0] == ends[:, 1]
    stated = np.flatnonzero(~loops & edges.kept)
    mirrored = np.flatnonzero(~loops & edges.kept & (edges.both_ways | options.undirected))
    keys = np.concatenate([ends[stated] @ [count, 1], ends[mirrored] @ [1, count]])
    distinct, arcs = np.unique(keys, return_inverse=True)
    tails, heads = (part.astype(np.int32) for part in np.divmod(distinct, count))

    given, source = edges.probabilities, edges.probability_source
    if options.constant is not None:
        given, source = np.full(len(ends), options.constant), f"{options.constant:g}, as asked"
    if given is None:
        probabilities = 1 / np.bincount(heads, minlength=count)[heads]
        source = "; ".join(filter(None, ["1 / in-degree", source]))
    else:
        rows = np.concatenate([stated, mirrored])
        kinds = np.broadcast_to(edges.kinds, len(ends))[rows]
        probabilities, separate = _chance_of_any_tie(arcs, kinds, given[rows], stated.size)
        if separate:
            source += (
                f"; {separate:,} repeats differ in kind or probability, so are further chances"
            )
    notes = [
        f"{count:,} nodes and {tails.size:,} arcs",
        "undirected, as asked" if options.undirected else edges.direction,
        *edges.notes,
        *_lookalikes(edges.labels),
        f"{loops.sum():,} loops dropped, {keys.size - tails.size:,} repeats merged",
        f"probabilities: {source}",
    ]
    return Network(
        edges.labels, tails, heads, probabilities.astype(np.float32), notes, given is None
    )


def _chance_of_any_tie(
    arcs: np.ndarray, kinds: np.ndarray, chances: np.ndarray, stated: int
) -> tuple[np.ndarray, int]:
    """Returns each arc's probability, and how many ties share their arc with an earlier one.

    Rows that differ in kind or probability are independent ties, and equal rows are one tie.
    The first `stated` rows are the file's own. A later row mirrors one of those, and counts only
    if the file does not state that direction itself.
    """
    keys = arcs * (kinds.max(initial=0) + 1) + kinds
    counted = np.concatenate([np.ones(stated, bool), ~np.isin(keys[stated:], keys[:stated])])
    rows = np.flatnonzero(counted)[np.lexsort([chances[counted], keys[counted]])]
    ties = rows[(np.diff(keys[rows], prepend=-1) != 0) | (np.diff(chances[rows], prepend=-1) != 0)]
    failure = np.ones(arcs.max(initial=-1) + 1)
    np.multiply.at(failure, arcs[ties], 1 - chances[ties])
    return 1 - failure, ties.size - failure.size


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
