"""The evidence for each format, and the formats that we know and do not read."""

import re

from envs.readers import adjacency, evidence
from envs.readers.cells import is_number
from envs.readers.dict_list import is_dict_list
from envs.readers.network import Network
from envs.readers.options import ReadOptions
from envs.readers.orienteering import is_tsiligirides
from envs.readers.place_table import find_place_table
from envs.readers.sheet import OPENING_ROWS, Sheet
from envs.support.validation import InputError

_FLAGS = re.IGNORECASE | re.MULTILINE
_XML = r"\A\s*(?=<)[\s\S]*?<(\w+:)?"
_SIGNS = {
    "matrix-market": r"\A\s*%+\s*MatrixMarket",
    "graphml": rf"{_XML}graphml\b",
    "gexf": rf"{_XML}gexf\b",
    "gml": r"^((Creator|Version)[ \t]+(\"[^\"]*\"|[\d.]+)\s+)*[ \t]*graph\s*\[",
    "pajek": r"^[ \t]*\*vertices\b",
    "tsplib": r"^[ \t]*(DIMENSION[ \t]*:[ \t]*\S+[ \t]*$|EDGE_WEIGHT_TYPE[ \t]*:)",
    "solomon": r"^[ \t]*CUST[ \t]+NO\.?[ \t]+XCOORD.*READY",
    "chao": r"\A\s*n[ \t;]+\d+\s+m[ \t;]+\d+\s+tmax\b",
    "geojson": r'\A(```\w*|//.*)?\s*\{[\s\S]*"(features|FeatureCollection|coordinates)"',
}
_NOT_READ = {
    "JSON, but not GeoJSON": r'\A\s*(\{\s*["}]|\[\s*[\[{])',
    "DIMACS": r"^p[ \t]+(edges?|col|sp|max|min|asn|tw|cnf|aux)[ \t]+\w+[ \t]+\w+",
    "Graphviz's DOT": r"^[ \t]*(strict\s+)?(di)?graph\b[^\n{]*\s*\{",
    "UCINET's DL": r"\A\s*DL\b\W*(n|nr|nm)\s*=",
    "GDF": r"\A\s*nodedef>",
    "Netdraw's VNA": r"^\*(node|tie) data",
    "Tulip's TLP": r"\A\s*\(tlp\b",
    "LEDA": r"^LEDA\.GRAPH",
    "graph6": r"\A>>(graph|sparse|digraph)6<<",
    "KML": rf"{_XML}kml\b",
    "GPX": rf"{_XML}gpx\b",
    "HTML": r"\A\s*<(!doctype html|html)",
    "XML of another kind": r"\A\s*<(\?xml|!--|!doctype)",
    "PDF": r"\A%PDF-",
    "a pointer of Git LFS": r"\Aversion \S+git-lfs",
}
_WKT = re.compile(r"\b(MULTI)?(POINT|LINESTRING|POLYGON) ?Z?M? ?\(+ ?-?\d", re.IGNORECASE)
_LONGEST_SAMPLE = 2_000  # characters of a line


def text_format(lines: list[str], suffixes: list[str], options: ReadOptions) -> str | None:
    """The format that the text announces, if it does. Otherwise it is some kind of table."""
    opening = [line[:_LONGEST_SAMPLE] for line in lines[: 5 * OPENING_ROWS] if line.strip()]
    sample = "\n".join(opening)
    for form, sign in _SIGNS.items():
        if re.search(sign, sample, _FLAGS):
            return form
    if options.named_columns.keys() & {"from", "x", "latitude"}:
        return None
    for name, sign in _NOT_READ.items():
        if re.search(sign, sample, _FLAGS):
            raise not_read(name)
    if ".sif" in suffixes:
        raise not_read("Cytoscape's SIF")
    if is_dict_list(opening):
        return "networkx"
    if is_tsiligirides(opening):
        return "tsiligirides"
    return "adjacency-list" if ".adjlist" in suffixes else None


def table_format(sheet: Sheet, options: ReadOptions, wanted: type | None) -> str | None:
    """None if nothing announces it, so that it must prove to be an edge list."""
    if options.named_columns.keys() & {"from", "to"}:
        return "edges"
    places = find_place_table(sheet, options)
    if places and options.named_columns.keys() & {"x", "latitude"}:
        return "places"
    matrix = adjacency.find_matrix(sheet, options)
    if matrix and matrix.beside:
        return "matrix"
    if ties := evidence.named_edge_table(sheet, options):
        if not places or wanted is Network or (wanted is None and evidence.are_ties(ties)):
            return "edges"
        if wanted is None and places.column("name") is None:
            raise InputError(
                "its header names both coordinates and the ends of ties; "
                "give --format=places or --format=edges"
            )
    if places:
        # Nodes may be called x and y, but then no numbers stand below them.
        below = [cell for row in places.opening for cell in row.cells[:2]]
        if sorted(places.names[:2]) != ["x", "y"] or not below or any(map(is_number, below)):
            return "places"
    if matrix:
        return "matrix"
    if any(_WKT.search(" ".join(row.cells)) for row in sheet.opening[:9]):
        raise not_read("WKT", "give each place's latitude and longitude in two columns")
    return "adjacency-list" if adjacency.is_adjacency_list(sheet) else None


def not_read(name: str, remedy: str = "save one tie or one place a line, as CSV") -> InputError:
    return InputError(f"it is {name}, which is not read; {remedy}")
