"""A user's graph, whatever its file was."""

import dataclasses
from typing import ClassVar

import numpy as np

from envs.readers.cells import check_labels, folded, listed, quoted
from envs.readers.options import ReadOptions
from envs.readers.text import check_size
from envs.support.validation import InputError, Json

MAX_NODES = 20_000_000


@dataclasses.dataclass
class Edges:
    """The ties as a file lists them, with their loops and repeats."""

    labels: list[str]
    ends: np.ndarray  # [rows, 2] indices of labels
    both_ways: np.ndarray | bool = False  # [rows], or one value for all
    kinds: np.ndarray | None = None  # [rows] text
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
    # If ties have kinds, an arc stands for one tie of each kind that joins its ends.
    tie_arcs: np.ndarray | None = None  # [T] indices of arcs
    tie_kinds: np.ndarray | None = None  # [T] text
    tie_probabilities: np.ndarray | None = None  # [T] unused if they follow the in-degree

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
    rows, kind_notes = np.concatenate([stated, mirrored]), []
    names, kinds = np.array([""]), np.zeros(1, int)
    if edges.kinds is not None and rows.size:
        spellings, of_spelling = np.unique(edges.kinds[rows], return_inverse=True)
        names, kinds = np.unique(list(map(folded, spellings.tolist())), return_inverse=True)
        kinds = kinds[of_spelling]
        kind_notes.append(f"kinds of tie: {listed(map(quoted, names))}")
    ties: Json = {}
    if given is not None or kind_notes:
        pairs, of_row = np.unique(arcs * names.size + kinds, return_inverse=True)
        chances = np.zeros(rows.size) if given is None else given[rows]
        counted = _distinct_rows(of_row, chances, stated.size)
        chances = chance_of_any(of_row[counted], chances[counted])
        probabilities = chance_of_any(tie_arcs := pairs // names.size, chances)
        if given is not None and (more := counted.size - tails.size):
            source += f"; {more:,} repeats differ in kind or probability, so are further chances"
        if kind_notes:
            ties = {"tie_arcs": tie_arcs, "tie_kinds": names[pairs % names.size]}
            ties["tie_probabilities"] = chances
    if given is None:
        probabilities = 1 / np.bincount(heads, minlength=count)[heads]
        source = "; ".join(filter(None, ["1 / in-degree", source]))
    notes = [
        f"{count:,} nodes and {tails.size:,} arcs",
        "undirected, as asked" if options.undirected else edges.direction,
        *edges.notes,
        *kind_notes,
        *_lookalikes(edges.labels),
        f"{loops.sum():,} loops dropped, {keys.size - tails.size:,} repeats merged",
        f"probabilities: {source}",
    ]
    probabilities = probabilities.astype(np.float32)
    return Network(edges.labels, tails, heads, probabilities, notes, given is None, **ties)


def chance_of_any(groups: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """For each group from 0 on, the chance that one of its independent tries succeeds."""
    failure = np.ones(groups.max(initial=-1) + 1)
    np.multiply.at(failure, groups, 1 - chances.astype(float))
    return 1 - failure


def _distinct_rows(ties: np.ndarray, chances: np.ndarray, stated: int) -> np.ndarray:
    """Rows of one tie that differ in probability are separate chances, and equal rows are one.

    The first `stated` rows are the file's own. A later row mirrors one of those, and counts only
    if the file does not state that direction itself.
    """
    counted = np.concatenate([np.ones(stated, bool), ~np.isin(ties[stated:], ties[:stated])])
    rows = np.flatnonzero(counted)[np.lexsort([chances[counted], ties[counted]])]
    return rows[(np.diff(ties[rows], prepend=-1) != 0) | (np.diff(chances[rows], prepend=-1) != 0)]


def _lookalikes(labels: list[str]) -> list[str]:
    """Labels are text, so `ann` is not `Ann`. But one of the two is often a slip."""
    first: dict[str, str] = {}
    pairs = []
    for label in labels:
        if len(label) > 1 and not (label.isdigit() and label.isascii()):
            key = folded(label)
            if first.setdefault(key, label) != label:
                pairs.append(f"{quoted(first[key])} and {quoted(label)}")
    return [f"warning: these look alike, and are different nodes: {listed(pairs)}"] if pairs else []
