"""A map as a table of places, with their coordinates, names, profits and hours."""

import collections
import math
import re

import numpy as np

from envs.readers.cells import check_labels, folded, is_number, listed, normalise, quoted, unused
from envs.readers.clock import DAY, closing_after
from envs.readers.columns import roles_of
from envs.readers.network import numbered_labels
from envs.readers.options import ReadOptions
from envs.readers.places import (
    MAX_PLACES,
    NO_COORDINATES,
    NO_PROFITS,
    Places,
    distances_between,
    on_the_globe,
)
from envs.readers.sheet import Row
from envs.readers.table import Table
from envs.readers.text import naming_errors
from envs.readers.units import LENGTHS
from envs.support.validation import InputError, Json

DEGREES, PLANE = ["longitude", "latitude"], ["x", "y"]
EMPTY_TIMES = {"duration": 0.0, "open": 0.0, "close": math.inf}
OF_A_PLACE = ["name", "profit", "required", *EMPTY_TIMES]


def coordinate_roles(table: Table) -> list[str] | None:
    asked = [axes for axes in (DEGREES, PLANE) if table.asked.keys() & {*axes}]
    return next((axes for axes in [*asked, DEGREES, PLANE] if asked or table.has(*axes)), None)


def parse_place_table(table: Table, options: ReadOptions) -> Places:
    if not (axes := coordinate_roles(table)) and not any(map(table.has, OF_A_PLACE)):
        raise InputError(NO_COORDINATES)
    if not (rows := table.body(MAX_PLACES, "places")):
        raise InputError("there are no places in it")
    points = _coordinates(table, rows, axes) if axes else np.zeros((len(rows), 2))
    columns, sources = _times(table, rows)
    sources.append(NO_PROFITS)
    if (column := table.column("profit")) is not None:
        columns["profit"] = table.numbers(rows, column, "profit")
        sources[-1] = f"profits: {table.title(column)}"
    if (column := table.column("required")) is not None:
        columns["required"] = table.numbers(rows, column, "required").astype(bool)
        sources.append(f"required: {table.title(column)}")
    sites, labels, naming = _sites(table, rows, points)
    fields = _by_site(columns, sites, labels)
    positions = points[[site[0] for site in sites]]
    if axes == DEGREES:
        fields["degrees"], measure = positions, "great circles, in km"
        positions, distances = on_the_globe(*np.radians(positions).T)
    else:
        measure = "straight lines, in the file's units" if axes else "none, without coordinates"
        distances = distances_between(positions)
    header, *row_notes = table.notes()
    notes = [f"{len(sites):,} places", *([header] if table.sheet.noun != "feature" else []), naming]
    notes += [*unused("columns", table.unused_columns()), *row_notes, f"distances: {measure}"]
    profits, fields["has_coordinates"] = fields.pop("profit", np.ones(len(sites))), bool(axes)
    return Places(labels, positions, distances, profits, notes + sources, **fields)


def _coordinates(table: Table, rows: list[Row], axes: list[str]) -> np.ndarray:
    across, up = (table.column(role) for role in axes)
    if across is None or up is None or across == up:
        raise InputError(f"it needs one column of {axes[0]} and another of {axes[1]}")
    if len(LENGTHS & {table.unit(across, "x"), table.unit(up, "y")}) > 1:
        raise InputError(f"{table.title(across)} and {table.title(up)} must have the same unit")
    return np.stack([table.numbers(rows, across, axes[0]), table.numbers(rows, up, axes[1])], 1)


def _times(table: Table, rows: list[Row]) -> tuple[dict[str, np.ndarray], list[str]]:
    """Reads each row's duration and opening hours, with notes on them."""
    times, sources = {}, []
    for role, empty in EMPTY_TIMES.items():
        column = table.column(role)
        cells = [] if column is None else [row.cell(column) for row in rows]
        # A column of that name may hold something else altogether, such as yes and no.
        if column is None or not re.search(r"(?i)\d|noon|midday|midnight", "".join(cells)):
            continue
        times[role], filled = np.full(len(rows), empty), np.flatnonzero(cells)
        try:
            times[role][filled] = table.numbers([rows[i] for i in filled], column, role)
        except InputError as error:
            raise InputError(f"{error}; to leave the column out, give --columns={role}=") from None
        gaps = f" ({cells.count(''):,} empty cells set no time)" if "" in cells else ""
        sources.append(table.title(column) + gaps)
    notes = [f"times: {', '.join(sources)}"] if sources else []
    if times.keys() & {"open", "close"}:
        times = {role: np.full(len(rows), EMPTY_TIMES[role]) for role in ("open", "close")} | times
        closes = times["close"]
        for index, row in enumerate(rows):
            with naming_errors(table.sheet.at(row), " "):
                closes[index] = closing_after(times["open"][index], closes[index])
        if late := [r.line for r, at in zip(rows, closes, strict=True) if DAY < at < math.inf]:
            notes.append(f"hours that pass midnight, by {table.sheet.noun}: {listed(late)}")
    return times, notes


def _sites(
    table: Table, rows: list[Row], points: np.ndarray
) -> tuple[list[list[int]], list[str], str]:
    """Returns each place's rows, the labels, and a note. A place is a name at a position."""
    column = table.column("name")
    if column is None and "name" not in table.asked:  # the first column of words then serves
        free = [
            i for i in range(table.width) if i not in table.used and not roles_of(table.name(i))
        ]
        words = (i for i in free if any(r.cell(i) and not is_number(r.cell(i)) for r in rows))
        column = next(words, None)
    if column is None:
        alone = [[index] for index in range(len(rows))]
        return alone, numbered_labels(len(rows)), "places are numbered from 1"
    table.used.add(column)
    names, noun = [normalise(row.cell(column)) for row in rows], table.sheet.noun
    check_labels(names)
    grouped = collections.defaultdict(list)
    for index, name in enumerate(names):
        grouped[folded(name) or index, *points[index]].append(index)
    sites = list(grouped.values())
    names = [min(names[index] for index in site) for site in sites]
    counts = collections.Counter(names)
    labels = [
        name if name and counts[name] == 1 else f"{name} ({noun} {rows[site[0]].line})".lstrip()
        for name, site in zip(names, sites, strict=True)
    ]
    if len(set(labels)) < len(labels):
        raise InputError(f"the column {table.title(column)} must give each place its own name")
    note = f"labels: column {table.title(column)}"
    if labels != list(counts):
        note += f"; a repeated or missing one gets its {noun} number"
    if merged := [quoted(label) for label, site in zip(labels, sites, strict=True) if site[1:]]:
        note += f"; several {noun}s make one place of {listed(merged)}"
    return sites, labels, note


def _by_site(columns: dict[str, np.ndarray], sites: list[list[int]], labels: list[str]) -> Json:
    """The rows of one place may differ only in their time windows."""
    width = max(map(len, sites))
    rows = np.array([site + site[-1:] * (width - len(site)) for site in sites])
    fields = {role: cells[rows] for role, cells in columns.items()}
    for role in [role for role in fields if role not in ("open", "close")]:
        for place in np.flatnonzero((fields[role] != fields[role][:, :1]).any(axis=1)):
            raise InputError(
                f"the rows of {quoted(labels[place])} differ in their {role}; make them agree, "
                "or give each its own name if they are separate visits"
            )
        fields[role] = fields[role][:, 0]
    return fields
