"""Tells from its contents what a file holds, and reads it."""

import itertools
import re
from pathlib import Path
from typing import Any, cast

from envs.readers import edge_list, places
from envs.readers.matrix_market import parse_matrix_market
from envs.readers.network import Edges, GraphOptions, Network, make_network
from envs.readers.places import Places
from envs.readers.table import PREAMBLE_ROWS, split_rows
from envs.readers.text import naming_errors, read_lines
from envs.readers.tsplib import parse_tsplib
from envs.support.validation import InputError

Source = Any  # a path, or a networkx graph

_SIGNS = {
    "matrix-market": r"\A\s*%+\s*MatrixMarket",
    "graphml": r"\A\s*<(\?xml|graphml|!--)",
    "gml": r"^(Creator\s+\".*\"\s+)?[ \t]*graph\s*\[",
    "tsplib": r"^[ \t]*(DIMENSION|EDGE_WEIGHT_TYPE)[ \t]*:",
    "other": r"\A\s*(\{\s*\"|\[\s*[\[{]|\*vertices\s|<!doctype|<html)",
}
_OPENING_LINES = 200
_DEFAULTS = GraphOptions()


def read_instance(
    source: Source, wanted: type | None = None, options: GraphOptions = _DEFAULTS
) -> Network | Places:
    """`wanted` is Network or Places. Without it, the contents decide."""
    if not isinstance(source, str | Path):
        from envs.readers.attributed import from_networkx  # networkx is slow to import

        if wanted is Places:
            raise InputError("a map must be given as the path of a file")
        return make_network(from_networkx(source, options), options)
    path = Path(source).expanduser()
    lines = read_lines(path)
    with naming_errors(path):
        form = _form(lines)
        if form == "other":
            raise InputError("this format is not read; save one arc or one place a line, as CSV")
        is_map = form in ("tsplib", "places")
        if wanted is (Network if is_map else Places) and form != "table":
            raise InputError(f"it holds a {'map, not a graph' if is_map else 'graph, not a map'}")
        if form == "tsplib":
            return parse_tsplib(lines)
        if is_map or wanted is Places:
            return places.parse_places(lines)
        return make_network(_parse_edges(form, lines, options), options)


def read_network(source: Source, options: GraphOptions = _DEFAULTS) -> Network:
    return cast(Network, read_instance(source, Network, options))


def read_places(path: str | Path) -> Places:
    return cast(Places, read_instance(path, Places))


def _form(lines: list[str]) -> str:
    opening = "\n".join(line[:1000] for line in lines[:_OPENING_LINES] if line.strip())
    for form, sign in _SIGNS.items():
        if re.search(sign, opening, re.IGNORECASE | re.MULTILINE):
            return form
    rows = list(itertools.islice(split_rows(lines), PREAMBLE_ROWS))
    header = places.find_header(rows)
    if not header or edge_list.find_header(rows):
        return "table"
    # Nodes may be called x and y, but then no numbers stand below them.
    below = "".join(cell for row in rows[rows.index(header) + 1 :] for cell in row.cells[:2])
    bare = sorted(header.cells[:2]) == ["x", "y"] and not re.search(r"\d", below)
    return "table" if bare else "places"


def _parse_edges(form: str, lines: list[str], options: GraphOptions) -> Edges:
    if form == "table":
        return edge_list.parse_edge_list(lines, options)
    if form == "matrix-market":
        return parse_matrix_market(lines, options)
    from envs.readers import attributed

    return (attributed.parse_gml if form == "gml" else attributed.parse_graphml)(lines, options)
