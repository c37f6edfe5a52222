"""Graphs in memory, and GML, which networkx reads."""

import re
import warnings
from typing import Any

import networkx as nx

from envs.readers.network import Edges
from envs.readers.options import ReadOptions
from envs.readers.records import Link, from_records
from envs.readers.text import check_depth
from envs.support.validation import InputError

# networkx ends a number without a point at its e, so that igraph's 1e-04 would be 1.
_STRING_OR_EXPONENT = re.compile(r'"[^"]*"|#.*|(?<![\w.])(\d+)(?=[eE][-+]?\d)')
_STRING_OR_BRACKET = re.compile(r'"[^"]*"|#.*|[\[\]]')
_STRING_OR_GRAPH = re.compile(r'"[^"]*"|#.*|(?<!\S)(graph\s*\[)|\b(multigraph\s+[01])\b')


def parse_gml(lines: list[str], options: ReadOptions) -> Edges:
    text, depth = "\n".join(lines), 0
    for match in _STRING_OR_BRACKET.finditer(text):
        depth = check_depth(depth + (match[0] == "[") - (match[0] == "]"))
    # networkx wants ASCII, and refuses a repeated edge unless the graph says that it has some.
    text = text.encode("ascii", "xmlcharrefreplace").decode()
    text = _STRING_OR_EXPONENT.sub(_with_point, text)
    text = _STRING_OR_GRAPH.sub(_as_multigraph, text)
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = nx.parse_gml(text, label=None)
    except Exception as error:  # networkx lets many types through for a malformed file
        reason = " ".join(str(error).split())[:120]
        raise InputError(f"it is not valid GML: {reason}") from None
    return from_networkx(graph, options, by_label=True)


def from_networkx(graph: Any, options: ReadOptions, by_label: bool = False) -> Edges:
    if not isinstance(graph, nx.Graph):
        raise InputError(f"expected a path or a networkx graph, not {type(graph).__name__}")
    default, both_ways = graph.graph.get("edge_default"), not graph.is_directed()
    default = default if isinstance(default, dict) else {}
    links = [Link(a, b, both_ways, default | data) for a, b, data in graph.edges(data=True)]
    return from_records(dict(graph.nodes(data=True)), links, options, by_label)


def _with_point(match: re.Match) -> str:
    if match[0].startswith('"'):
        return match[0].replace("\n", " ")  # networkx takes few of the ways to break a string
    return f"{match[1]}.0" if match[1] else ""


def _as_multigraph(match: re.Match) -> str:
    return "graph [ multigraph 1 " if match[1] else "" if match[2] else match[0]
