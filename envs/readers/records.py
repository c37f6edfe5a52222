"""Nodes and edges with named attributes, as GML, GraphML, GEXF, Pajek and networkx hold them."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from envs.readers.cells import normalise, number, unused
from envs.readers.columns import columns_for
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
    """`nodes` maps each id to its attributes. An id that only a link has is a node too."""
    nodes = dict(nodes) | {end: {} for link in links for end in link[:2] if end not in nodes}
    naming = _naming_attribute(nodes, options) if by_label else None
    labels = [normalise(str(nodes[node][naming] if naming else node)) for node in nodes]
    if len(set(labels) - {""}) < len(labels):
        raise InputError("each node needs a label of its own, when labels are written as text")
    index = {node: i for i, node in enumerate(nodes)}
    ends = np.array([(index[link.tail], index[link.head]) for link in links], int).reshape(-1, 2)
    edges = Edges(labels, ends, both_ways := np.array([link.both_ways for link in links], bool))
    edges.direction = "directed, as the graph says"
    if both_ways.any():
        edges.direction = f"undirected{', as the graph' if both_ways.all() else ' where it'} says"
    if by_label:
        edges.notes.append(f"nodes are known by their {naming or 'id'}s")
    edges.notes += unused("node attributes", (n for n in _names(nodes.values()) if n != naming))
    _take_attributes(edges, [link.attributes for link in links], options)
    return edges


def _naming_attribute(nodes: dict[Any, Attributes], options: ReadOptions) -> str | None:
    asked = options.named_columns.get("name")
    for name in ("label", "name", "Label", "Name") if asked is None else filter(None, [asked]):
        labels = {
            attributes.get(name)
            for attributes in nodes.values()
            if isinstance(attributes.get(name), str | int | float)
        }
        if len(labels - {""}) == len(nodes):
            return name
        if asked:
            raise InputError(f"the attribute {asked!r} must give each node its own name")
    return None


def _take_attributes(edges: Edges, rows: list[Attributes], options: ReadOptions) -> None:
    names, asked = _names(rows), options.named_columns

    def find(role: str) -> str | None:
        if asked.get(role) and asked[role] not in names:
            raise unknown("edge attribute", asked[role], names or ["in-degree"])
        return asked.get(role, next((names[i] for i in columns_for(names, role)), None))

    def cells(name: str) -> list[str]:
        return [str(row.get(name, "")).strip() for row in rows]

    wanted = options.probability is None or "probability" in asked
    if probability := find("probability") if wanted else None:
        values = np.array(list(map(number, cells(probability))))
        edges.take_probabilities(values, f"the attribute {probability!r}")
    elif weight := find("weight"):
        edges.take_weights(np.array(list(map(number, cells(weight)))), repr(weight))
    if kind := find("kind"):
        edges.kinds = np.array(cells(kind))
    edges.notes += unused("edge attributes", (n for n in names if n not in (probability, kind)))


def _names(rows: Iterable[Attributes]) -> list[str]:
    return sorted({name for row in rows for name in row if isinstance(name, str)})
