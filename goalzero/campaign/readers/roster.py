"""One number for each person or place: from a column of a file, a mapping, or `Ann=2,Bo=5`."""

import csv
import dataclasses
import difflib
import functools
import itertools
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from envs.readers import clock
from envs.readers.cells import amount, bounded, is_number, listed, normalise, quoted
from envs.readers.columns import find_column, roles_of
from envs.readers.network import MAX_NODES, Network
from envs.readers.options import ReadOptions
from envs.readers.sheet import Row, Sheet
from envs.readers.table import Table, choose_sheet, open_sheets
from envs.readers.text import naming_errors
from envs.support.validation import InputError
from goalzero.campaign.labels import Label, Labels, spelled

# By label; a file, or FILE:COLUMN; text such as Ann=2,Bo=5; or one number for all.
Amounts = Mapping[Label, Any] | str | Path | float

PARSERS: dict[str, Callable[[str], float]] = {
    "value": amount,
    "profit": amount,
    "cost": amount,
    "attendance": functools.partial(bounded, lowest=0, highest=1),
    "duration": clock.minutes,
    "open": clock.time_of_day,
    "close": clock.closing_time,
}


class Entry(NamedTuple):
    label: str
    amount: float
    where: str  # for an error: the file and the line, or what the amounts are


class Roster(NamedTuple):
    entries: list[Entry]
    notes: list[str]
    path: Path | None = None
    unused_columns: Sequence[str | int] = ()


def read_roster(
    given: Amounts, wanted: str, known: Collection[str], encoding: str | None = None
) -> Roster:
    """`wanted` is what the amounts are, and so the name of their column in a file."""
    path, column = file_and_column(given)
    if path and (_exists(path) or not ("=" in str(given) or is_number(str(given)))):
        with naming_errors(path):
            return _read_file(path, column, wanted, known, encoding)
    if hasattr(given, "items"):
        pairs = list(given.items())
    elif isinstance(given, str) and "=" in given:
        cells = csv.reader(given.splitlines(), skipinitialspace=True)
        pairs = [cell.rpartition("=")[::2] for row in cells for cell in row if cell.strip()]
    else:
        with naming_errors(f"the {wanted}", " "):
            everyones = PARSERS[wanted](str(given))
        return Roster([Entry(label, everyones, wanted) for label in known], [])
    entries = []
    for label, cell in pairs:
        with naming_errors(f"the {wanted} of {quoted(label)}", " "):
            entries.append(Entry(str(label), PARSERS[wanted](str(cell).strip()), wanted))
    return Roster(entries, [])


def file_and_column(given: object) -> tuple[Path | None, str]:
    """`people.csv:fee` names a column, unless a file has that whole name."""
    if not isinstance(given, str | Path):
        return None, ""
    whole = Path(given).expanduser()
    file, _, column = str(whole).rpartition(":")
    return (Path(file), column) if _exists(file) and not _exists(whole) else (whole, "")


def with_roster(network: Network, rosters: Mapping[str, Amounts], encoding: str | None) -> Network:
    """Adds the people who are on a roster and have no ties.

    Only a roster of everyone can add someone. On a partial one, a stranger may be a misspelling.
    """
    tied, added = set(network.labels), dict[str, None]()
    for wanted, given in rosters.items():
        entries = read_roster(given, wanted, network.labels, encoding).entries
        by_name = {spelled(entry.label, tied): entry for entry in entries}
        strangers = [name for name in by_name if name not in tied]
        absent = [name for name in network.labels if name not in by_name]
        if not absent:
            added |= dict.fromkeys(strangers)
        elif len(strangers) > 1 and len(absent) <= len(by_name):
            name = difflib.get_close_matches(absent[0], strangers, 1, 0)[0]
            raise InputError(
                f"{by_name[name].where}: unknown label {quoted(name)}, while {quoted(absent[0])} "
                "has ties and is not listed; only a list of everyone can add people without ties"
            )
    if not added:
        return network
    note = f"{len(added):,} more on the roster have no ties: {listed(map(quoted, added))}"
    return dataclasses.replace(
        network, labels=[*network.labels, *added], notes=[*network.notes, note]
    )


