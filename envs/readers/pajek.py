"""Pajek's networks. networkx drops all but the first section of ties, and files have several."""

from envs.readers.cells import is_count, is_number, quoted
from envs.readers.network import Edges, numbered_labels
from envs.readers.options import ReadOptions
from envs.readers.records import Link, from_records
from envs.readers.sheet import TextSheet
from envs.readers.text import check_size, naming_errors
from envs.support.validation import InputError

MAX_VERTICES = 2_000_000

_TIES = ("*arcs", "*edges", "*arcslist", "*edgeslist")


def parse_pajek(text: str, options: ReadOptions) -> Edges:
    nodes: dict[str, dict[str, str]] = {}
    links: list[Link] = []
    section, relation = "", {}
    for row in TextSheet(text, " ").rows():
        first, *rest = row.cells
        with naming_errors(f"line {row.line}"):
            if first.casefold() == "*vertices" and not nodes and is_count(row.cell(1)):
                check_size(int(rest[0]), MAX_VERTICES, "vertices")
                nodes = {label: {"label": label} for label in numbered_labels(int(rest[0]))}
            elif first.startswith("*") and first.casefold() not in ("*network", *_TIES):
                raise InputError(
                    f"{quoted(first)} is not read; save one network, with lists of ties"
                )
            if first.startswith("*"):
                section, relation = first.casefold(), {"relation": rest[0]} if rest else {}
                continue
            is_tie = section in ("*arcs", "*edges")
            heads = [row.cell(1)] if is_tie else rest if section in _TIES else []
            for vertex in (first, *heads):
                if vertex not in nodes:
                    raise InputError(f"{quoted(vertex)} is not a vertex from 1 to {len(nodes)}")
        if section == "*vertices":  # what follows a label or a weight says how to draw it
            nodes[first]["label"] = row.cell(1) or first
        weight = {"weight": row.cell(2)} if is_tie and is_number(row.cell(2)) else {}
        links += [Link(first, head, "edges" in section, relation | weight) for head in heads]
    return from_records(nodes, links, options)
