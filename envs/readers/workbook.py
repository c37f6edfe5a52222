"""Excel's workbooks, through openpyxl and, for the format before 2007, xlrd."""

import contextlib
import datetime
import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO
from xml.parsers import expat

from envs.readers import text
from envs.readers.sheet import Row, Sheet
from envs.support.validation import InputError

MAX_CELLS = 10_000_000  # with the empty ones before each row's last
MAX_ROWS = 2**20  # Excel's own limit
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_Sheets = Iterator[tuple[str, Iterable[Iterable[object]]]]


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


def read_sheets(data: bytes) -> list[Sheet]:
    """The sheets that hold something. A formula gives the value that was saved with it."""
    sheets, count = [], 0
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other things unused
            for name, values in _new_sheets(data) if data.startswith(_ZIP) else _old_sheets(data):
                rows = []
                for line, row in enumerate(values, start=1):
                    text.check_size(line, MAX_ROWS, "rows")
                    cells = ["" if value is None else _as_text(value) for value in row]
                    text.check_size(count := count + len(cells), MAX_CELLS, "cells")
                    if any(cells):
                        while not cells[-1]:
                            cells.pop()
                        rows.append(Row(line, cells))
                sheets += [Sheet(_without_margin(rows), name=name)] if rows else []
    except (InputError, MemoryError):
        raise
    except Exception as error:  # both libraries let many types through for a damaged file
        reason = " ".join(str(error).split())[:120]
        raise InputError(f"it is not a workbook that can be read: {reason}") from None
    return sheets


def _new_sheets(data: bytes) -> _Sheets:
    import openpyxl  # slow to import

    archive = zipfile.ZipFile(io.BytesIO(data))
    if "mimetype" in archive.namelist():
        raise InputError("it is an OpenDocument file; save it as .xlsx or as CSV")
    if not any(name.endswith("workbook.xml") for name in archive.namelist()):
        raise InputError("it is a zip archive and no .xlsx workbook; unpack it, or save it as one")
    size = sum(part.file_size for part in archive.infolist())
    text.check_size(size, text.MAX_DOCUMENT_BYTES, "bytes in a workbook; save it as CSV")
    for name in archive.namelist():
        _check_nesting(archive.open(name))
    book = openpyxl.load_workbook(io.BytesIO(data), True, data_only=True, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs declare the wrong ones
        yield sheet.title, sheet.iter_rows(values_only=True)


def _check_nesting(part: IO[bytes]) -> None:
    """openpyxl would hold every open element in memory."""
    parser, depth = expat.ParserCreate(), 0

    def step(change: int) -> None:
        nonlocal depth
        depth = text.check_depth(depth + change)

    parser.StartElementHandler = lambda *_: step(1)
    parser.EndElementHandler = lambda _: step(-1)
    with contextlib.suppress(expat.ExpatError):  # a picture, or damage that openpyxl reports
        parser.ParseFile(part)


def _old_sheets(data: bytes) -> _Sheets:
    import xlrd

    text.check_size(len(data), text.MAX_DOCUMENT_BYTES, "bytes in a workbook; save it as CSV")
    book = xlrd.open_workbook(
        file_contents=data, logfile=io.StringIO(), on_demand=True, ragged_rows=True
    )

    def value(cell: xlrd.sheet.Cell) -> object:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_DATE and cell.value <= 1:
            return datetime.timedelta(days=cell.value)
        return cell.value

    for sheet in book:
        yield sheet.name, (map(value, row) for row in sheet.get_rows())


def _as_text(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        hours, seconds = divmod(round(value.total_seconds()), 3600)
        return f"{hours}:{seconds // 60:02}:{seconds % 60:02}"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).replace("\0", "").strip()


def _without_margin(rows: list[Row]) -> list[Row]:
    """A table need not begin in the first column."""
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
    return [Row(row.line, row.cells[margin:]) for row in rows] if margin else rows
