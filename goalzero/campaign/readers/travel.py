"""Minutes between places: a labelled matrix, or rows of from, to and minutes."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from envs.readers.cells import listed, normalise, quoted, unused
from envs.readers.clock import minutes
from envs.readers.options import ReadOptions
from envs.readers.sheet import Sheet
from envs.readers.table import PREAMBLE_ROWS, TOTAL, Table, choose_sheet, open_sheets
from envs.readers.text import naming_errors
from envs.support.validation import InputError
from goalzero.campaign.labels import Labels
from goalzero.campaign.readers.roster import file_and_column

# A file or FILE:COLUMN; {(a, b): minutes} or {a: {b: minutes}}; or a matrix in the map's order.
Travel = str | Path | Mapping[Any, Any] | np.ndarray

_NOTHING = ("", "-", "–", "x", "na", "nan", "n/a")


class Leg(NamedTuple):
    start: int
    end: int
    minutes: float  # NaN for an empty cell
    where: str


def read_travel(given: Travel, labels: Labels, known: np.ndarray | None = None) -> np.ndarray:
    """[N, N] from row to column. `known` holds earlier times, with NaN where there are none."""
    path, column = file_and_column(given)
    with naming_errors(path or "travel"):
        notes: list[str] = []
        legs = _in_file(path, column, labels, notes) if path else _in_memory(given, labels)
        times = _assemble(legs, labels, known, notes)
    labels.notes += notes
    return times


def _assemble(
    legs: Iterable[Leg], labels: Labels, known: np.ndarray | None, notes: list[str]
) -> np.ndarray:
    times = np.full((len(labels.names),) * 2, np.nan)
    gaps: dict[tuple[int, int], str] = {}

    def between(start: int, end: int) -> str:
        return f"from {quoted(labels.names[start])} to {quoted(labels.names[end])}"

    for start, end, time, where in legs:
        if time != time:
            gaps[start, end] = where
        elif abs(times[start, end] - time) > 0:
            raise InputError(f"{where}: a second, different time {between(start, end)}")
        else:
            times[start, end] = time
    np.fill_diagonal(times, np.nan)
    stated = ~np.isnan(times)
    if known is not None:
        times = np.where(stated, times, known)
    if not (stated & stated.T).any() and (np.isnan(times) & stated.T).any():
        times = np.where(np.isnan(times) & stated.T, times.T, times)
        notes.append("travel: no pair is given in both directions, so both take equally long")
    np.fill_diagonal(times, 0)
    if missing := np.argwhere(np.isnan(times)).tolist():
        start, end = next((pair for pair in missing if tuple(pair) in gaps), missing[0])
        where = f"{gaps[start, end]}: " if (start, end) in gaps else ""
        more = f", and so are {len(missing) - 1:,} others" * (len(missing) > 1)
        raise InputError(f"{where}the travel time {between(start, end)} is missing{more}")
    return times


def _time(cell: object) -> float:
    if isinstance(cell, str) and len(cell) < 9 and cell.isdecimal():  # there may be millions
        return float(cell)
    return np.nan if cell is None or str(cell).casefold() in _NOTHING else minutes(cell)


def _in_memory(given: Any, labels: Labels) -> Iterator[Leg]:
    if hasattr(given, "columns"):  # a DataFrame's items are its columns
        given = given.to_dict("index")
    if not isinstance(given, Mapping):
        count = len(labels.names)
        if np.asarray(given, object).shape != (count, count):
            raise InputError(f"must be a file, a mapping or a matrix of {count} by {count}")
        rows = (dict(zip(labels.names, row, strict=True)) for row in given)
        given = dict(zip(labels.names, rows, strict=True))
    for key, value in given.items():
        nested = isinstance(value, Mapping)
        if not nested and not (isinstance(key, tuple) and len(key) == 2):
            raise InputError(f"{quoted(key)} is not a pair of places")
        cells = {(key, end): cell for end, cell in value.items()} if nested else {key: value}
        for (start, end), cell in cells.items():
            where = f"from {quoted(start)} to {quoted(end)}"
            with naming_errors(f"the time {where}", " "):
                time = _time(cell)
            yield Leg(labels.index(start), labels.index(end), time, f"at {quoted(start)}")


def _in_file(path: Path, asked: str, labels: Labels, notes: list[str]) -> Iterator[Leg]:
    options = ReadOptions(columns={"minutes": asked} if asked else None)
    known = set(labels.names)

    def named(sheet: Sheet) -> Table | None:
        return Table.find(sheet, options, ["from", "to"]) or _matrix(sheet, known)

    sheets = open_sheets(path, labels.encoding)
    sheet, others = choose_sheet(sheets, named, "save it as a file of its own")
    table = named(sheet) or _bare_rows(sheet, options, known)
    if table.header and len(known & {*_as_known(table.names, known)}) > 1:
        yield from _matrix_legs(table, labels)
        source = "from each row's place to each column's"
    else:
        column = yield from _row_legs(table, labels, f"name it as in {path.name}:COLUMN")
        source = f"column {table.title(column)}"
    others += table.notes()[1:] + unused("columns", table.unused_columns())
    notes += [f"travel: from {path.name}, {source}", *(f"{path.name}: {n}" for n in others)]


def _matrix(sheet: Sheet, known: set[str]) -> Table | None:
    """Its header is the first row that names several places, unless that row is a leg."""
    for index, row in enumerate(sheet.opening[:PREAMBLE_ROWS]):
        if sum(cell in known for cell in _as_known(row.cells, known)) > 1:
            three_wide = all(len(later.cells) <= 3 for later in sheet.opening[index:])
            is_leg = three_wide and len(row.cells) == 3 and normalise(row.cells[0]) in known
            return None if is_leg else Table(sheet, row)
    return None


def _as_known(header: list[str], known: set[str]) -> list[str]:
    """A header may have its names in another case."""
    by_case = {name.casefold(): name for name in sorted(known)}
    names = map(normalise, header)
    return [name if name in known else by_case.get(name.casefold(), name) for name in names]


def _bare_rows(sheet: Sheet, options: ReadOptions, known: set[str]) -> Table:
    """Rows of two places and a time, perhaps below a header in other words."""
    first = sheet.opening[0]
    header = None if known & {*map(normalise, first.cells[:2])} else first
    table = Table(sheet, header, options)
    if not table.opening or len(table.opening[0].cells) != 3:
        raise InputError(
            "it is neither a matrix with the places' names above and beside it, nor a table of "
            f"from, to and minutes: it starts with {listed(map(quoted, first.cells[:4]))}"
        )
    return table


def _place(labels: Labels, name: str, where: str) -> int:
    if not name:
        raise InputError(f"{where}: a place's name is missing")
    try:
        return labels.index(name)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _matrix_legs(table: Table, labels: Labels) -> Iterator[Leg]:
    sheet, known = table.sheet, set(labels.names)
    assert table.header is not None
    if not table.opening:
        raise InputError("it has no row below its header")
    first = table.opening[0]
    table.names = _as_known(table.names, known)
    if {table.names[0], normalise(first.cell(0))} <= known and len(first.cells) > len(table.names):
        table.names = ["", *table.names]  # the header has no cell for the corner
    names = {i: name for i, name in enumerate(table.names) if name}
    at_header = sheet.at(table.header)
    # The rows' names stand at either end. A column that is headed by no place may hold them.
    beside = [i for i in (0, len(first.cells) - 1) if normalise(names.get(i, "")) not in known]
    label = next((i for i in beside if normalise(first.cell(i)) in known), next(iter(beside), None))
    if label is None:
        raise InputError(f"{at_header}: a matrix needs a first column with the places' names")
    names.pop(label, None)
    table.names += [""] * (label == len(table.names))
    ends = {i: _place(labels, name, at_header) for i, name in names.items() if _is_leg(table, i)}
    table.used |= {label, *ends}
    for row in table.rows():
        if TOTAL.fullmatch(row.cell(label)) and row.cell(label) not in known:
            table.skip(row)
            continue
        start = _place(labels, row.cell(label), where := sheet.at(row))
        for column, end in ends.items():
            yield Leg(start, end, table.parse(row, column, _time), where)


def _is_leg(table: Table, column: int) -> bool:
    """A column of totals or of remarks is no place."""
    cells = [row.cell(column) for row in table.opening]
    remarks = any(cells) and not any(cell[:1].isdigit() for cell in cells)
    return not (remarks or TOTAL.fullmatch(table.names[column]))


def _row_legs(table: Table, labels: Labels, remedy: str) -> Generator[Leg, None, int]:
    start, end, time = table.column("from"), table.column("to"), table.column("minutes", remedy)
    if start is None or end is None:
        start, end = 0, 1
    if time is None and table.names:
        raise InputError(
            f"none of its columns ({listed(map(quoted, table.names))}) is called 'minutes'; "
            f"rename the one that is meant, or {remedy}"
        )
    time = 2 if time is None else time
    table.used |= {start, end, time}
    for row in table.rows(table.ends_in_remarks()):
        names = row.cell(start), row.cell(end)
        if not all(names) and any(map(TOTAL.fullmatch, names)):
            table.skip(row)
            continue
        where = table.sheet.at(row)
        ends = (_place(labels, name, where) for name in names)
        yield Leg(next(ends), next(ends), table.parse(row, time, _time), where)
    return time
