"""A file past a limit is refused before it fills the memory."""

import gzip
import io
import json
import tracemalloc
import zipfile

import pytest

from envs import InputError
from envs.readers import text
from envs.readers import workbook as workbooks
from envs.readers.files import read_instance
from tests.envs.readers.helpers import workbook

MIB = 2**20
BANNER = "%%MatrixMarket matrix"
POINT = {"geometry": {"type": "Point", "coordinates": [1, 1]}}


def with_sheet(*pieces):
    """A workbook whose first sheet is this XML."""
    source, saved = zipfile.ZipFile(io.BytesIO(workbook(Ties=[["from", "to"]]))), io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in source.namelist():
            with archive.open(name, "w") as part:
                part.writelines(pieces if name.endswith("sheet1.xml") else [source.read(name)])
    return saved.getvalue()


def sheet_of(rows):
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    return with_sheet(
        f'<worksheet xmlns="{namespace}"><sheetData>{rows}</sheetData></worksheet>'.encode()
    )


CASES = {
    "gzip": (lambda: gzip.compress(b"1 2\n" * (MIB // 4)) * 200, "134,217,728 bytes"),
    "workbook": (lambda: with_sheet(*[b" " * MIB] * 65), "bytes in a workbook"),
    "far-row": (lambda: sheet_of('<row r="2000000000"><c><v>1</v></c></row>'), "10,000 rows"),
    "far-cells": (lambda: sheet_of('<row><c r="XFD1"><v>1</v></c></row>' * 2000), "cells"),
    "deep-json": (lambda: '{"features": ' + "[" * 200_000, "recursion"),
    "wide-json": (lambda: '{"features": [' + "[]," * 2_000_001, "values of JSON"),
    "deep-xml": (lambda: "<graphml>" + "<graph><node>" * 10_000, "no element found"),
    "wide-xml": (lambda: "<gexf>" + "<" * 10_000_001, "tags"),
    "deep-gml": (lambda: "graph [ " + "a [ " * 50_000, "recursion"),
    "deep-workbook": (lambda: sheet_of("<a>" * 50_000), "cannot be read as a workbook"),
    "long-line": (lambda: "1," * 2 * MIB, "characters in a line"),
    "pajek": (lambda: "*Vertices 999999999\n", "vertices"),
    "sparse": (lambda: f"{BANNER} coordinate real general\n999999999 999999999 0\n", "nodes"),
    "dense": (lambda: f"{BANNER} array real general\n999999 999999\n1\n", "promises"),
    "tsplib": (lambda: "DIMENSION: 999999\n", "2,000 places"),
    "chao": (lambda: "n 9\nm 1\ntmax 1\n" + "1 1 1\n" * 2001, "2,000 places"),
    "geojson": (lambda: json.dumps({"features": [POINT] * 2001}), "2,000 places"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_file_past_a_limit_is_refused_in_little_memory(write, monkeypatch, name):
    monkeypatch.setattr(workbooks, "MAX_ROWS", 10_000)  # tracing makes each of them slow
    monkeypatch.setattr(workbooks, "MAX_CELLS", 100_000)
    monkeypatch.setattr(text, "MAX_BYTES", 128 * MIB)
    make, cause = CASES[name]
    path = write(make())
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            read_instance(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 100 * MIB
