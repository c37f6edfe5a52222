"""The user's names for nodes, and small tables that are keyed by them."""

import math
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from envs.readers.table import number, split_rows
from envs.readers.text import naming_errors, read_lines
from envs.validation import InputError, unknown

_MOST_TO_COMPARE = 20_000  # labels, in the search for the nearest
_LARGEST_AMOUNT = 1e15

# By label, or the path of a table of labels and numbers.
Amounts = Mapping[Any, float] | str | Path


def normalise(label: str) -> str:
    """One spelling for accents, which systems encode differently."""
    return unicodedata.normalize("NFC", label)


class Labels:
    def __init__(self, names: list[str]) -> None:
        self.names = names
        self._indices = {name: index for index, name in enumerate(names)}

    def index(self, label: Any) -> int:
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

    def indices(self, labels: Iterable[Any] | str) -> list[int]:
        """Refuses a repeat. A string is one label."""
        found: dict[int, None] = {}
        for label in [labels] if isinstance(labels, str) else labels:
            if (index := self.index(label)) in found:
                raise InputError(f"{self.names[index]!r} is given twice")
            found[index] = None
        return list(found)

    def mask(self, labels: Iterable[Any] | str) -> np.ndarray:
        return np.isin(np.arange(len(self.names)), self.indices(labels))

    def amounts(self, given: Amounts) -> dict[int, float]:
        pairs = list(given.items()) if isinstance(given, Mapping) else _read_amounts(Path(given))
        for label, amount in pairs:
            if not 0 <= number(str(amount)) <= _LARGEST_AMOUNT:
                raise InputError(f"{label!r} is given {amount!r}, which is not a number from 0 up")
        indices = self.indices(label for label, _ in pairs)
        return {i: number(str(amount)) for i, (_, amount) in zip(indices, pairs, strict=True)}


def _read_amounts(path: Path) -> list[tuple[str, Any]]:
    lines = read_lines(path)
    with naming_errors(path):
        pairs = [(row.cell(0), row.cell(1)) for row in split_rows(lines)]
        if not pairs:
            raise InputError("it is empty; give a label and a number on each line")
    has_header = pairs[0][1] and math.isnan(number(pairs[0][1]))
    return list(pairs[1:] if has_header else pairs)
