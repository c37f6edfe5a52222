"""Edge lists: SNAP, KONECT, CSV and TSV, with or without a header or an `n m` first line."""

import dataclasses
import itertools
import math
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np

from envs.readers.table import Row, is_comment, split_rows
from envs.readers.text import read_lines
from envs.validation import InputError

_TAIL_NAMES = re.compile(r"(from|source|src|tail|sender|start)(node)?(id)?|(node|id)[1a]")
_HEAD_NAMES = re.compile(
    r"(to|target|dst|dest|destination|head|receiver|end)(node)?(id)?|(node|id)[2b]"
)
_PROBABILITY_NAMES = re.compile(r"p|prob|probability")
_OTHER_FORMATS = re.compile(
    r"%+MatrixMarket|<\?xml|<graphml|graph\s*(\[|$)|\{\s*(\"|$)|\*vertices", re.IGNORECASE
)
_PREAMBLE_ROWS = 20


@dataclasses.dataclass(frozen=True)
class EdgeList:
    """Distinct arcs without loops. Nodes are numbered in the order of their first mention."""

    labels: list[str]
    tails: np.ndarray  # [E]
    heads: np.ndarray  # [E]
    probabilities: np.ndarray | None  # [E], if the file gives them


class _Columns(NamedTuple):
    tail: int = 0
    head: int = 1
    probability: int | None = None


def read_edge_list(path: Path) -> EdgeList:
    """Reads a directed graph, or an undirected one where KONECT's `% sym` says so."""
    lines = read_lines(path)
    try:
        return _parse(lines)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse(lines: list[str]) -> EdgeList:
    opening = [line.strip() for line in lines[:_PREAMBLE_ROWS]]
    if any(_OTHER_FORMATS.match(line) for line in opening):
        raise InputError("this is not an edge list; save it with one arc a line, as 'from to'")
    columns, rows = _strip_preamble(list(split_rows(lines)))
    if not rows:
        raise InputError("there are no arcs in it")

    numbers: dict[str, int] = {}
    ends = np.empty((len(rows), 2), np.int64)
    for index, row in enumerate(rows):
        ends[index] = [numbers.setdefault(label, len(numbers)) for label in _ends(row, columns)]
    probabilities = _probabilities(rows, columns)

    source_rows = np.arange(len(rows))
    if any(is_comment(line) and re.match(r"%\s*sym\b", line) for line in opening):
        ends, source_rows = np.concatenate([ends, ends[:, ::-1]]), np.tile(source_rows, 2)
    _, first = np.unique(ends[:, 0] * len(numbers) + ends[:, 1], return_index=True)
    kept = first[ends[first, 0] != ends[first, 1]]
    return EdgeList(
        labels=list(numbers),
        tails=ends[kept, 0],
        heads=ends[kept, 1],
        probabilities=None if probabilities is None else probabilities[source_rows[kept]],
    )


def _strip_preamble(rows: list[Row]) -> tuple[_Columns, list[Row]]:
    """Drops a header with all that stands above it, or a line of counts."""
    for index, row in enumerate(rows[:_PREAMBLE_ROWS]):
        if columns := _named_columns(row):
            return columns, [later for later in rows[index + 1 :] if later.cells != row.cells]
    if len(rows) > 1 and (_is_counts(rows[0], rows[1:]) or _is_words_above_numbers(rows)):
        rows = rows[1:]
    return _Columns(probability=2 if _third_column_is_probabilities(rows) else None), rows


def _named_columns(row: Row) -> _Columns | None:
    names = [re.sub(r"[\W_]", "", cell.casefold()) for cell in row.cells]

    def find(pattern: re.Pattern[str]) -> int | None:
        return next((i for i, name in enumerate(names) if pattern.fullmatch(name)), None)

    tail, head = find(_TAIL_NAMES), find(_HEAD_NAMES)
    if tail is None or head is None:
        return None
    return _Columns(tail, head, find(_PROBABILITY_NAMES))


def _is_counts(first: Row, rest: list[Row]) -> bool:
    if len(first.cells) != 2 or not all(re.fullmatch(r"\d{1,12}", c) for c in first.cells):
        return False
    nodes, arcs = map(int, first.cells)
    return arcs == len(rest) and nodes >= len({cell for row in rest for cell in row.cells[:2]})


def _is_words_above_numbers(rows: list[Row]) -> bool:
    below = itertools.islice(rows, 1, None)
    return not any(cell.isdecimal() for cell in rows[0].cells[:2]) and all(
        cell.isdecimal() for row in below for cell in row.cells[:2]
    )


def _third_column_is_probabilities(rows: list[Row]) -> bool:
    """Whether an unnamed third column is mostly fractions, rather than counts, weights or dates."""
    values = [_number(row.cells[2]) for row in rows if len(row.cells) > 2]
    return any(0 < v < 1 for v in values) and 2 * sum(0 <= v <= 1 for v in values) >= len(values)


def _ends(row: Row, columns: _Columns) -> tuple[str, str]:
    tail, head = _cell(row, columns.tail), _cell(row, columns.head)
    if not tail or not head:
        raise InputError(f"line {row.line}: expected two nodes, found {' '.join(row.cells)[:60]!r}")
    return unicodedata.normalize("NFC", tail), unicodedata.normalize("NFC", head)


def _probabilities(rows: list[Row], columns: _Columns) -> np.ndarray | None:
    if columns.probability is None:
        return None
    values = np.empty(len(rows), np.float32)
    for index, row in enumerate(rows):
        cell = _cell(row, columns.probability)
        if not 0 <= (value := _number(cell)) <= 1:
            raise InputError(f"line {row.line}: {cell[:60]!r} is not a probability from 0 to 1")
        values[index] = value
    return values


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _number(cell: str) -> float:
    """Takes a decimal comma and a percent sign. NaN if the cell is no number."""
    try:
        return float(cell.removesuffix("%").replace(",", ".")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        return math.nan
