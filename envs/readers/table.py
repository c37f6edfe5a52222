"""A sheet with a header: which column has which role, and what is left unused."""

import functools
import itertools
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

import numpy as np

from envs.readers import cells, units, workbook
from envs.readers.cells import is_number, is_total, listed, normalise, quoted, unused
from envs.readers.columns import PARSERS, columns_for
from envs.readers.header import PREAMBLE_ROWS, find_header
from envs.readers.options import DEFAULTS, ReadOptions
from envs.readers.sheet import Row, Sheet, TextSheet
from envs.readers.text import check_size, decode, read_bytes
from envs.support.validation import InputError, unknown

# Taking the wrong column for one of these would change the plan and show nowhere.
_AMOUNTS = ("profit", "value", "cost", "attendance", "duration", "open", "close", "minutes")
_NEVER_THOUSANDS = {PARSERS[role] for role in ("x", "y", "latitude", "longitude", "attendance")}
_UNIT_CELL = re.compile(
    rf"(?i)[(\[]?({units.ANY_UNIT}|[-–—°$€£]|deg(rees)?|hh:mm|pts|points|EUR|USD|GBP|)[)\]]?"
)
_SUMMED_ROWS = 5  # below so many rows, a row is a total by its numbers alone


class Table:
    def __init__(self, sheet: Sheet, header: Row | None, options: ReadOptions = DEFAULTS) -> None:
        self.sheet, self.header, self.asked = sheet, header, options.named_columns
        self.used: set[int] = set()  # columns
        self.skipped: set[int] = set()  # lines
        self.opening = [row for row in sheet.opening if not header or row.line > header.line]
        has_units = header and len(self.opening) > 1 and _holds_units(*self.opening[:2])
        self._units = self.opening.pop(0) if has_units else Row(0, [])
        # A header of bare numbers, such as a line of counts, names no column.
        self.names = header.cells if header and not all(map(is_number, header.cells)) else []
        if self._has_unheaded_row_names():
            self.names = ["", *self.names]
        self.width = max(map(len, [self.names, *(row.cells for row in self.opening)]))

    @classmethod
    def of(cls, sheet: Sheet, options: ReadOptions = DEFAULTS) -> Self:
        return cls(sheet, find_header(sheet, options), options)

    def has(self, *roles: str) -> bool:
        return all(_columns(self.names, role, self.asked.get(role)) for role in roles)

    def column(self, role: str, remedy: str = "") -> int | None:
        """Finds the column that the user gave for this role, or else the one whose name says so."""
        if asked := self.asked.get(role):
            if not (found := _columns(self.names, role, asked)) and not self.names:
                raise InputError(f"it has no header in which to find {quoted(asked)}; see --header")
            if not found:
                raise unknown("column", asked, (normalise(name[:60]) for name in self.names))
            if found[0] >= self.width:
                raise InputError(f"it has no column {asked}")
            return found[0]
        taken = {i for other in self.asked.items() for i in _columns(self.names, *other)}
        names = ["" if i in taken else name for i, name in enumerate(self.names)]
        found = _columns(names, role, asked)
        if found[1:] and (role in _AMOUNTS or names[found[0]] == names[found[1]]):
            raise InputError(
                f"the column of {role} could be {' or '.join(map(self.title, found[:4]))}; "
                f"rename one, or {remedy or f'give --columns={role}=NAME'}"
            )
        return found[0] if found else None

    def title(self, column: int) -> str:
        return quoted(self.name(column)) if self.name(column) else str(column + 1)

    def name(self, column: int) -> str:
        return self.names[column] if column < len(self.names) else ""

    def unit(self, column: int, role: str) -> str:
        """Returns the unit that the table states for a column, if its numbers depend on it."""
        stated = units.units_in(f"{self.name(column)} {self._units.cell(column)}")
        if role in ("probability", "attendance"):
            return "%" if "%" in stated else ""
        if role not in ("duration", "minutes"):
            return stated[-1] if stated and role not in ("profit", "value", "cost") else ""
        above = [row for row in self.sheet.opening if self.header and row.line < self.header.line]
        remarks = [" ".join(row.cells) for row in above] + [self.sheet.name]
        for other in columns_for(self.names, "unit"):
            remarks += {f"unit: {row.cell(other)}" for row in self.rows()}
        remarks += itertools.islice(self.sheet.comments.values(), PREAMBLE_ROWS)
        ignored = units.LENGTHS if role == "duration" else set()
        unit = stated[-1] if stated else units.unit_of_times(remarks, ignored)
        return "" if unit == "min" else unit

    def rows(self) -> Iterator[Row]:
        """Yields the rows below the header, which is skipped where joined files repeat it."""
        above, names = self.header or Row(0, [])
        above = max(above, self._units.line)
        # A separator inside a cell pushes all the later cells one column to the right.
        widest = len(self.names) if self.names and self.sheet.separator else math.inf
        for row in self.sheet.rows(self.header):
            line, values = row
            if line <= above or values == names:
                self.skipped.add(line)
            elif len(values) > widest:
                raise InputError(
                    f"{self.sheet.at(row)} has {len(values)} cells, and the header has "
                    f"{widest}; name every column, and quote a cell that holds the separator"
                )
            else:
                yield row

    def body(self, most: int, what: str) -> list[Row]:
        """Returns all the rows, without a last one that holds the sums of the others."""
        rows = list(itertools.islice(self.rows(), most + 2))
        widest = max((len(row.cells) for row in rows), default=math.inf)
        if self.sheet.separator == " " and widest < len(self.names):
            raise InputError(
                "its header has more words than its rows have cells; "
                "join the words of each name, or separate the columns with commas"
            )
        if len(rows) > 1 and _holds_sums(rows[-1], rows[:-1]):
            self.skipped.add(rows.pop().line)
        check_size(len(rows), most, what)
        return rows

    def parse(self, row: Row, column: int, parser: Callable[[str], float], unit: str = "") -> float:
        """Parses one cell. A cell that states no unit of its own takes the one that is given."""
        cell = row.cell(column)
        try:
            if parser not in _NEVER_THOUSANDS and not cell.isdecimal():
                cell = self._ungrouped(cell)
            if unit and cell[-1:].isdecimal() and not re.search("[a-df-z]", cell):
                cell += unit if unit == "%" else f" {unit}"
            return parser(cell)
        except InputError as error:
            subject = normalise(self.name(column)[:60]) or f"column {column + 1}"
            raise InputError(f"{self.sheet.at(row)}: {subject} {error}") from None

    def numbers(self, rows: list[Row], column: int, role: str) -> np.ndarray:
        """Parses a column as its role demands."""
        self.used.add(column)
        unit = "" if role in ("x", "y") else self.unit(column, role)
        return np.array([self.parse(row, column, PARSERS[role], unit) for row in rows], float)

    def unused_columns(self) -> list[str | int]:
        """Lists the columns that hold something and were not used, by name or else by number."""
        filled = {i for row in self.opening for i, cell in enumerate(row.cells) if cell}
        left = (i for i in range(self.width) if i not in self.used)
        return [self.name(i) or i + 1 for i in left if self.name(i) or i in filled]

    def notes(self) -> list[str]:
        """Says which row was taken for the header, and then which rows were passed over."""
        header = {self.header.line} if self.header else set()
        comments = listed(sorted(self.sheet.comments.keys() - header))
        return [
            f"{self.sheet.at(self.header)} is the header" if self.header else "no header",
            *unused(f"{self.sheet.noun}s", sorted(self.skipped - header)),
            *([f"comments, by line: {comments}"] if comments else []),
        ]

    def _ungrouped(self, cell: str) -> str:
        """The table's other numbers tell whether 1,250 and 1.250 are thousands."""
        if not (match := cells.THOUSANDS.fullmatch(cell.strip(cells.CURRENCIES))):
            return cell
        mark, marks = match[1], self._decimal_marks
        if len(marks) == 1:
            return match[0].replace(mark, "." if mark in marks else "")
        if mark == "," or marks or self.sheet.separator == ";":
            raise cells.ambiguous(match[0], mark)
        return cell

    @functools.cached_property
    def _decimal_marks(self) -> set[str]:
        bare = (cell.strip(cells.CURRENCIES + "%-") for row in self.rows() for cell in row.cells)
        clear = (cell for cell in bare if not cells.THOUSANDS.fullmatch(cell))
        return {match[1] for cell in clear if (match := re.fullmatch(r"\d+([.,])\d+", cell))}

    def _has_unheaded_row_names(self) -> bool:
        """R's write.table puts a name before each row, with no cell for it in the header."""
        if not (self.header and self.names and isinstance(self.sheet, TextSheet)):
            return False
        if {len(row.cells) for row in self.opening} != {len(self.names) + 1}:
            return False
        firsts = [row.cells[0] for row in self.opening]
        if all(self.sheet.lines[row.line - 1][0] == '"' for row in [self.header, *self.opening]):
            return len(set(firsts)) == len(firsts)
        has_words = not all(is_number(cell) for row in self.opening for cell in row.cells)
        return has_words and firsts == [str(n + 1) for n in range(len(firsts))]


