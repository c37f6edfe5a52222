"""GraphML, from ElementTree's tree. networkx refuses mixed directions and undeclared keys."""

from typing import Any
from xml.etree import ElementTree

from envs.readers.network import Edges
from envs.readers.options import ReadOptions
from envs.readers.records import Link, from_records
from envs.readers.text import reading_as
from envs.support.validation import InputError


def parse_graphml(content: str | bytes, options: ReadOptions) -> Edges:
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
