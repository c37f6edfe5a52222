"""A map as a table of coordinates, perhaps with names, profits and hours."""

import collections
import math
from typing import Any

import numpy as np

from envs.readers.cells import check_labels, is_number, normalise, unused
from envs.readers.clock import as_clock
from envs.readers.columns import roles_of
from envs.readers.options import ReadOptions
from envs.readers.places import MAX_PLACES, NO_PROFITS, Places, distances_between, on_the_globe
from envs.readers.sheet import Row
from envs.readers.table import Table
from envs.readers.units import LENGTHS
from envs.support.validation import InputError

DEGREES, PLANE = ["longitude", "latitude"], ["x", "y"]
_EMPTY_TIMES = {"duration": 0.0, "open": 0.0, "close": math.inf}


def coordinate_roles(table: Table) -> list[str] | None:
    asked = [axes for axes in (DEGREES, PLANE) if table.asked.keys() & {*axes}]
    return next((axes for axes in [*asked, DEGREES, PLANE] if asked or table.has(*axes)), None)


def parse_place_table(table: Table, options: ReadOptions) -> Places:
    if not (axes := coordinate_roles(table)):
        raise InputError(
            "a map needs a header with x and y, or with latitude and longitude; "
            "or name those columns, as in --columns=x=2,y=3"
        )
    across, up = (table.column(role) for role in axes)
    if across is None or up is None or across == up:
        raise InputError(f"it needs one column of {axes[0]} and another of {axes[1]}")
    if len(LENGTHS & {table.unit(across, "x"), table.unit(up, "y")}) > 1:
        raise InputError(f"{table.title(across)} and {table.title(up)} must have the same unit")
    rows = table.body(MAX_PLACES, "places")
    if not rows:
        raise InputError("there are no places in it")
    positions = np.stack(
        [table.numbers(rows, across, axes[0]), table.numbers(rows, up, axes[1])], 1
    )
    if axes == DEGREES:
        degrees, measure = positions, "great circles, in km"
        positions, distances = on_the_globe(*np.radians(degrees).T)
    else:
        degrees, measure = None, "straight lines, in the file's units"
        distances = distances_between(positions)
    profit = table.column("profit")
    profits = np.ones(len(rows)) if profit is None else table.numbers(rows, profit, "profit")
    times, time_notes = _times(table, rows)
    labels, naming = _labels(table, rows)
    header, *row_notes = table.notes()
    notes = [f"{len(rows):,} places", *([header] if table.sheet.noun != "feature" else []), naming]
    notes += [*unused("columns", table.unused_columns()), *row_notes, f"distances: {measure}"]
    notes += [*time_notes, NO_PROFITS if profit is None else f"profits: {table.title(profit)}"]
    return Places(labels, positions, distances, profits, notes, degrees=degrees, **times)


def _times(table: Table, rows: list[Row]) -> tuple[dict[str, Any], list[str]]:
    """Reads the durations and the opening hours, as fields of `Places`, with a note on them."""
    times, sources = {}, []
    for role, empty in _EMPTY_TIMES.items():
        column = table.column(role)
        cells = [] if column is None else [row.cell(column) for row in rows]
        # A column of that name may hold something else altogether, such as yes and no.
        if column is None or not any(c.isdigit() for c in "".join(cells).replace("noon", "12")):
            continue
        times[role], filled = np.full(len(rows), empty), np.flatnonzero(cells)
        try:
            times[role][filled] = table.numbers([rows[i] for i in filled], column, role)
        except InputError as error:
            raise InputError(f"{error}; to leave the column out, give --columns={role}=") from None
        gaps = f" ({cells.count(''):,} empty cells set no time)" if "" in cells else ""
        sources.append(table.title(column) + gaps)
    if times.keys() & {"open", "close"}:
        times = {role: np.full(len(rows), _EMPTY_TIMES[role]) for role in ("open", "close")} | times
        for place in np.flatnonzero(times["close"] < times["open"]):
            closes, opens = (as_clock(times[role][place]) for role in ("close", "open"))
            where = table.sheet.at(rows[place])
            raise InputError(f"{where}: it closes at {closes}, before it opens at {opens}")
    return times, [f"times: {', '.join(sources)}"] if sources else []


def _labels(table: Table, rows: list[Row]) -> tuple[list[str], str]:
    """Labels come from the column called name or the like, or else from the first of words."""
    column = table.column("name")
    if column is None and "name" not in table.asked:
        free = [
            i for i in range(table.width) if i not in table.used and not roles_of(table.name(i))
        ]
        words = (i for i in free if any(r.cell(i) and not is_number(r.cell(i)) for r in rows))
        column = next(words, None)
    if column is None:
        return [str(n) for n in range(1, len(rows) + 1)], "places are numbered from 1"
    table.used.add(column)
    labels, noun = [normalise(row.cell(column)) for row in rows], table.sheet.noun
    check_labels(labels)
    counts = collections.Counter(labels)
    distinct = [
        label if label and counts[label] == 1 else f"{label} ({noun} {row.line})".lstrip()
        for label, row in zip(labels, rows, strict=True)
    ]
    if len(set(distinct)) < len(distinct):
        raise InputError(f"the column {table.title(column)} must give each place its own name")
    repeats = f"; a repeated or missing one gets its {noun} number" if distinct != labels else ""
    return distinct, f"labels: column {table.title(column)}{repeats}"
