"""Graphs in memory, and the formats that graph libraries write, with one function for each.

networkx and SciPy are slow to import, so only the functions that use them import them.
"""

import ast
import io
import itertools
import re
from typing import Any
from xml.etree import ElementTree

import numpy as np

from envs.readers.cells import is_count, is_number, quoted
from envs.readers.network import Edges, numbered_labels
from envs.readers.options import ReadOptions
from envs.readers.records import Link, from_records
from envs.readers.sheet import TextSheet
from envs.readers.text import check_size, naming_errors, reading_as
from envs.support.validation import InputError

MAX_PAJEK_VERTICES = 2_000_000
TUPLE = r"\((?:[^()]|\([^()]*\))*+\)"

_PAJEK_TIES = ("*arcs", "*edges", "*arcslist", "*edgeslist")
_NUMPY_NUMBER = re.compile(r"np\.\w+(?=\()")
_REMEDY = "; save it as GraphML"


def from_networkx(graph: Any, options: ReadOptions, by_label: bool = False) -> Edges:
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise InputError(f"expected a path or a networkx graph, not {type(graph).__name__}")
    both_ways = not graph.is_directed()
    default = graph.graph.get("edge_default")  # GEXF's default attributes
    default = default if isinstance(default, dict) else {}
    links = [Link(a, b, both_ways, default | data) for a, b, data in graph.edges(data=True)]
    return from_records(dict(graph.nodes(data=True)), links, options, by_label)


def parse_gml(text: str, options: ReadOptions) -> Edges:
    import networkx as nx

    with reading_as("GML", _REMEDY):
        graph = nx.parse_gml(text, label=None)
    # GML's numbers need a point, so networkx returns igraph's `p 1e-04` as p = 1 and e = -4.
    for *_, attributes in graph.edges(data=True):
        for name, following in itertools.pairwise(list(attributes)):
            if following == "e" and isinstance(attributes[name], int):
                if isinstance(attributes["e"], list):
                    raise InputError(f"an edge has several numbers such as 1e-04{_REMEDY}")
                if isinstance(attributes["e"], int) and attributes["e"] < 0:
                    attributes[name] = f"{attributes[name]}e{attributes.pop('e')}"
    return from_networkx(graph, options, by_label=True)


def parse_gexf(content: str | bytes, options: ReadOptions) -> Edges:
    import networkx as nx

    file = io.StringIO(content) if isinstance(content, str) else io.BytesIO(content)
    with reading_as("GEXF", _REMEDY):
        graph = nx.read_gexf(file)
    edges = from_networkx(graph, options, by_label=True)
    if graph.graph.get("mode") == "dynamic":
        edges.notes.append("it is dynamic; its times are not used, so every tie counts")
    return edges


def parse_graphml(content: str | bytes, options: ReadOptions) -> Edges:
    """networkx's reader refuses mixed directions and undeclared keys, so this walks the tree."""
    with reading_as("GraphML"):
        root = ElementTree.fromstring(content)
    if (count := len(root.findall("{*}graph"))) != 1:
        raise InputError(f"it holds {count} graphs; keep the one that is meant")
    if root.findall(".//{*}hyperedge") or root.findall(".//{*}locator"):
        raise InputError("it has a hyperedge or a locator; list each tie as an edge of two nodes")
    keys = root.findall("{*}key")
    names = {k.get("id"): k.get("attr.name") or k.get("yfiles.type") or k.get("id") for k in keys}
    defaults: dict[str, dict] = {"node": {}, "edge": {}}
    for key in keys:
        for kind, values in defaults.items():
            if key.get("for", "all") in (kind, "all") and key.findtext("{*}default"):
                values[names[key.get("id")]] = key.findtext("{*}default")

    def attributes(element: ElementTree.Element, kind: str) -> dict[Any, Any]:
        found = {data.get("key"): data.text or "" for data in element.findall("{*}data")}
        if drawn := element.findtext("{*}data//{*}NodeLabel"):  # yEd's label
            found["label"] = drawn
        return defaults[kind] | {names.get(key, key): value for key, value in found.items()}

    nodes = {node.get("id", ""): attributes(node, "node") for node in root.iterfind(".//{*}node")}
    links, usual = [], "undirected"
    for graph in root.iterfind(".//{*}graph"):  # nested graphs too
        if (usual := graph.get("edgedefault", usual).casefold()) not in ("directed", "undirected"):
            raise InputError("its edgedefault must be directed or undirected")
        for edge in graph.findall("{*}edge"):
            both_ways = edge.get("directed", usual).casefold() in ("false", "0", "undirected")
            ends = edge.get("source", ""), edge.get("target", "")
            links.append(Link(*ends, both_ways, attributes(edge, "edge")))
    return from_records(nodes, links, options)


