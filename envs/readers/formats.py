"""The signs by which each format is known, and the formats that we know and do not read."""

import itertools
import re

from envs.readers import adjacency
from envs.readers.cells import is_quantity
from envs.readers.graph_formats import TUPLE
from envs.readers.network import Network
from envs.readers.options import ReadOptions
from envs.readers.place_table import coordinate_roles
from envs.readers.table import Table
from envs.support.validation import InputError

_XML = r"\A\s*(?=<)[\s\S]*?<(\w+:)?"
_FIRST_ROW = r"\A(\s*[#%].*\n)*+\s*"
_POINT = r"\s+-?[\d.]+[ \t]+-?[\d.]+[ \t]+"
_SIGNS = {
    "matrix-market": r"\A\s*%+\s*MatrixMarket",
    "graphml": rf"{_XML}graphml\b",
    "gexf": rf"{_XML}gexf\b",
    "gml": r"^((Creator|Version)[ \t]+(\"[^\"]*\"|[\d.]+)\s+){0,2}graph\s*\[",
    "pajek": r"^\*vertices\b",
    "tsplib": r"^(DIMENSION[ \t]*:[ \t]*\S+[ \t]*$|EDGE_WEIGHT_TYPE[ \t]*:)",
    "solomon": r"^CUST[ \t]+NO\.?[ \t]+XCOORD.*READY",
    # Four counts, one or two numbers, and a depot that is numbered 0 and has at least nine numbers.
    "toptw": r"\A\s*\d+([ \t]+\d+){3}\s+([\d.]+([ \t]+[\d.]+)?[ \t]*\n\s*)+0([ \t]+-?[\d.]+){8}",
    "chao": r"\A\s*n[ \t;]+\d+\s+m[ \t;]+\d+\s+tmax\b",
    # A limit and one or two routes, a start and an end that score nothing, and then a score.
    "tsiligirides": rf"\A\s*[\d.]+[ \t]+[12]({_POINT}0\.?0*){{2}}{_POINT}[1-9]",
    "geojson": r'\A\s*\{[\s\S]*"(features|FeatureCollection|coordinates)"',
    "adjacency-list": r"^# GMT \w{3} \w{3}",  # networkx heads one with the time
    "networkx": rf"""{_FIRST_ROW}([^{{"\n]+[ \t,;|]\{{(['"].*)?\}}|{TUPLE}\s{TUPLE}.*)\s*$""",
}
_NOT_READ = {
    "JSON, but not GeoJSON": r'\A\s*(\{\s*["}]|\[\s*[\[{])',
    "DIMACS": r"^p[ \t]+(edges?|col|sp|max|min|asn|tw|cnf|aux)[ \t]+\w+[ \t]+\w+",
    "Graphviz's DOT": r"^(strict\s+)?(di)?graph\b[^\n{]*\s*\{",
    "UCINET's DL": r"\A\s*DL\b\W*(n|nr|nm)\s*=",
    "multinet's format": r"^#(LAYERS|ACTORS|TYPE\s+multi(plex|layer))\s*$",
    "GDF, VNA, TLP, LEDA or graph6": r"^(nodedef>|\*(node|tie) data|\(tlp\b|LEDA\.GRAPH|>>\w+6<<)",
    "WKT": r"\A(.*\n){0,8}.*\b(MULTI)?(POINT|LINESTRING|POLYGON) ?Z?M? ?\(+ ?-?\d",
    "KML, GPX, HTML or other XML": r"\A\s*<(\?xml|!--|!doctype|html|kml|gpx)",
    "PDF": r"\A%PDF-",
    "a pointer of Git LFS": r"\Aversion \S+git-lfs",
}
_FLAGS = re.IGNORECASE | re.MULTILINE


def opening_of(text: str) -> str:
    """Returns the first lines that hold something, cut short so that every search is quick."""
    lines = filter(None, map(str.strip, text[: 2**18].split("\n")))
    return "\n".join(line[:2_000] for line in itertools.islice(lines, 500))


def text_format(opening: str, suffixes: list[str]) -> str | None:
    """Returns the format that the text announces. A table announces none."""
    for form, sign in _SIGNS.items():
        if re.search(sign, opening, _FLAGS):
            return form
    return "adjacency-list" if ".adjlist" in suffixes or adjacency.has_colons(opening) else None


def refuse_other_formats(opening: str, suffixes: list[str]) -> None:
    names = [name for name, sign in _NOT_READ.items() if re.search(sign, opening, _FLAGS)]
    for name in ["Cytoscape's SIF"] if ".sif" in suffixes else names:
        raise InputError(
            f"it is {name}, which is not read; save it as CSV, with the columns from and to, "
            "or latitude and longitude"
        )


def table_format(table: Table, options: ReadOptions, wanted: type | None) -> str | None:
    """Returns None if nothing announces a format. The table must then prove to be an edge list."""
    if table.asked.keys() & {"from", "to", "x", "latitude"}:
        return "edges" if table.asked.keys() & {"from", "to"} else "places"
    matrix, is_map = adjacency.find_matrix(table, options), coordinate_roles(table)
    if matrix and (matrix.names[:1] == [""] or not (is_map or table.has("from", "to"))):
        return "matrix"
    if table.has("from", "to"):
        tail, head = table.column("from") or 0, table.column("to") or 0
        shared = {r.cell(tail) for r in table.opening} & {r.cell(head) for r in table.opening}
        # On a map, the columns start and end may hold hours.
        nodes = any(cell.isdecimal() or not is_quantity(cell) for cell in shared - {""})
        if not is_map or wanted is Network or (wanted is None and nodes):
            return "edges"
        if wanted is None and not table.has("name"):
            raise InputError("it has both ties and coordinates; give --format=edges or places")
    if is_map:
        return "places"
    return "adjacency-list" if adjacency.is_adjacency_list(table.sheet, options) else None
