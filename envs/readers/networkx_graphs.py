"""Graphs in memory, and GML and GEXF, which networkx reads. It is slow to import."""

import io
import itertools
from typing import Any

from envs.readers.network import Edges
from envs.readers.options import ReadOptions
from envs.readers.records import Link, from_records
from envs.readers.text import reading_as
from envs.support.validation import InputError

_TO_GRAPHML = "; save it as GraphML"


def from_networkx(graph: Any, options: ReadOptions, by_label: bool = False) -> Edges:
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise InputError(f"expected a path or a networkx graph, not {type(graph).__name__}")
    default, both_ways = graph.graph.get("edge_default"), not graph.is_directed()
    default = default if isinstance(default, dict) else {}
    links = [Link(a, b, both_ways, default | data) for a, b, data in graph.edges(data=True)]
    return from_records(dict(graph.nodes(data=True)), links, options, by_label)


def parse_gml(text: str, options: ReadOptions) -> Edges:
    import networkx as nx

    with reading_as("GML", _TO_GRAPHML):
        graph = nx.parse_gml(text, label=None)
    # GML's numbers need a point, so networkx returns igraph's `p 1e-04` as p = 1 and e = -4.
    for *_, attributes in graph.edges(data=True):
        for name, following in itertools.pairwise(list(attributes)):
            if following == "e" and isinstance(attributes[name], int):
                if isinstance(attributes["e"], list):
                    raise InputError(f"an edge has several numbers such as 1e-04{_TO_GRAPHML}")
                if isinstance(attributes["e"], int) and attributes["e"] < 0:
                    attributes[name] = f"{attributes[name]}e{attributes.pop('e')}"
    return from_networkx(graph, options, by_label=True)


def parse_gexf(content: str | bytes, options: ReadOptions) -> Edges:
    import networkx as nx

    with reading_as("GEXF", _TO_GRAPHML):
        graph = nx.read_gexf(
            io.StringIO(content) if isinstance(content, str) else io.BytesIO(content)
        )
    edges = from_networkx(graph, options, by_label=True)
    if graph.graph.get("mode") == "dynamic":
        edges.notes.append("it is dynamic; its times are not used, so every tie counts")
    return edges
