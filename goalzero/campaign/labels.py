"""The user's names for nodes."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from envs.readers.cells import normalise, unused
from envs.support.validation import InputError, unknown

Label = Any  # anything that prints as a node's name

# Where a formula could start: in a cell, or in what a spreadsheet with another separator calls one.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"""(?=['"\s]*[=+\-@]|'*[\t\r])"""
_MOST_TO_COMPARE = 20_000  # labels, in the search for the nearest


class Labels:
    def __init__(self, names: list[str], encoding: str | None = None, earlier: int = 0) -> None:
        self.names = names
        self.earlier = earlier  # how many of them were there before the present amendment
        self.encoding = encoding  # of the files that speak of these nodes
        self.notes: list[str] = []  # on the files that were read
        self._unused: dict[Path, Sequence[str | int]] = {}  # the columns of each file
        self._indices = {name: index for index, name in enumerate(names)}

    def index(self, label: Label) -> int:
        if (name := spelled(label, self._indices)) in self._indices:
            return self._indices[name]
        if not name:
            raise InputError("a name is missing")
        if alike := [known for known in self.names if known.casefold() == name.casefold()]:
            raise InputError(f"unknown label {name!r}; did you mean {alike[0]!r}?")
        nearby = self.names
        if len(nearby) > _MOST_TO_COMPARE:
            nearby = [n for n in nearby if n[:2] == name[:2]][:_MOST_TO_COMPARE] or nearby[:9]
        raise unknown("label", name[:200], nearby, nearest=3)

    def indices(self, labels: Iterable[Label] | str) -> list[int]:
        """Finds the nodes of these labels, and refuses a repeat. A string is one label."""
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

    def note_unused(self, path: Path, columns: Sequence[str | int], more: list[str]) -> None:
        """Notes what a file left unused. It may serve several options, each with its own column."""
        what, earlier = f"columns of {path.name}", self._unused.get(path, columns)
        self._unused[path] = [column for column in earlier if column in columns]
        notes = [f"{path.name}: {note}" for note in more]
        kept = [note for note in self.notes if note not in notes + unused(what, earlier)]
        self.notes = kept + notes + unused(what, self._unused[path])


def spelled(label: Label, known: Collection[str]) -> str:
    """Returns the label as it is known, without spaces, quotes or our CSV files' apostrophe."""
    name = normalise(str(label))
    spellings: tuple[str, ...] = (
        str(label),
        name,
        name.strip(),
        unguarded(name),
        name.removeprefix("'"),
    )
    spellings += (name.strip('"'),)
    return next((spelling for spelling in spellings if spelling in known), name)


def updated(amounts: np.ndarray, changes: dict[int, float]) -> np.ndarray:
    amounts = amounts.copy()
    amounts[list(changes)] = list(changes.values())
    return amounts


def guarded(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a label as a formula.

    A label that begins with apostrophes gets one more, so that no two labels are written alike.
    """
    return re.sub(_CELL_START + _FORMULA, "'", cell)


def unguarded(cell: str) -> str:
    return re.sub(f"{_CELL_START}'{_FORMULA}", "", cell)
