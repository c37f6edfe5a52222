"""Pajek's networks. networkx reads only one section of ties, and a file may have several."""

import re
from typing import Any

from envs.readers import text
from envs.readers.cells import is_count, is_number, number, quoted, unused
from envs.readers.network import Edges, numbered_labels
from envs.readers.options import ReadOptions
from envs.readers.records import Link, from_records
from envs.support.validation import InputError

MAX_VERTICES = 2_000_000

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_TIES = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_BESIDE_THE_NETWORK = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")


def parse_pajek(lines: list[str], options: ReadOptions) -> Edges:
    nodes: dict[int, dict[str, Any]] = {}
    links: list[Link] = []
    others: list[str] = []
    section, matrix_row, first_mode = "", 0, 0
    for line, content in enumerate(lines, start=1):
        words = [a or b for a, b in _WORD.findall(content)]
        if not words or words[0].startswith(("%", "#")):
            continue
        with text.naming_errors(f"line {line}"):
            if not words[0].startswith("*"):
                if section == "*vertices":
                    nodes[_node(words[0], nodes)] |= _vertex(words)
                elif section == "*matrix":
                    links += _matrix_row(matrix_row := matrix_row + 1, words, nodes, first_mode)
                elif section in _TIES:
                    links += _ties(section, words, nodes)
                elif not others:
                    raise InputError("a Pajek file starts with *Vertices")
                text.check_size(len(links), text.MAX_LINES, "arcs")
            elif (keyword := words[0].casefold()) in _BESIDE_THE_NETWORK:
                section = keyword
                others.append(content.strip())
            elif keyword == "*network":
                section = ""
            elif keyword == "*vertices" and section not in _BESIDE_THE_NETWORK:
                if nodes:
                    raise InputError("a second network starts; keep one in the file")
                if not all(map(is_count, words[1:3] or [""])):
                    raise InputError("*Vertices must be followed by their number")
                text.check_size(int(words[1]), MAX_VERTICES, "vertices")
                labels = numbered_labels(int(words[1]))
                nodes = {int(label): {"label": label} for label in labels}
                section, first_mode = keyword, int(words[2]) if words[2:] else 0
            elif keyword in _TIES:
                section, matrix_row = keyword, 0
            elif keyword != "*vertices":
                raise InputError(f"{quoted(words[0])} is not a section that Pajek has")
    edges = from_records(nodes, links, options)
    edges.notes += unused("sections", others)
    return edges


def _node(word: str, nodes: dict[int, Any]) -> int:
    if not (is_count(word) and int(word) in nodes):
        raise InputError(f"{quoted(word)} is not a vertex from 1 to {len(nodes)}")
    return int(word)


def _vertex(words: list[str]) -> dict[str, str]:
    return {"label": words[1]} | ({"drawing": ""} if words[2:] else {}) if words[1:] else {}


def _ties(section: str, words: list[str], nodes: dict[int, Any]) -> list[Link]:
    both_ways = section.startswith("*edges")
    attributes = {"relation": words.pop(0)} if words[0].endswith(":") and words[1:] else {}
    tail = _node(words[0], nodes)
    if section.endswith("list"):
        return [Link(tail, _node(word, nodes), both_ways, attributes) for word in words[1:]]
    if len(words) < 2:
        raise InputError("a tie needs two vertices")
    rest = words[2:]
    if rest and is_number(rest[0]):
        attributes["weight"] = rest.pop(0)
    # The rest are pairs that say how to draw the tie. There `p` is its pattern.
    attributes |= {"drawing": ""} if rest else {}
    return [Link(tail, _node(words[1], nodes), both_ways, attributes)]


def _matrix_row(row: int, words: list[str], nodes: dict[int, Any], first_mode: int) -> list[Link]:
    """A two-mode network's matrix goes from the first mode to the second."""
    heads = range(first_mode + 1, len(nodes) + 1)
    if len(words) != len(heads) or not all(map(is_number, words)):
        raise InputError(f"a row of the matrix must have {len(heads)} numbers")
    tail, cells = _node(str(row), nodes), zip(heads, words, strict=True)
    return [Link(tail, head, first_mode > 0, {"weight": w}) for head, w in cells if number(w)]
