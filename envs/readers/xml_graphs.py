"""GraphML and GEXF.

networkx refuses graphs that mix directions, and drops nested graphs and defaults in silence, all of
which the specifications allow. So this walks the tree that the standard library parses.
"""

import io
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from envs.readers.cells import quoted
from envs.readers.network import Edges
from envs.readers.options import ReadOptions
from envs.readers.records import Link, from_records
from envs.readers.text import check_depth, check_size
from envs.support.validation import InputError

MAX_TAGS = 10_000_000


def parse_graphml(lines: list[str], options: ReadOptions) -> Edges:
    root = _parse(lines, "GraphML")
    keys = root.findall("key")
    names = {key.get("id", ""): key.get("attr.name") or key.get("yfiles.type") for key in keys}

    def name(key: str) -> str:
        return names.get(key) or key

    defaults = {
        kind: {
            name(key.get("id", "")): key.findtext("default")
            for key in keys
            if key.get("for", "all") in (kind, "all") and key.find("default") is not None
        }
        for kind in ("node", "edge")
    }

    def attributes(element: Element) -> dict[str, Any]:
        found = {name(data.get("key", "")): data.text or "" for data in element.findall("data")}
        if drawn := element.findtext("data//NodeLabel"):  # yEd's
            found["label"] = drawn
        return defaults[element.tag] | found

    nodes: dict[str, Any] = {}
    links = []
    for element, undirected in _graphml_members(_only_graph(root), True):
        if element.tag == "node":
            _add_node(nodes, element, attributes(element))
        elif element.tag == "edge":
            said = element.get("directed", "").strip().casefold()
            both_ways = said in ("false", "0") if said else undirected
            links.append(Link(*_ends(element), both_ways, attributes(element)))
        elif element.tag in ("hyperedge", "locator"):
            raise InputError(f"it has a {element.tag}, and only edges between two nodes are read")
    return from_records(nodes, links, options)


def _graphml_members(graph: Element, undirected: bool) -> Iterator[tuple[Element, bool]]:
    """With those of nested graphs, and for each whether its graph is undirected."""
    if said := graph.get("edgedefault"):
        undirected = _is_undirected(said)
    for member in graph:
        yield member, undirected
        for nested in member.findall("graph"):
            yield from _graphml_members(nested, undirected)


def parse_gexf(lines: list[str], options: ReadOptions) -> Edges:
    graph = _only_graph(_parse(lines, "GEXF"))
    names: dict[tuple[str, str], str] = {}
    defaults: dict[str, dict[str, Any]] = {"node": {}, "edge": {}}
    for group in graph.findall("attributes"):
        kind = group.get("class", "node")
        for declared in group.findall("attribute"):
            key = declared.get("id", "")
            names[kind, key] = declared.get("title") or key
            if (default := declared.findtext("default")) is not None:
                defaults.setdefault(kind, {})[names[kind, key]] = default

    def attributes(element: Element) -> dict[str, Any]:
        own = element.attrib.keys() - {"id", "source", "target", "type"}
        found = defaults[element.tag] | {name: element.get(name) for name in own}
        for value in element.findall("attvalues/attvalue"):
            key = value.get("for") or value.get("id", "")
            found[names.get((element.tag, key), key)] = value.get("value", "")
        return found

    nodes: dict[str, Any] = {}
    for node in graph.iter("node"):
        _add_node(nodes, node, attributes(node))
    usual = graph.get("defaultedgetype", "undirected")
    links = [
        Link(*_ends(edge), _is_undirected(edge.get("type", usual)), attributes(edge))
        for edge in graph.iter("edge")
    ]
    edges = from_records(nodes, links, options)
    if graph.get("mode") == "dynamic":
        edges.notes.append("it is dynamic; its times are not used, so every tie counts")
    return edges


def _parse(lines: list[str], kind: str) -> Element:
    """The tree, with its tags freed of their namespaces."""
    text = "\n".join(lines).lstrip()
    if "<!ENTITY" in text:
        raise InputError(f"it defines XML entities, which {kind} has no use for")
    check_size(text.count("<"), MAX_TAGS, "tags")
    depth = 0
    try:
        for event, element in ElementTree.iterparse(io.StringIO(text), ("start", "end")):
            if event == "start":
                depth = check_depth(depth + 1)
            else:
                depth, element.tag = depth - 1, element.tag.rpartition("}")[2]
    except ElementTree.ParseError as error:
        raise InputError(f"it is not valid {kind}: {error}") from None
    if element.tag != kind.casefold():
        raise InputError(f"it is not {kind}: its outermost element is {quoted(element.tag)}")
    return element


def _only_graph(root: Element) -> Element:
    graphs = root.findall("graph")
    if len(graphs) != 1:
        raise InputError(f"it holds {len(graphs)} graphs; keep the one that is meant")
    return graphs[0]


def _add_node(nodes: dict[str, Any], element: Element, attributes: dict[str, Any]) -> None:
    if not (key := element.get("id")):
        raise InputError("a node has no id")
    nodes[key] = nodes.get(key, {}) | attributes


def _ends(edge: Element) -> tuple[str, str]:
    if not ((tail := edge.get("source")) and (head := edge.get("target"))):
        raise InputError("an edge lacks its source or its target")
    return tail, head


def _is_undirected(word: str) -> bool:
    if (plain := word.strip().casefold()) not in ("directed", "undirected", "mutual"):
        raise InputError(f"an edge is directed or undirected, not {quoted(word)}")
    return plain != "directed"
