"""The user's names for nodes, and small tables that are keyed by them."""

import math
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from envs.readers.table import PREAMBLE_ROWS, check_unambiguous, find_column, number, split_rows
from envs.readers.text import naming_errors, read_lines
from envs.support.validation import InputError, unknown

AMOUNT_NAMES = "profits?|scores?|prizes?|rewards?|values?"
LARGEST = 1e15  # of an amount, a coordinate or a distance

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

    def amounts(self, given: Amounts) -> dict[int, float]:
        pairs = list(given.items()) if isinstance(given, Mapping) else _read_amounts(Path(given))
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


def _read_amounts(path: Path) -> list[tuple[str, Any]]:
    lines = read_lines(path)
    with naming_errors(path):
        rows = list(split_rows(lines))
        for index, row in enumerate(rows[:PREAMBLE_ROWS]):
            if len(row.cells) > 1 and (column := find_column(row, AMOUNT_NAMES)) is not None:
                return [(r.cell(int(column == 0)), r.cell(column)) for r in rows[index + 1 :]]
        if not rows:
            raise InputError("it is empty; give a label and a number on each line")
    has_header = rows[0].cell(1) and math.isnan(number(rows[0].cell(1)))
    return [(row.cell(0), row.cell(1)) for row in rows[bool(has_header) :]]