def read_amounts(given: Amounts, wanted: str, labels: Labels) -> dict[int, float]:
    """`wanted` is what the amounts are, and so the name of their column in a file."""
    roster = read_roster(given, wanted, dict.fromkeys(labels.names), labels.encoding)
    found: dict[int, float] = {}
    for label, value, where in roster.entries:
        with naming_errors(where):
            if (index := labels.index(label)) in found:
                raise InputError(f"{labels.names[index]!r} is given twice")
        found[index] = value
    labels.notes += [note for note in roster.notes if note not in labels.notes]
    if roster.path:
        labels.note_unused(roster.path, roster.unused_columns)
    return found


def _exists(path: str | Path) -> bool:
    return os.access(path, os.F_OK)  # Path.exists raises for a long list of pairs


def _read_file(
    path: Path, asked: str, wanted: str, known: Collection[str], encoding: str | None
) -> Roster:
    options = ReadOptions(columns={wanted: asked} if asked else None)
    remedy = f"name the column as in {path.name}:COLUMN"

    def named(sheet: Sheet) -> Table | None:
        tables = Table.candidates(sheet, options, [wanted])
        # A title, or a row that groups the columns, may have the same word above the header.
        return next((t for t in tables if t.names[1:] and not _is_above_header(t, wanted)), None)

    sheet, notes = choose_sheet(open_sheets(path, encoding), named, "save it as a file of its own")
    table = named(sheet) or _unnamed(sheet, options, known, wanted, remedy)
    column = table.column(wanted, remedy)
    column = 1 if column is None else column
    label = _label_column(table, column, set(known))
    table.used |= {label, column}
    rows = table.body(MAX_NODES, "rows")
    if not rows:
        raise InputError("it has no row below its header")
    for row in rows:
        if not row.cell(label):
            raise InputError(f"{sheet.at(row)}: the name is missing")
    amounts = table.amounts(rows, column, PARSERS[wanted])
    entries = [
        Entry(row.cell(label), value, f"{path}: {sheet.at(row)}")
        for row, value in zip(rows, amounts.tolist(), strict=True)
    ]
    source = f"{wanted}{'s' * (wanted != 'attendance')}: from {path.name}"
    notes = [f"{path.name}: {note}" for note in notes + table.notes()[1:]]
    notes.insert(0, f"{source}, column {table.title(column)}")
    return Roster(entries, notes, path, table.unused_columns())


def _is_above_header(table: Table, wanted: str) -> bool:
    below = table.opening[0].cells if table.opening else []
    return find_column(below, wanted) is not None and not any(map(is_number, below))


def _unnamed(
    sheet: Sheet, options: ReadOptions, known: Collection[str], wanted: str, remedy: str
) -> Table:
    """Without a column of that name, a label and one number are all that a row may hold."""

    def is_heading(row: Row) -> bool:
        has_digit = any(map(str.isdigit, "".join(row.cells[1:])))
        return not has_digit and normalise(row.cells[0]) not in known

    above = list(itertools.takewhile(is_heading, sheet.opening))
    table = Table(sheet, above[-1] if above else None, options)
    table.names = table.names if table.names[1:] else []  # a title has no names
    if not options.columns:
        numeric = {
            i for row in table.opening for i, c in enumerate(row.cells) if i and is_number(c)
        }
        other_meaning = table.names and (roles_of(table.names[1]) or table.names[1] == "age")
        if table.names[2:] or other_meaning:
            raise InputError(
                f"none of its columns ({listed(map(quoted, table.names))}) is called {wanted!r}; "
                f"rename the one that is meant, or {remedy}"
            )
        if len(numeric) > 1:
            raise InputError(f"it has no header and several columns of numbers; {remedy}, from 1")
    return table


def _label_column(table: Table, amounts: int, known: set[str]) -> int:
    """Of the first column and those called name or the like, the one with most known labels."""
    others = [i for i, name in enumerate(table.names) if i != amounts and name]
    called = [i for i in others if {"name", "node"} & {*roles_of(table.names[i])}]
    plain = [i for i in others if not PARSERS.keys() & {*roles_of(table.names[i])}]
    candidates = [*called, *plain[:1], int(amounts == 0)]
    hits = [sum(normalise(row.cell(i)) in known for row in table.opening) for i in candidates]
    return candidates[int(np.argmax(hits))]
