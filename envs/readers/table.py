"""A sheet with a header: which column has which role, and what is left unused."""

import functools
import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from envs.readers import workbook
from envs.readers.cells import (
    CURRENCIES,
    LARGEST,
    THOUSANDS,
    ambiguous,
    is_number,
    listed,
    normalise,
    number,
    quoted,
    unused,
)
from envs.readers.columns import choose_column, find_column, unit_of
from envs.readers.options import DEFAULTS, ReadOptions
from envs.readers.sheet import Row, Sheet, TextSheet
from envs.readers.text import decode, read_bytes
from envs.support.validation import InputError, unknown

PREAMBLE_ROWS = 50  # a header stands among these

TOTAL = re.compile(r"(grand |sub)?(totals?|totale|sum|summe|suma|somme|gesamt):?", re.IGNORECASE)
_SCALING_UNITS = re.compile(r"%|h|hrs?|hours?|s|secs?|seconds?", re.IGNORECASE)
_UNIT = re.compile(
    rf"[(\[]?([-–—°$€£]|k?m|mi|deg(rees)?|min(s|utes)?|hh:mm|pts|points|EUR|USD|GBP"
    rf"|{_SCALING_UNITS.pattern})?[)\]]?",
    re.IGNORECASE,
)
_FRACTION = re.compile(r"-?\d+([.,])\d+")
_SUMMED_ROWS = 5  # below so many, a row is a total by its numbers alone


