"""Minutes between places: a labelled matrix, or rows of from, to and minutes."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from envs.readers.cells import is_total, listed, normalise, quoted
from envs.readers.clock import minutes
from envs.readers.header import PREAMBLE_ROWS
from envs.readers.options import ReadOptions
from envs.readers.sheet import Sheet
from envs.readers.table import Table, choose_sheet, open_sheets
from envs.readers.text import naming_errors
from envs.support.validation import InputError
from goalzero.campaign.labels import Labels
from goalzero.campaign.readers.roster import file_and_column

# A file or FILE:COLUMN, {(a, b): minutes} or {a: {b: minutes}}, or a matrix in the map's order.
Travel = str | Path | Mapping[Any, Any] | np.ndarray
_Legs = Iterator[tuple[int, int, float]]  # start, end and minutes

_NOT_GIVEN = ("", "-", "–", "x", "nan", "n/a")
_NO_ROAD = ("null", "none", "inf", "infinity", "∞")  # as routing services write it
_NA = -math.inf  # no road either, unless it fills the unused half of a matrix


def read_travel(given: Travel, labels: Labels, known: np.ndarray | None = None) -> np.ndarray:
    """Returns [N, N] minutes from row to column, which are infinite where there is no road.

    `known` holds earlier times, with NaN where there are none.
    """

    def leg(start: int, end: int) -> str:
        return f"from {quoted(labels.names[start])} to {quoted(labels.names[end])}"

    path, column = file_and_column(given)
    stated = np.full((len(labels.names),) * 2, np.nan)
    with naming_errors(path or "travel"):
        legs = _in_file(path, column, labels) if path else _in_memory(given, labels)
        for start, end, time in legs:
            if start != end and not math.isnan(time):
                if not math.isnan(stated[start, end]) and abs(stated[start, end]) != abs(time):
                    raise InputError(f"it has a second, different time {leg(start, end)}")
                stated[start, end] = time
        times = np.abs(stated if known is None else np.where(np.isnan(stated), known, stated))
        one_way = np.isfinite(stated)
        is_triangle = sorted(one_way.sum(axis=1)) == list(range(len(stated)))
        is_triangle &= not np.isposinf(stated).any()
        gaps = one_way.T & (~one_way if is_triangle and known is None else np.isnan(times))
        if gaps.any() and not np.any(one_way & one_way.T):
            times = np.where(gaps, times.T, times)
            labels.notes.append("travel: no pair has both directions, so both take equally long")
        times = np.where(np.isnan(times) & np.isinf(stated.T), np.inf, times)
        np.fill_diagonal(times, 0)
        if len(missing := np.argwhere(np.isnan(times))):
            more = f", and so are {len(missing) - 1:,} others" if len(missing) > 1 else ""
            raise InputError(f"the travel time {leg(*missing[0])} is missing{more}")
    if blocked := np.isinf(times).sum():
        labels.notes.append(f"travel: {blocked:,} legs have no road")
    return times


def _time(cell: object) -> float:
    if isinstance(cell, str) and len(cell) < 9 and cell.isdecimal():  # there may be millions
        return float(cell)
    if (word := str(cell).casefold()) == "na":
        return _NA
    return math.nan if word in _NOT_GIVEN else math.inf if word in _NO_ROAD else minutes(cell)


def _in_memory(given: Any, labels: Labels) -> _Legs:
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
            with naming_errors(f"the time from {quoted(start)} to {quoted(end)}", " "):
                time = _time(cell)
            yield labels.index(start), labels.index(end), time


def _in_file(path: Path, asked: str, labels: Labels) -> _Legs:
    options = ReadOptions(columns={"minutes": asked} if asked else None)
    # A header may have the places' names in another case.
    places = {name.casefold(): name for name in labels.names} | {n: n for n in labels.names}

    def place(cell: str) -> str | None:
        return places.get(normalise(cell)) or places.get(normalise(cell).casefold())

    def named(sheet: Sheet) -> Table | None:
        """A matrix is headed by the first row that names several places, unless that is a leg."""
        if (table := Table.of(sheet, options)).has("from", "to"):
            return table
        for row in sheet.opening[:PREAMBLE_ROWS]:
            if len(list(filter(place, row.cells))) > 1:
                is_leg = len(row.cells) == 3 and place(row.cells[0]) and not place(row.cells[2])
                return None if is_leg else Table(sheet, row)
        return None

    sheet, notes = choose_sheet(open_sheets(path, labels.encoding), named)
    first = sheet.opening[0]
    table = named(sheet) or Table(sheet, None if any(map(place, first.cells)) else first, options)
    if not table.opening:
        raise InputError("it has no row below its header")
    if len(list(filter(place, table.names))) > 1:
        table.names = [place(name) or name for name in table.names]
        yield from _matrix_legs(table, labels)
        source = "from each row's place to each column's"
    else:
        column = table.column("minutes", remedy := f"name it as in {path.name}:COLUMN")
        if column is None and (table.header or table.width != 3):
            raise InputError(
                "it is no matrix with the places' names, and none of its columns "
                f"({listed(map(quoted, table.names or first.cells))}) is called 'minutes'; "
                f"rename the one that is meant, or {remedy}"
            )
        yield from _row_legs(table, column := 2 if column is None else column, labels)
        source = f"column {table.title(column)}"
    labels.notes.append(f"travel: from {path.name}, {source}")
    labels.note_unused(path, table.unused_columns(), notes + table.notes()[1:])


def _matrix_legs(table: Table, labels: Labels) -> _Legs:
    first, known = table.opening[0], set(labels.names)
    if table.names[0] in known and normalise(first.cells[0]) in known:
        table.names = ["", *table.names]  # the header has no cell for the corner
    label = next((i for i, cell in enumerate(first.cells) if normalise(cell) in known), 0)
    table.names += [""] * (label + 1 - len(table.names))
    ends = {}
    for column, name in enumerate(table.names):
        has_times = any(row.cell(column)[:1].isdigit() for row in table.opening)
        if column != label and (name in known or (name and has_times and not is_total(name))):
            with naming_errors("its header"):
                ends[column] = labels.index(name)
    table.used |= {label, *ends}
    unit = table.unit(label, "minutes")  # from the corner or a title
    for row in table.rows():
        if is_total(row.cell(label)) and row.cell(label) not in known:
            table.skipped.add(row.line)
            continue
        with naming_errors(table.sheet.at(row)):
            start = labels.index(row.cell(label))
        for column, end in ends.items():
            yield start, end, table.parse(row, column, _time, unit)


def _row_legs(table: Table, column: int, labels: Labels) -> _Legs:
    start, end = table.column("from"), table.column("to")
    if start is None or end is None:
        start, end = 0, 1
    table.used |= {start, end, column}
    unit = table.unit(column, "minutes")
    for row in table.rows():
        names = row.cell(start), row.cell(end)
        if not all(names) and any(map(is_total, names)):
            table.skipped.add(row.line)
            continue
        with naming_errors(table.sheet.at(row)):
            tail, head = map(labels.index, names)
        yield tail, head, table.parse(row, column, _time, unit)
