"""Reads a network or a map, in the format that its contents show or that the user names."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from envs.readers import adjacency, formats, graph_formats, orienteering, workbook
from envs.readers.cells import quoted
from envs.readers.edge_list import parse_edge_list
from envs.readers.geojson import parse_geojson
from envs.readers.network import Edges, Network, make_network
from envs.readers.options import DEFAULTS, MAP_FORMATS, ReadOptions
from envs.readers.place_table import DEGREES, OF_A_PLACE, PLANE, parse_place_table
from envs.readers.places import NO_COORDINATES, Places
from envs.readers.sheet import Sheet, TextSheet
from envs.readers.table import Table, choose_sheet
from envs.readers.text import check_size, decode, naming_errors, read_bytes
from envs.readers.tsplib import parse_tsplib
from envs.support.validation import InputError, unknown

Source = Any  # a path, or a networkx graph
_Opened = tuple[Any, Any, list[str]]  # the format if it is known yet, its content, and notes
MAX_XML_TAGS = 10_000_000

_OF_A_TIE = ["probability", "weight", "kind"]
_TABLES = ("edges", "adjacency-list", "matrix", "places")  # their parsers take a table, not text
# Each format's parser, and the roles for which a user may name a column or an attribute.
_FORMATS: dict[str, tuple[Callable[[Any, ReadOptions], Edges | Places], list[str]]] = {
    "edges": (parse_edge_list, ["from", "to", "direction", *_OF_A_TIE]),
    "adjacency-list": (adjacency.parse_adjacency_list, []),
    "matrix": (adjacency.parse_matrix, ["probability"]),
    "places": (parse_place_table, [*PLANE, *DEGREES, *OF_A_PLACE]),
    "networkx": (graph_formats.parse_dict_list, _OF_A_TIE),
    "matrix-market": (graph_formats.parse_matrix_market, ["probability"]),
    "pajek": (graph_formats.parse_pajek, ["name", *_OF_A_TIE]),
    "gml": (graph_formats.parse_gml, ["name", *_OF_A_TIE]),
    "graphml": (graph_formats.parse_graphml, ["name", *_OF_A_TIE]),
    "gexf": (graph_formats.parse_gexf, ["name", *_OF_A_TIE]),
    "geojson": (parse_geojson, OF_A_PLACE),
    "tsplib": (parse_tsplib, []),
    "solomon": (orienteering.parse_solomon, []),
    "toptw": (orienteering.parse_toptw, []),
    "chao": (orienteering.parse_chao, []),
    "tsiligirides": (orienteering.parse_tsiligirides, []),
}


def read_instance(
    source: Source, wanted: type | None = None, options: ReadOptions = DEFAULTS
) -> Network | Places:
    """`wanted` is Network or Places. Without it, the contents decide."""
    if not isinstance(source, str | Path):
        if wanted is Places:
            raise InputError("a map must be given as the path of a file")
        options.refuse(["format", "header", "encoding", "separator", "sheet"], "a graph in memory")
        _check_options("networkx", wanted, options)
        return make_network(graph_formats.from_networkx(source, options), options)
    path = Path(source).expanduser()
    with naming_errors(path):
        data = read_bytes(path)
        if workbook.is_workbook(data):
            form, content, notes = _open_workbook(data, wanted, options)
        else:
            form, content, notes = _open_text(data, [s.lower() for s in path.suffixes], options)
        if isinstance(content, Sheet):
            content = Table.of(content, options)
            form = form or formats.table_format(content, options, wanted)
            form = form or ("places" if wanted is Places else "edges")
        _check_options(form, wanted, options)
        parsed = _FORMATS[form][0](content, options)
        found = make_network(parsed, options) if isinstance(parsed, Edges) else parsed
    return dataclasses.replace(found, notes=[found.notes[0], *notes, *found.notes[1:]])


def read_network(source: Source, options: ReadOptions = DEFAULTS) -> Network:
    return cast(Network, read_instance(source, Network, options))


def read_places(path: str | Path, options: ReadOptions = DEFAULTS) -> Places:
    """Reads a map that has coordinates. Only a campaign can do without them."""
    places = cast(Places, read_instance(path, Places, options))
    if not places.has_coordinates:
        raise InputError(f"{path}: {NO_COORDINATES}")
    return places


def _open_text(data: bytes, suffixes: list[str], options: ReadOptions) -> _Opened:
    options.refuse(["sheet"], "a file of text")
    text, notes = decode(data, options.encoding)
    opening = formats.opening_of(text)
    form = options.form or formats.text_format(opening, suffixes)
    if form and form not in _TABLES:
        options.refuse(["header", "separator"], f"the format {form}")
        if form in ("graphml", "gexf"):  # XML names its own encoding
            check_size(text.count("<"), MAX_XML_TAGS, "tags")
            return form, text.lstrip() if options.encoding else data.lstrip(), []
        return form, text, notes
    if not form and not options.columns:
        formats.refuse_other_formats(opening, suffixes)
    colons = form == "adjacency-list" and adjacency.has_colons(opening)
    sheet = (adjacency.colons_as_separators if colons else TextSheet)(text, options.delimiter)
    if not sheet.opening:
        raise InputError("it is empty, so there are no arcs and no places in it")
    return form, sheet, notes


def _open_workbook(data: bytes, wanted: type | None, options: ReadOptions) -> _Opened:
    options.refuse(["encoding", "separator"], "a workbook")
    if options.form not in (None, *_TABLES):
        raise InputError(f"it is a workbook, and {options.form} is a format of text")
    sheets = workbook.read_sheets(data)
    if options.sheet is not None and str(options.sheet) not in (names := [s.name for s in sheets]):
        raise unknown("sheet", str(options.sheet), names)

    def fits(sheet: Sheet) -> bool:
        if options.sheet is not None:
            return sheet.name == str(options.sheet)
        try:
            form = formats.table_format(Table.of(sheet, options), options, wanted)
        except InputError:
            return False
        return form is not None and wanted in (None, Places if form in MAP_FORMATS else Network)

    return options.form, *choose_sheet(sheets, fits, "name one with --sheet")


def _check_options(form: str, wanted: type | None, options: ReadOptions) -> None:
    is_map = form in MAP_FORMATS
    if wanted is (Network if is_map else Places):
        raise InputError(f"it holds a {'map, not a graph' if is_map else 'graph, not a map'}")
    if is_map:
        options.refuse(["undirected", "probability"], "a map")
    for role, column in options.named_columns.items():
        if role not in _FORMATS[form][1]:
            raise InputError(
                f"the format {form} has no column of {role}, so none is {quoted(column)}"
            )