class Table:
    def __init__(self, sheet: Sheet, header: Row | None, options: ReadOptions = DEFAULTS) -> None:
        self.sheet, self.header, self._asked = sheet, header, options.named_columns
        self.used: set[int] = set()
        self._skipped: list[int] = []  # lines
        self._notes: list[str] = []
        self._width = 0  # of the widest row so far
        below = [row for row in sheet.opening if not header or row.line > header.line]
        self._units = Row(0, [])
        if header and len(below) > 1 and _holds_units(below[0], below[1]):
            self._units = below.pop(0)
        self.opening = below
        self.names = [""] * self._has_row_names() + (header.cells if header else [])

    @classmethod
    def find(cls, sheet: Sheet, options: ReadOptions, *kinds: Sequence[str]) -> Self | None:
        """The table that has a column for every role of one of these kinds, if there is one."""
        return next(cls.candidates(sheet, options, *kinds), None)

    @classmethod
    def candidates(
        cls, sheet: Sheet, options: ReadOptions, *kinds: Sequence[str]
    ) -> Iterator[Self]:
        """One table for each row that could be the header of such a table."""
        asked = options.named_columns
        by_name = [[r for r in roles if not asked.get(r, "").isdecimal()] for roles in kinds]
        headers = sheet.opening[:PREAMBLE_ROWS]
        if options.header is not None or not all(by_name):
            headers = [header] if (header := declared_header(sheet, options)) else []
        elif (comment := sheet.commented_header()) and len(comment.cells) == len(headers[0].cells):
            headers = [*headers, comment]
        for header in headers:
            for roles in by_name:
                if roles and all(_has_column(header.cells, r, asked.get(r)) for r in roles):
                    yield cls(sheet, header, options)
                    break

    def column(self, role: str, remedy: str = "") -> int | None:
        """The column that the user named for this role, or else the one whose name says so."""
        if (asked := self._asked.get(role)) is None:
            spoken_for = {_column_called(self.names, name) for name in self._asked.values() if name}
            names = ["" if i in spoken_for else name for i, name in enumerate(self.names)]
            found = choose_column(names, role, remedy or f"give --columns={role}=NAME")
        elif (found := _column_called(self.names, asked)) is None and asked:
            if not self.names:
                raise InputError(f"it has no header in which to find {quoted(asked)}; see --header")
            raise unknown("column", asked, (normalise(name[:60]) for name in self.names))
        if found is not None:
            if found >= max(map(len, [self.names, *(row.cells for row in self.opening)])):
                raise InputError(f"it has no column {found + 1}")
            self.used.add(found)
        return found

    def is_declined(self, role: str) -> bool:
        return self._asked.get(role) == ""

    def name(self, column: int) -> str:
        return self.names[column] if column < len(self.names) else ""

    def title(self, column: int) -> str:
        return quoted(self.name(column)) if self.name(column) else str(column + 1)

    def unit(self, column: int) -> str:
        return unit_of(self.name(column)) or self._units.cell(column).strip("()[]")

    def rows(self, may_be_wider: bool = False) -> Iterator[Row]:
        """The rows below the header. Where files were joined, it comes again, and is left out."""
        header, self._skipped = self.header or Row(0, []), []
        # A separator inside a cell pushes all the later cells one column to the right.
        checked = self.names and self.sheet.separator and not may_be_wider
        widest = len(self.names) if checked else math.inf
        above, names = max(header.line, self._units.line), header.cells
        for row in self.sheet.rows(self.header):
            line, cells = row
            if line <= above or cells == names:
                self._skipped += [line] * (line != header.line)
                continue
            if len(cells) > self._width:
                self._width = len(cells)
                if self._width > widest:
                    raise InputError(
                        f"{self.sheet.at(row)} has {self._width} cells, and the header has "
                        f"{widest}; name every column, and quote a cell that holds the separator"
                    )
            yield row

    def skip(self, row: Row) -> None:
        """Names the row among those that are not used."""
        self._skipped.append(row.line)

    def ends_in_remarks(self) -> bool:
        """Whether the last column is unused text, in which a stray separator does no harm."""
        last = len(self.names) - 1
        return last not in self.used and not any(is_number(r.cell(last)) for r in self.opening)

    def body(self, most: int, what: str) -> list[Row]:
        """All the rows, without a last one that holds the sums of the others."""
        widest = max((len(row.cells) for row in self.opening), default=math.inf)
        if self.sheet.separator == " " and widest < len(self.names):
            raise InputError(
                "its header has more words than its rows have cells; "
                "join the words of each name, or separate the columns with commas"
            )
        rows = list(itertools.islice(self.rows(self.ends_in_remarks()), most + 2))
        if len(rows) > 1 and _holds_sums(rows[-1], rows[:-1]):
            self._notes.append(f"{self.sheet.at(rows.pop())} holds the totals, and is not used")
        if len(rows) > most:
            raise InputError(f"it has more than the limit of {most:,} {what}")
        return rows

    def parse(self, row: Row, column: int, parser: Callable[[str], float]) -> float:
        """One cell's number. A unit in the header counts, and an error names the row."""
        cell, unit = row.cell(column), self.unit(column)
        if unit and _SCALING_UNITS.fullmatch(unit) and is_number(cell) and not cell.endswith("%"):
            cell += unit
        try:
            return parser(cell)
        except InputError as error:
            subject = normalise(self.name(column)[:60]) or f"column {column + 1}"
            raise InputError(f"{self.sheet.at(row)}: {subject} {error}") from None

    def numbers(self, rows: list[Row], column: int, parser: Callable[[str], float]) -> np.ndarray:
        return np.array([self.parse(row, column, parser) for row in rows], float)

    def amounts(self, rows: list[Row], column: int, parser: Callable[[str], float]) -> np.ndarray:
        """Like `numbers`, where 1,250 and 1.250 may be thousands. The other cells tell."""
        return self.numbers(rows, column, lambda cell: parser(self._ungrouped(cell)))

    def unused_columns(self) -> list[str | int]:
        """By name, or by number where the header gives none."""
        names = itertools.chain(self.names, itertools.repeat(""))
        columns = zip(range(max(len(self.names), self._width)), names, strict=False)
        filled = {i for row in self.opening for i, cell in enumerate(row.cells) if cell}
        left = [(i, name) for i, name in columns if i not in self.used]
        return [name or i + 1 for i, name in left if name or i in filled or i >= len(self.names)]

    def notes(self) -> list[str]:
        """What was taken for the header, and which rows were passed over."""
        header = f"{self.sheet.at(self.header)} is the header" if self.header else "no header"
        skipped = unused(f"{self.sheet.noun}s", self._skipped)
        return [header, *skipped, *self._notes, *self.sheet.notes(self.header)]

    def _ungrouped(self, cell: str) -> str:
        if not (match := THOUSANDS.fullmatch(cell.strip(CURRENCIES))):
            return cell
        mark, marks = match[1], self._decimal_marks
        if len(marks) == 1:
            return match[0].replace(mark, "." if mark in marks else "")
        if mark == "," or marks or self.sheet.separator == ";":
            raise ambiguous(match[0], mark)
        return cell

    @functools.cached_property
    def _decimal_marks(self) -> set[str]:
        cells = (cell.strip(CURRENCIES + "%") for row in self.opening for cell in row.cells)
        fractions = (
            _FRACTION.fullmatch(c) for c in cells if not THOUSANDS.fullmatch(c.lstrip("-"))
        )
        return {match[1] for match in fractions if match}

    def _has_row_names(self) -> bool:
        """R's write.table leaves the row names without a cell in the header."""
        rows, header = self.opening, self.header
        if not (header and rows and isinstance(self.sheet, TextSheet)):
            return False
        if any(len(row.cells) != len(header.cells) + 1 for row in rows):
            return False
        if all(self.sheet.lines[row.line - 1].startswith('"') for row in [header, *rows]):
            return len({row.cells[0] for row in rows}) == len(rows)
        counted = [row.cells[0] for row in rows] == [str(n + 1) for n in range(len(rows))]
        if counted and all(is_number(cell) for row in rows for cell in row.cells):
            if len(rows) < _SUMMED_ROWS:
                return False
            raise InputError(
                "its rows have one cell more than its header, and the first may be R's row "
                "numbers; name every column in the header"
            )
        return counted


