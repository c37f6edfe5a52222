"""GML, GraphML and graphs in memory, all through networkx."""

import re
import warnings
from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np

from envs.readers.labels import normalise
from envs.readers.network import PROBABILITY_NAMES, Edges, GraphOptions
from envs.readers.table import number
from envs.support.validation import InputError, unknown


def parse_gml(lines: list[str], options: GraphOptions) -> Edges:
    # networkx wants ASCII, and refuses a repeated edge unless the graph says that it has some.
    text = "\n".join(lines).encode("ascii", "xmlcharrefreplace").decode()
    text = re.sub(r"\bmultigraph\s+0\b", "", text)
    if not re.search(r"\bmultigraph\s+1\b", text):
        text = re.sub(r"(?m)(^|\s)graph\s*\[", r"\1graph [ multigraph 1 ", text, count=1)
    return _from_file(lambda: nx.parse_gml(text, label=None), "GML", options)


def parse_graphml(lines: list[str], options: GraphOptions) -> Edges:
    text = "\n".join(lines).lstrip()
    if "<!ENTITY" in text:
        raise InputError("it defines XML entities, which GraphML has no use for")
    return _from_file(lambda: nx.parse_graphml(text, force_multigraph=True), "GraphML", options)


def from_networkx(graph: Any, options: GraphOptions, labels: list[str] | None = None) -> Edges:
    if not isinstance(graph, nx.Graph):
        raise InputError(f"expected a path or a networkx graph, not {type(graph).__name__}")
    labels = labels or [normalise(str(node)) for node in graph]
    if len(set(labels)) < len(labels):
        raise InputError("two nodes have the same label when written as text")
    index, rows = {node: i for i, node in enumerate(graph)}, list(graph.edges(data=True))
    ends = np.array([(index[tail], index[head]) for tail, head, _ in rows], int).reshape(-1, 2)
    directed = graph.is_directed()
    direction = f"{'un' * (not directed)}directed, as the graph says"
    edges = Edges(labels, ends, both_ways=not directed, direction=direction)
    if name := _probability_attribute(rows, options):
        default = graph.graph.get("edge_default")
        default = default.get(name, "") if isinstance(default, dict) else ""
        edges.probabilities = np.array([number(str(row[2].get(name, default))) for row in rows])
        edges.probability_source = f"the attribute {name!r}"
        for pair in ends[~((edges.probabilities >= 0) & (edges.probabilities <= 1))][:1]:
            tail, head = (labels[end] for end in pair)
            raise InputError(f"the edge from {tail!r} to {head!r} has no {name} from 0 to 1")
    return edges


def _probability_attribute(rows: list[tuple], options: GraphOptions) -> str | None:
    names = sorted({name for _, _, data in rows for name in data if isinstance(name, str)})
    if options.column and options.column not in names:
        raise unknown("edge attribute", options.column, names or ["in-degree"])
    if options.probability is not None:
        return options.column
    return next((name for name in names if name.casefold() in PROBABILITY_NAMES), None)


def _from_file(parse: Callable[[], Any], kind: str, options: GraphOptions) -> Edges:
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = parse()
    except Exception as error:  # networkx lets many types through for a malformed file
        reason = " ".join(str(error).split())[:120]
        raise InputError(f"it is not valid {kind}: {reason}") from None
    for attribute in ("label", "name"):
        labels = [normalise(str(value)) for _, value in graph.nodes(data=attribute, default="")]
        if all(labels) and len(set(labels)) == len(labels):
            edges = from_networkx(graph, options, labels)
            edges.notes.append(f"nodes are known by their {attribute}s")
            return edges
    edges = from_networkx(graph, options)
    edges.notes.append("nodes are known by their ids, for want of distinct labels")
    return edges