def parse_pajek(text: str, options: ReadOptions) -> Edges:
    """networkx's reader drops all but the first section of ties, and files have several."""
    nodes: dict[str, dict[str, str]] = {}
    links: list[Link] = []
    section, relation = "", {}
    for row in TextSheet(text, " ").rows():
        first, *rest = row.cells
        with naming_errors(f"line {row.line}"):
            if first.casefold() == "*vertices" and not nodes and is_count(row.cell(1)):
                check_size(int(rest[0]), MAX_PAJEK_VERTICES, "vertices")
                nodes = {label: {"label": label} for label in numbered_labels(int(rest[0]))}
            elif first.startswith("*") and first.casefold() not in ("*network", *_PAJEK_TIES):
                raise InputError(
                    f"{quoted(first)} is not read; save one network, with lists of ties"
                )
            if first.startswith("*"):
                section, relation = first.casefold(), {"relation": rest[0]} if rest else {}
                continue
            is_tie = section in ("*arcs", "*edges")
            heads = [row.cell(1)] if is_tie else rest if section in _PAJEK_TIES else []
            for vertex in (first, *heads):
                if vertex not in nodes:
                    raise InputError(f"{quoted(vertex)} is not a vertex from 1 to {len(nodes)}")
        if section == "*vertices":  # what follows a label or a weight says how to draw it
            nodes[first]["label"] = row.cell(1) or first
        weight = {"weight": row.cell(2)} if is_tie and is_number(row.cell(2)) else {}
        links += [Link(first, head, "edges" in section, relation | weight) for head in heads]
    return from_records(nodes, links, options)


def parse_dict_list(text: str, options: ReadOptions) -> Edges:
    """Reads `Ann Bo {'p': 0.5}`. networkx writes tuples and NumPy numbers that it cannot read."""
    links = []
    for line, content in enumerate(map(str.strip, text.split("\n")), start=1):
        if not content or (content[0] in "#%" and not content.endswith("}")):
            continue
        ends, brace, rest = content.partition("{")
        separator = re.escape(ends[-1:] if brace and ends else " ")
        nodes = [node.strip() for node in re.findall(f"{TUPLE}|[^{separator}]+", ends)]
        with naming_errors(f"line {line}"), reading_as("networkx's edge list", _REMEDY):
            attributes = dict(ast.literal_eval("{" + _NUMPY_NUMBER.sub("", rest or "}")))
            if len(nodes) != 2:
                raise InputError(f"expected two nodes and a dict, found {quoted(content)}{_REMEDY}")
        links.append(Link(nodes[0], nodes[1], False, attributes))
    edges = from_records({}, links, options, by_label=False)
    edges.direction = Edges.direction
    return edges


def parse_matrix_market(text: str, options: ReadOptions) -> Edges:
    import scipy.io
    import scipy.sparse

    data = f"%%{text.strip().lstrip('% ')}\n".encode()  # Network Repository's banners have one %
    with reading_as("Matrix Market"):
        count, columns, promised, _, field, symmetry = scipy.io.mminfo(io.BytesIO(data))
        if count != columns or field == "complex":
            raise InputError(f"it must be square and real, and is {count} by {columns}, {field}")
        if promised > len(data):
            raise InputError(f"it promises {promised:,} entries, and is too short for them")
        # SciPy would end a number in silence at a decimal comma, or at an integer's point.
        digits = r"\d\s.eE+-" if field in ("real", "double") else r"\d\s+-"
        if line := re.search(rf"(?m)^[^%\n]*?[^%{digits}].*", data.decode()):
            raise InputError(f"{quoted(line[0])} does not fit the word {field} in its banner")
        labels = numbered_labels(count)
        matrix = scipy.sparse.coo_array(scipy.io.mmread(io.BytesIO(data)))
    direction = "directed" if symmetry == "general" else "undirected"
    edges = Edges(labels, np.stack(matrix.coords, axis=1), direction=f"{direction}, by its banner")
    edges.take_entries(matrix.data.astype(float), options)
    return edges
