"""Reads a network or a map, in the format that its contents show or that the user names."""

import dataclasses
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from envs.readers import adjacency, formats, orienteering, workbook
from envs.readers.cells import quoted
from envs.readers.dict_list import parse_dict_list
from envs.readers.edge_list import parse_edge_list
from envs.readers.geojson import parse_geojson
from envs.readers.matrix_market import parse_matrix_market
from envs.readers.network import Edges, Network, make_network
from envs.readers.options import DEFAULTS, MAP_FORMATS, ReadOptions
from envs.readers.pajek import parse_pajek
from envs.readers.place_table import DEGREES, PLANE, parse_place_table
from envs.readers.places import Places
from envs.readers.sheet import Sheet, TextSheet
from envs.readers.table import choose_sheet
from envs.readers.text import decode, naming_errors, read_bytes
from envs.readers.tsplib import parse_tsplib
from envs.readers.xml_graphs import parse_gexf, parse_graphml
from envs.support.validation import InputError, unknown

Source = Any  # a path, or a networkx graph


def _parse_gml(lines: list[str], options: ReadOptions) -> Edges:
    from envs.readers.networkx_graphs import parse_gml  # networkx is slow to import

    return parse_gml(lines, options)


_ATTRIBUTES = ["probability", "weight", "name"]
_OF_A_PLACE = ["name", "profit", "duration", "open", "close"]
# Each format's parser, and the roles for which a user may name a column or an attribute.
_TABLES: dict[str, tuple[Callable[[Sheet, ReadOptions], Edges | Places], list[str]]] = {
    "edges": (parse_edge_list, ["from", "to", "probability", "weight", "direction"]),
    "adjacency-list": (adjacency.parse_adjacency_list, []),
    "matrix": (adjacency.parse_matrix, ["probability"]),
    "places": (parse_place_table, [*PLANE, *DEGREES, *_OF_A_PLACE]),
}
_TEXTS: dict[str, tuple[Callable[[list[str], ReadOptions], Edges | Places], list[str]]] = {
    "networkx": (parse_dict_list, _ATTRIBUTES[:2]),
    "matrix-market": (parse_matrix_market, ["probability"]),
    "pajek": (parse_pajek, _ATTRIBUTES),
    "gml": (_parse_gml, _ATTRIBUTES),
    "graphml": (parse_graphml, _ATTRIBUTES),
    "gexf": (parse_gexf, _ATTRIBUTES),
    "geojson": (parse_geojson, _OF_A_PLACE),
    "tsplib": (parse_tsplib, []),
    "solomon": (orienteering.parse_solomon, []),
    "chao": (orienteering.parse_chao, []),
    "tsiligirides": (orienteering.parse_tsiligirides, []),
}
# XML names its own encoding. The usual ones are often named wrongly, and are plain from the bytes.
_XML_ENCODING = re.compile(
    rb"""<\?xml[^>]*encoding=["'](?!utf|us-ascii|iso-8859-1["'])([\w-]+)""", re.IGNORECASE
)


def read_instance(
    source: Source, wanted: type | None = None, options: ReadOptions = DEFAULTS
) -> Network | Places:
    """`wanted` is Network or Places. Without it, the contents decide."""
    if not isinstance(source, str | Path):
        from envs.readers.networkx_graphs import from_networkx

        if wanted is Places:
            raise InputError("a map must be given as the path of a file")
        options.refuse(["format", "header", "encoding", "separator", "sheet"], "a graph in memory")
        _check_roles(options, _ATTRIBUTES[:2], "a graph in memory")
        return make_network(from_networkx(source, options), options)
    path = Path(source).expanduser()
    with naming_errors(path):
        parsed, notes = _read_file(path, wanted, options)
        found = make_network(parsed, options) if isinstance(parsed, Edges) else parsed
    return dataclasses.replace(found, notes=[found.notes[0], *notes, *found.notes[1:]])


def read_network(source: Source, options: ReadOptions = DEFAULTS) -> Network:
    return cast(Network, read_instance(source, Network, options))


def read_places(path: str | Path, options: ReadOptions = DEFAULTS) -> Places:
    return cast(Places, read_instance(path, Places, options))


def _read_file(
    path: Path, wanted: type | None, options: ReadOptions
) -> tuple[Edges | Places, list[str]]:
    form = options.form
    if workbook.is_workbook(data := read_bytes(path)):
        options.refuse(["encoding", "separator"], "a workbook")
        if form in _TEXTS:
            raise InputError(f"it is a workbook, and {form} is a format of text")
        sheet, notes = _choose_sheet(workbook.read_sheets(data), wanted, options)
    else:
        options.refuse(["sheet"], "a file of text")
        declared = _XML_ENCODING.match(data)
        lines, notes = decode(data, options.encoding or (declared and declared[1].decode()))
        del data
        form = form or formats.text_format(lines, [s.lower() for s in path.suffixes], options)
        if form in _TEXTS:
            options.refuse(["header", "separator"], f"the format {form}")
            _check_fit(form, wanted, options)
            return _TEXTS[form][0](lines, options), notes
        sheet = TextSheet(lines, options.delimiter)
    if not sheet.opening:
        raise InputError(
            f"there are no {'places' if wanted is Places else 'arcs'} in it: it is empty"
        )
    form = form or formats.table_format(sheet, options, wanted)
    form = form or ("places" if wanted is Places else "edges")
    _check_fit(form, wanted, options)
    return _TABLES[form][0](sheet, options), notes


def _choose_sheet(
    sheets: list[Sheet], wanted: type | None, options: ReadOptions
) -> tuple[Sheet, list[str]]:
    names = [sheet.name for sheet in sheets]
    if options.sheet is not None and str(options.sheet) not in names:
        raise unknown("sheet", str(options.sheet), names)

    def fits(sheet: Sheet) -> bool:
        if options.sheet is not None:
            return sheet.name == str(options.sheet)
        try:
            form = formats.table_format(sheet, options, wanted)
        except InputError:
            return False
        return form is not None and wanted in (None, Places if form in MAP_FORMATS else Network)

    return choose_sheet(sheets, fits, "name one with --sheet")


def _check_fit(form: str, wanted: type | None, options: ReadOptions) -> None:
    is_map = form in MAP_FORMATS
    if wanted is (Network if is_map else Places):
        raise InputError(f"it holds a {'map, not a graph' if is_map else 'graph, not a map'}")
    if is_map:
        options.refuse(["undirected", "probability"], "a map")
    _check_roles(options, (_TEXTS.get(form) or _TABLES[form])[1], f"the format {form}")


def _check_roles(options: ReadOptions, roles: list[str], what: str) -> None:
    for role, column in options.named_columns.items():
        if role not in roles:
            raise InputError(f"{what} has no column of {role}, so none is {quoted(column)}")
