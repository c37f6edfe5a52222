"""A map as a table of coordinates, perhaps with names, profits and hours."""

import collections
import dataclasses
import functools
import math
from collections.abc import Callable

import numpy as np

from envs.readers import clock
from envs.readers.cells import amount, bounded, check_labels, is_number, normalise, unused
from envs.readers.columns import roles_of
from envs.readers.evidence import unnamed_header
from envs.readers.options import ReadOptions
from envs.readers.places import (
    MAX_PLACES,
    Places,
    check_count,
    describe_profits,
    distances_between,
    on_the_globe,
)
from envs.readers.sheet import Row, Sheet
from envs.readers.table import Table, declared_header
from envs.support.validation import InputError

DEGREES, PLANE = ["longitude", "latitude"], ["x", "y"]


def find_place_table(sheet: Sheet, options: ReadOptions) -> Table | None:
    asked = options.named_columns
    kinds = [axes for axes in (DEGREES, PLANE) if asked.keys() & {*axes}] or [DEGREES, PLANE]
    if table := Table.find(sheet, options, *kinds):
        return table
    if not any(asked.keys() >= {*axes} for axes in kinds):
        return None
    header = declared_header(sheet, options)
    if options.header is None and sheet.opening:
        wordy = len(sheet.opening) > 1 and not any(map(is_number, sheet.opening[0].cells))
        header = unnamed_header(sheet) or (sheet.opening[0] if wordy else None)
    return Table(sheet, header, options)


def parse_place_table(sheet: Sheet, options: ReadOptions) -> Places:
    if not (table := find_place_table(sheet, options)):
        raise InputError(
            "a map needs a header with x and y, or with latitude and longitude; "
            "or name those columns, as in --columns=x=2,y=3"
        )
    on_plane = options.named_columns.keys() & {*PLANE}
    globe = not on_plane and None not in [table.column(role) for role in DEGREES]
    table.used.clear()
    return read_table(table, DEGREES if globe else PLANE)


def read_table(table: Table, axes: list[str]) -> Places:
    across, up = (table.column(role) for role in axes)
    if across is None or up is None or across == up:
        raise InputError(f"it needs one column of {axes[0]} and another of {axes[1]}")
    profit = table.column("profit")
    duration, opens, closes = (_time_column(table, role) for role in ("duration", "open", "close"))
    label = _label_column(table)
    rows = table.body(MAX_PLACES, "places")
    check_count(len(rows))

    def column(index: int, lowest: float, highest: float) -> np.ndarray:
        return table.numbers(
            rows, index, functools.partial(bounded, lowest=lowest, highest=highest)
        )

    degrees = None
    if axes == DEGREES:
        degrees = np.stack([column(across, -180, 360), column(up, -90, 90)], axis=1)
        positions, distances = on_the_globe(*np.radians(degrees).T)
    else:
        positions = np.stack([table.numbers(rows, axis, bounded) for axis in (across, up)], axis=1)
        distances = distances_between(positions)
    profits = np.ones(len(rows)) if profit is None else table.amounts(rows, profit, amount)
    labels, naming = _labels(table, rows, label)
    measure = "straight lines, in the file's units" if degrees is None else "great circles, in km"
    places = Places(labels, positions, distances, profits, [], degrees=degrees)
    places = _with_hours(places, table, rows, duration, opens, closes)
    header, *row_notes = table.notes()
    places.notes[:0] = [
        f"{len(rows):,} places",
        *[header] * bool(not table.header or table.header.line),
        naming,
        *unused("columns", table.unused_columns()),
        *row_notes,
        f"distances: {measure}",
    ]
    places.notes.append(describe_profits(None if profit is None else table.title(profit)))
    return places


def _time_column(table: Table, role: str) -> int | None:
    """A column of that name may hold something else altogether, such as yes and no."""
    if (column := table.column(role)) is None:
        return None
    cells = "".join(row.cell(column) for row in table.opening)
    if any(map(str.isdigit, cells)) or "noon" in cells.casefold():
        return column
    table.used.remove(column)
    return None


def _with_hours(
    places: Places,
    table: Table,
    rows: list[Row],
    duration: int | None,
    opens: int | None,
    closes: int | None,
) -> Places:
    said = []

    def times(column: int | None, parser: Callable[[str], float], usual: float) -> np.ndarray:
        if column is None:
            return np.full(len(rows), usual)
        try:
            found = table.numbers(rows, column, lambda cell: parser(cell) if cell else usual)
        except InputError as error:
            role = {duration: "duration", opens: "open", closes: "close"}[column]
            raise InputError(f"{error}; to leave the column out, give --columns={role}=") from None
        gaps = sum(not row.cell(column) for row in rows)
        meaning = "no time" if column == duration else "no bound"
        said.append(table.title(column) + f" ({gaps:,} empty cells mean {meaning})" * bool(gaps))
        places.notes[:] = [f"times: {', '.join(said)}"]
        return found

    if duration is not None:
        places = dataclasses.replace(places, duration=times(duration, clock.minutes, 0.0))
    if opens is None and closes is None:
        return places
    starts, ends = times(opens, clock.time_of_day, 0.0), times(closes, clock.closing_time, math.inf)
    for row, start, end in zip(rows, starts, ends, strict=True):
        if end < start:
            raise InputError(
                f"{table.sheet.at(row)}: it closes at {clock.as_clock(end)}, "
                f"before it opens at {clock.as_clock(start)}"
            )
    return dataclasses.replace(places, open=starts, close=ends)


def _label_column(table: Table) -> int | None:
    """The one that is called name or the like, or else the first that holds words."""
    taken = set(table.used)
    if (named := table.column("name")) is not None and named not in taken:
        return named
    if table.is_declined("name"):
        return None
    first = table.opening[0].cells if table.opening else []
    for column, cell in enumerate(first):
        other_role = {*roles_of(table.name(column))} - {"node"}
        if column not in taken and cell and not is_number(cell) and not other_role:
            table.used.add(column)
            return column
    return None


def _labels(table: Table, rows: list[Row], column: int | None) -> tuple[list[str], str]:
    if column is None:
        return [str(n) for n in range(1, len(rows) + 1)], "places are numbered from 1"
    labels, noun = [normalise(row.cell(column)) for row in rows], table.sheet.noun
    check_labels(labels)
    counts = collections.Counter(labels)
    distinct = [
        label if label and counts[label] == 1 else f"{label} ({noun} {row.line})".lstrip()
        for label, row in zip(labels, rows, strict=True)
    ]
    if len(set(distinct)) < len(distinct):
        raise InputError(f"the column {table.title(column)} must give each place its own name")
    repeats = f"; a repeated or missing one gets its {noun} number" * (distinct != labels)
    return distinct, f"labels: column {table.title(column)}{repeats}"
