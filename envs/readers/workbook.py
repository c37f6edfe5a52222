"""Excel's workbooks, through openpyxl and, for the format before 2007, xlrd."""

import datetime
import io
import zipfile
from collections.abc import Iterable, Iterator

from envs.readers.sheet import Row, Sheet, trimmed
from envs.readers.text import MAX_DOCUMENT_BYTES, check_size, reading_as

MAX_CELLS = 10_000_000  # with the empty ones before each row's last
MAX_ROWS = 2**20  # Excel's own limit
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_Sheets = Iterator[tuple[str, Iterable[Iterable[object]]]]


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


def read_sheets(data: bytes) -> list[Sheet]:
    """Reads the sheets that hold something. A formula gives the value that was saved with it."""
    sheets, count = [], 0
    with reading_as("a workbook", "; unpack a zip archive, and save a table as .xlsx or CSV"):
        for name, values in _new_sheets(data) if data.startswith(_ZIP) else _old_sheets(data):
            rows = []
            for line, row in enumerate(values, start=1):
                cells = list(map(_as_text, row))
                check_size(line, MAX_ROWS, "rows")
                check_size(count := count + len(cells), MAX_CELLS, "cells")
                if cells := trimmed(cells):
                    rows.append(Row(line, cells))
            if rows:  # a table need not begin in the first column
                margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
                sheets.append(Sheet([Row(row.line, row.cells[margin:]) for row in rows], name=name))
    return sheets


def _new_sheets(data: bytes) -> _Sheets:
    import openpyxl  # slow to import

    size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
    check_size(size, MAX_DOCUMENT_BYTES, "bytes in a workbook; save it as CSV")
    book = openpyxl.load_workbook(io.BytesIO(data), True, data_only=True, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs declare the wrong ones
        yield sheet.title, sheet.iter_rows(values_only=True)


def _old_sheets(data: bytes) -> _Sheets:
    import xlrd

    def value(cell: xlrd.sheet.Cell) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE and cell.value <= 1:
            return datetime.timedelta(days=cell.value)
        return "#N/A" if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    check_size(len(data), MAX_DOCUMENT_BYTES, "bytes in a workbook; save it as CSV")
    for sheet in xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), ragged_rows=True):
        yield sheet.name, (map(value, row) for row in sheet.get_rows())


def _as_text(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        hours, seconds = divmod(round(value.total_seconds()), 3600)
        return f"{hours}:{seconds // 60:02}:{seconds % 60:02}"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