def declared_header(sheet: Sheet, options: ReadOptions) -> Row | None:
    if (line := options.header_line) is None:
        return None
    comment = sheet.commented_header()
    if comment and comment.line == line and str(options.header).isdecimal():
        return comment
    if header := next((row for row in sheet.rows() if row.line >= line), None):
        return header
    raise InputError(f"it ends before {sheet.noun} {line}, which was given as its header")


def open_sheets(path: Path, encoding: str | None) -> list[Sheet]:
    """Those of a workbook, or the one of a text file."""
    if workbook.is_workbook(data := read_bytes(path)):
        return workbook.read_sheets(data)
    return [TextSheet(decode(data, encoding)[0])]


def choose_sheet(
    sheets: list[Sheet], fits: Callable[[Sheet], object], remedy: str
) -> tuple[Sheet, list[str]]:
    """The only sheet, or the only one that fits, and a note that names the others."""
    if not any(sheet.opening for sheet in sheets):
        raise InputError("it is empty")
    fitting = sheets if len(sheets) == 1 else list(filter(fits, sheets))
    if len(fitting) != 1:
        names = listed(quoted(sheet.name) for sheet in fitting or sheets)
        raise InputError(f"it is not clear which of the sheets {names} is meant; {remedy}")
    others = unused("sheets", (sheet.name for sheet in sheets if sheet is not fitting[0]))
    return fitting[0], [f"sheet {quoted(fitting[0].name)}", *others] if others else []


def _column_called(names: list[str], asked: str) -> int | None:
    """By its name in any case, or else by its number from 1."""
    if not asked:
        return None
    for spelling in (str, str.casefold):
        if spelling(asked) in (spelled := list(map(spelling, names))):
            return spelled.index(spelling(asked))
    return int(asked) - 1 if re.fullmatch(r"[1-9][0-9]{0,5}", asked) else None


def _has_column(names: list[str], role: str, asked: str | None) -> bool:
    found = find_column(names, role) if asked is None else _column_called(names, asked)
    return found is not None


def _holds_units(row: Row, following: Row) -> bool:
    """Units stand above numbers or times, and nothing stands above a name."""
    units = {column: cell for column, cell in enumerate(row.cells) if cell}
    above_numbers = all(re.match(r"\W?\d", following.cell(column)) for column in units)
    return above_numbers and all(map(_UNIT.fullmatch, units.values()))


def _holds_sums(last: Row, rows: list[Row]) -> bool:
    def value(row: Row, column: int) -> float:
        found = number(row.cell(column).strip(CURRENCIES))
        return found if abs(found) <= LARGEST else 0

    numeric = [column for column in range(len(last.cells)) if value(last, column)]
    # A spreadsheet adds the numbers before it rounds them.
    fits = [
        math.isclose(value(last, i), sum(value(row, i) for row in rows), rel_tol=2e-3)
        for i in numeric
    ]
    if any(map(TOTAL.fullmatch, last.cells)):
        return any(fits) or not any(map(is_number, last.cells))
    return len(rows) >= _SUMMED_ROWS and len(fits) > 1 and all(fits)
