"""The user's names for nodes, and small tables that are keyed by them."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from envs.readers.table import (
    PREAMBLE_ROWS,
    Row,
    check_unambiguous,
    find_column,
    number,
    split_rows,
    unused_columns,
)
from envs.readers.text import naming_errors, read_lines
from envs.support.validation import InputError, unknown

LARGEST = 1e15  # of an amount, a coordinate or a distance

_AMOUNT_NAMES = ("profit", "score", "prize", "reward", "value")
_OTHER_MEANINGS = "(cost|price|fee|expense|attendance|duration|age|id)s?"
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_MOST_TO_COMPARE = 20_000  # labels, in the search for the nearest

# By label, or the path of a table of labels and numbers.
Label = Any  # anything that prints as a node's name
Amounts = Mapping[Label, float] | str | Path


def normalise(label: str) -> str:
    """One spelling for accents and spaces, which systems encode differently."""
    return unicodedata.normalize("NFC", label).replace("\N{NO-BREAK SPACE}", " ")


class Labels:
    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.notes: list[str] = []  # on the files of amounts that were read
        self._indices = {name: index for index, name in enumerate(names)}

    def index(self, label: Label) -> int:
        name = normalise(str(label))
        for spelling in (name, name.strip(), name.removeprefix("'")):  # as our CSV files guard it
            if spelling in self._indices:
                return self._indices[spelling]
        alike = [known for known in self.names if known.casefold() == name.casefold()]
        if alike:
            raise InputError(f"unknown label {name!r}; did you mean {alike[0]!r}?")
        nearby = self.names
        if len(nearby) > _MOST_TO_COMPARE:
            nearby = [n for n in nearby if n[:2] == name[:2]][:_MOST_TO_COMPARE] or nearby[:9]
        raise unknown("label", name, nearby, nearest=3)

    def indices(self, labels: Iterable[Label] | str) -> list[int]:
        """Refuses a repeat. A string is one label."""
        found: dict[int, None] = {}
        for label in [labels] if isinstance(labels, str) else labels:
            if (index := self.index(label)) in found:
                raise InputError(f"{self.names[index]!r} is given twice")
            found[index] = None
        return list(found)

    def named(self, nodes: Iterable[int]) -> list[str]:
        return [self.names[node] for node in nodes]

    def refuse(self, nodes: Iterable[int], why: str) -> None:
        """Raises an error that names the first of the nodes, if there is one."""
        for label in self.named(nodes):
            raise InputError(f"{label!r} {why}")

    def mask(self, labels: Iterable[Label] | str) -> np.ndarray:
        return np.isin(np.arange(len(self.names)), self.indices(labels))

    def amounts(self, given: Amounts, wanted: str) -> dict[int, float]:
        """`wanted` is what the amounts are, and so the name of their column in a file."""
        if isinstance(given, Mapping):
            pairs = list(given.items())
        else:
            pairs, notes = _read_amounts(Path(given).expanduser(), wanted)
            self.notes += notes
        for label, amount in pairs:
            check_unambiguous(str(amount))
            if not 0 <= number(str(amount)) <= LARGEST:
                raise InputError(f"{label!r} is given {amount!r}, which is not a number from 0 up")
        indices = self.indices(label for label, _ in pairs)
        return {i: number(str(amount)) for i, (_, amount) in zip(indices, pairs, strict=True)}


def updated(amounts: np.ndarray, changes: dict[int, float]) -> np.ndarray:
    amounts = amounts.copy()
    amounts[list(changes)] = list(changes.values())
    return amounts


def amount_column(header: Row, wanted: str) -> int | None:
    """The column called `wanted`, or else the only one with a name of the like meaning."""
    if (exact := find_column(header, f"{wanted}s?")) is not None:
        return exact
    found = (find_column(header, f"{name}s?") for name in _AMOUNT_NAMES)
    alike = sorted(column for column in found if column is not None)
    if len(alike) > 1:
        names = " or ".join(repr(header.cells[i]) for i in alike)
        raise InputError(f"the {wanted}s could be {names}; rename one of them to {wanted!r}")
    return next(iter(alike), None)


def guarded(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a label as a formula.

    A label that begins with apostrophes gets one more, so that no two labels are written alike.
    """
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _read_amounts(path: Path, wanted: str) -> tuple[list[tuple[str, Any]], list[str]]:
    """The pairs of label and amount, and notes on where they came from."""
    lines = read_lines(path)
    with naming_errors(path):
        if not (rows := list(split_rows(lines))):
            raise InputError("it is empty; give a label and a number on each line")
        named = (
            r for r in rows[:PREAMBLE_ROWS] if r.cells[1:] and amount_column(r, wanted) is not None
        )
        header, source = next(named, None), f"{wanted}s: from {path.name}"
        column = amount_column(header, wanted) if header else None
        if header is None or column is None:
            header, column = rows[0], 1
            if not (header.cell(1) and math.isnan(number(header.cell(1)))):
                extra = ["its further columns are not used"] * any(row.cells[2:] for row in rows)
                return [(r.cell(0), r.cell(1)) for r in rows], [f"{source}, column 2", *extra]
            if header.cells[2:] or find_column(header, _OTHER_MEANINGS) == 1:
                raise InputError(
                    f"none of its columns ({', '.join(header.cells)[:80]}) is called {wanted!r}; "
                    "rename the one that is meant"
                )
    label = int(column == 0)
    pairs = [(row.cell(label), row.cell(column)) for row in rows[rows.index(header) + 1 :]]
    source += f", column {header.cells[column]!r}"
    return pairs, [source, *unused_columns(header, {label, column})]
