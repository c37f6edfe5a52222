"""Nodes and edges with named attributes, as GML, GraphML, GEXF, Pajek and networkx hold them."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from envs.readers.cells import normalise, number, unused
from envs.readers.columns import find_column
from envs.readers.network import Edges
from envs.readers.options import ReadOptions
from envs.support.validation import InputError, unknown

Attributes = Mapping[Any, Any]


class Link(NamedTuple):
    tail: Hashable
    head: Hashable
    both_ways: bool
    attributes: Attributes


def from_records(
    nodes: Mapping[Any, Attributes], links: list[Link], options: ReadOptions, by_label: bool = True
) -> Edges:
    """`nodes` are by their ids. An id that only a link has is a node too."""
    nodes = dict(nodes) | {end: {} for link in links for end in link[:2] if end not in nodes}
    labels, naming = _labels(nodes, options) if by_label else ([], None)
    labels = labels or [normalise(str(node)) for node in nodes]
    if len(set(labels)) < len(labels):
        raise InputError("two nodes have the same label when written as text")
    index = {node: i for i, node in enumerate(nodes)}
    ends = np.array([(index[link.tail], index[link.head]) for link in links], int).reshape(-1, 2)
    both_ways = np.array([link.both_ways for link in links], bool)
    edges = Edges(labels, ends, both_ways=both_ways)
    if both_ways.any() and not both_ways.all():
        edges.direction = "undirected where it says so"
    else:
        edges.direction = f"{'un' * bool(both_ways.any())}directed, as the graph says"
    if by_label:
        known_by = f"{naming}s" if naming else "ids, for want of distinct labels"
        edges.notes.append(f"nodes are known by their {known_by}")
    edges.notes += unused("node attributes", (n for n in _names(nodes.values()) if n != naming))
    _take_numbers(edges, [link.attributes for link in links], options)
    return edges


def _labels(nodes: dict[Any, Attributes], options: ReadOptions) -> tuple[list[str], str | None]:
    asked = options.named_columns.get("name")
    for name in ("label", "name", "Label", "Name") if asked is None else filter(None, [asked]):
        labels = [normalise(str(attributes.get(name, ""))) for attributes in nodes.values()]
        if all(labels) and len(set(labels)) == len(labels):
            return labels, name
        if asked:
            raise InputError(f"the attribute {asked!r} must give each node its own name")
    return [], None


def _take_numbers(edges: Edges, rows: list[Attributes], options: ReadOptions) -> None:
    names, asked = _names(rows), options.named_columns

    def find(role: str) -> str | None:
        if role not in asked:
            return None if (found := find_column(names, role)) is None else names[found]
        if asked[role] and asked[role] not in names:
            raise unknown("edge attribute", asked[role], names or ["in-degree"])
        return asked[role] or None

    def values(name: str) -> np.ndarray:
        return np.array([number(str(row.get(name, "")).strip()) for row in rows])

    wanted = options.probability is None or "probability" in asked
    if probability := find("probability") if wanted else None:
        edges.set_probabilities(values(probability), f"the attribute {probability!r}", probability)
    elif weight := find("weight"):
        edges.drop_weightless(values(weight), repr(weight))
    edges.notes += unused("edge attributes", (name for name in names if name != probability))


def _names(rows: Any) -> list[str]:
    return sorted({name for row in rows for name in row if isinstance(name, str)})
