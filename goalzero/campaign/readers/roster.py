"""One number for each person or place: from a column of a file, a mapping, or `Ann=2,Bo=5`."""

import csv
import dataclasses
import difflib
import itertools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from envs.readers.cells import is_number, is_quantity, listed, normalise, quoted
from envs.readers.columns import PARSERS, roles_of
from envs.readers.network import MAX_NODES, Network
from envs.readers.options import ReadOptions
from envs.readers.sheet import Row, Sheet
from envs.readers.table import Table, choose_sheet, open_sheets
from envs.readers.text import naming_errors
from envs.support.validation import InputError
from goalzero.campaign.labels import Label, Labels, spelled

# A mapping by label, a file or FILE:COLUMN, text such as Ann=2,Bo=5, or one number for all.
Amounts = Mapping[Label, Any] | str | Path | float


class Entry(NamedTuple):
    label: str
    amount: float
    where: str  # for an error: the file and the line, or what the amounts are


def read_amounts(
    given: Amounts, wanted: str, labels: Labels, everyone: bool = False
) -> dict[int, float]:
    """`wanted` says what the amounts are, and so names their column in a file.

    One number beside an amendment's new people or places is theirs alone, unless `everyone` is set.
    """
    found: dict[int, float] = {}
    for label, amount, where in _entries(given, wanted, labels, 0 if everyone else labels.earlier):
        with naming_errors(where):
            if (index := labels.index(label)) in found:
                raise InputError(f"{labels.names[index]!r} is given twice")
        found[index] = amount
    return found


def file_and_column(given: object) -> tuple[Path | None, str]:
    """Splits `people.csv:fee` into a file and a column, unless a file has that whole name."""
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
        entries = _entries(given, wanted, Labels(network.labels, encoding))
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


def _exists(path: str | Path) -> bool:
    return os.access(path, os.F_OK)  # Path.exists raises for a long list of pairs


def _entries(given: Amounts, wanted: str, labels: Labels, first: int = 0) -> list[Entry]:
    path, column = file_and_column(given)
    if path and (_exists(path) or not ("=" in str(given) or is_quantity(str(given)))):
        with naming_errors(path):
            return _read_file(path, column, wanted, labels)
    if hasattr(given, "items"):
        pairs = list(given.items())
    elif isinstance(given, str) and "=" in given:
        cells = csv.reader(given.splitlines(), skipinitialspace=True)
        pairs = [cell.rpartition("=")[::2] for row in cells for cell in row if cell.strip()]
    else:
        with naming_errors(f"the {wanted}", " "):
            everyones = PARSERS[wanted](str(given))
        return [Entry(label, everyones, wanted) for label in labels.names[first:] or labels.names]
    entries = []
    for label, cell in pairs:
        with naming_errors(f"the {wanted} of {quoted(label)}", " "):
            entries.append(Entry(str(label), PARSERS[wanted](str(cell).strip()), wanted))
    return entries


def _read_file(path: Path, asked: str, wanted: str, labels: Labels) -> list[Entry]:
    options, known = ReadOptions(columns={wanted: asked} if asked else None), set(labels.names)
    remedy = f"name the column as in {path.name}:COLUMN"

    sheets = open_sheets(path, labels.encoding)
    sheet, notes = choose_sheet(sheets, lambda sheet: Table.of(sheet, options).has(wanted))
    if not (table := Table.of(sheet, options)).has(wanted):
        table = _without_known_names(sheet, options, known)
    if (column := table.column(wanted, remedy)) is None:
        column = 1  # then a label and one number are all that a row may hold
        if table.names[2:] or roles_of(table.name(1)) or table.name(1) == "age":
            raise InputError(
                f"none of its columns ({listed(map(quoted, table.names))}) is called {wanted!r}; "
                f"rename the one that is meant, or {remedy}"
            )
        if any(is_number(cell) for row in table.opening for cell in row.cells[2:]):
            raise InputError(f"it has no header and several columns of numbers; {remedy}, from 1")
    if not (rows := table.body(MAX_NODES, "rows")):
        raise InputError("it has no row below its header")
    table.used.add(label := _label_column(table, column, known))
    amounts = table.numbers(rows, column, wanted).tolist()
    subject = wanted if wanted == "attendance" else f"{wanted}s"
    labels.notes.append(f"{subject}: from {path.name}, column {table.title(column)}")
    labels.note_unused(path, table.unused_columns(), notes + table.notes()[1:])
    return [
        Entry(row.cell(label), amount, f"{path}: {sheet.at(row)}")
        for row, amount in zip(rows, amounts, strict=True)
    ]


def _without_known_names(sheet: Sheet, options: ReadOptions, known: set[str]) -> Table:
    """The rows then start where a known label or a number does."""

    def is_heading(row: Row) -> bool:
        has_digit = any(map(str.isdigit, "".join(row.cells[1:])))
        return not has_digit and normalise(row.cells[0]) not in known

    above = list(itertools.takewhile(is_heading, sheet.opening))
    table = Table(sheet, above[-1] if above else None, options)
    table.names = table.names if table.names[1:] else []  # a title has no names
    return table


def _label_column(table: Table, amounts: int, known: set[str]) -> int:
    """Of the first column and those called name or the like, finds the one with most labels."""
    others = {i: roles_of(name) for i, name in enumerate(table.names) if i != amounts and name}
    called = [i for i, roles in others.items() if roles & {"name", "node"}]
    plain = [i for i, roles in others.items() if not roles & PARSERS.keys()]
    candidates = [*called, *plain[:1], 1 if amounts == 0 else 0]
    return max(candidates, key=lambda i: sum(normalise(r.cell(i)) in known for r in table.opening))