def open_sheets(path: Path, encoding: str | None) -> list[Sheet]:
    data = read_bytes(path)
    if workbook.is_workbook(data):
        return workbook.read_sheets(data)
    return [TextSheet(decode(data, encoding)[0])]


def choose_sheet(
    sheets: list[Sheet], fits: Callable[[Sheet], object], remedy: str = "save it by itself"
) -> tuple[Sheet, list[str]]:
    """Returns the only sheet, or the only one that fits, and a note that names the others."""
    if not any(sheet.opening for sheet in sheets):
        raise InputError("it is empty")
    fitting = sheets if len(sheets) == 1 else list(filter(fits, sheets))
    if len(fitting) != 1:
        names = listed(quoted(sheet.name) for sheet in fitting or sheets)
        raise InputError(f"it is not clear which of the sheets {names} is meant; {remedy}")
    others = unused("sheets", (sheet.name for sheet in sheets if sheet is not fitting[0]))
    return fitting[0], [f"sheet {quoted(fitting[0].name)}", *others] if others else []


def _columns(names: list[str], role: str, asked: str | None) -> list[int]:
    """Finds the columns for a role. The user may give one by name in any case, or by number."""
    if asked is None:
        return columns_for(names, role)
    for spelling in (str, str.casefold) if asked else ():
        if spelling(asked) in (spelled := list(map(spelling, names))):
            return [spelled.index(spelling(asked))]
    return [int(asked) - 1] if re.fullmatch(r"[1-9][0-9]{0,5}", asked) else []


def _holds_units(row: Row, following: Row) -> bool:
    """Units stand above numbers or times, and nothing stands above a name."""
    below = [following.cell(column) for column, cell in enumerate(row.cells) if cell]
    return all(re.match(r"\W?\d", cell) for cell in below) and all(
        map(_UNIT_CELL.fullmatch, row.cells)
    )


def _holds_sums(last: Row, rows: list[Row]) -> bool:
    def value(row: Row, column: int) -> float:
        found = cells.number(row.cell(column).strip(cells.CURRENCIES))
        return found if abs(found) <= cells.LARGEST else 0

    # The tolerance allows for a spreadsheet that adds the numbers before it rounds them.
    fits = [
        math.isclose(value(last, column), sum(value(row, column) for row in rows), rel_tol=2e-3)
        for column in range(len(last.cells))
        if value(last, column)
    ]
    if any(map(is_total, last.cells)):
        return any(fits) or not any(map(is_number, last.cells))
    return len(rows) >= _SUMMED_ROWS and len(fits) > 1 and all(fits)
