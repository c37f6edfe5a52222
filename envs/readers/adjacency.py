"""Adjacency matrices and adjacency lists. Both go from a row's node to the others."""

import array
import re
from typing import NamedTuple

import numpy as np

from envs.readers import text
from envs.readers.cells import is_number, normalise, number, quoted
from envs.readers.network import Edges, numbered_labels
from envs.readers.options import ReadOptions
from envs.readers.sheet import OPENING_ROWS, Row, Sheet
from envs.readers.table import PREAMBLE_ROWS, TOTAL, Table, declared_header
from envs.support.validation import InputError

MAX_MATRIX_NODES = 5_000

_NO_TIE = {"", "0", "0.0", "-", "na", "nan", "false"}
_DIRECTION = "directed, from each row's node to the others"


class Matrix(NamedTuple):
    table: Table
    names: list[str]  # of the columns; empty if they have none
    beside: bool  # whether each row starts with its node's name


def find_matrix(sheet: Sheet, options: ReadOptions) -> Matrix | None:
    """A matrix shows by the same names above and beside it, or by being a square of numbers."""
    headers = sheet.opening[:PREAMBLE_ROWS]
    if options.header is not None:
        headers = [header] if (header := declared_header(sheet, options)) else []
    for header in headers:
        below = [row for row in sheet.opening if row.line > header.line and not _is_total(row)]
        for names in (header.cells[1:], header.cells):
            names = [name for name in names if not TOTAL.fullmatch(name)]
            if _names_fit(names, below, header, options):
                return Matrix(Table(sheet, header), names, True)
        words = not any(map(is_number, header.cells)) and all(header.cells)
        if words and _is_square(sheet, below, len(header.cells), options):
            return Matrix(Table(sheet, header), header.cells, False)
    rows = sheet.opening
    if rows and not options.header_line and _is_square(sheet, rows, len(rows[0].cells), options):
        return Matrix(Table(sheet, None), [], False)
    return None


def parse_matrix(sheet: Sheet, options: ReadOptions) -> Edges:
    if not (matrix := find_matrix(sheet, options)):
        raise InputError(
            "a matrix has the same names above and beside it, or is a square of numbers"
        )
    table, names, beside = matrix
    count = len(names) or len(table.opening[0].cells)
    text.check_size(count, MAX_MATRIX_NODES, "nodes in a matrix; save it as an edge list")
    labels = list(map(normalise, names)) or numbered_labels(count)
    columns = {_as_in_r(name): i for i, name in enumerate(labels)}
    columns |= {name: i for i, name in enumerate(labels)}
    if len(set(labels) - {""}) < count:
        raise InputError("each of its columns needs a name of its own")
    totals = bool(table.names and TOTAL.fullmatch(table.names[-1]))
    ends, entries, seen = array.array("i"), array.array("d"), set[int]()
    for row in table.rows(may_be_wider=True):
        if beside and _is_total(row):
            table.skip(row)
            continue
        name, cells = normalise(row.cells[0]), row.cells[beside:]
        tail = columns.get(name, columns.get(_as_in_r(name))) if beside else len(seen)
        if tail is None or tail in seen or tail >= count:
            raise InputError(f"{sheet.at(row)}: no column is left for the row {quoted(name)}")
        if len(cells) > count + totals:
            raise InputError(f"{sheet.at(row)} has more than {count} entries")
        seen.add(tail)
        labels[tail] = name if beside else labels[tail]
        for head, cell in enumerate(cells[:count]):
            if cell not in _NO_TIE and (entry := _entry(cell, sheet, row)):
                ends.extend((tail, head))
                entries.append(entry)
    if len(seen) < count:
        raise InputError(f"it has {count} columns and {len(seen)} rows, and a matrix is square")
    edges = Edges(labels, np.array(ends, int).reshape(-1, 2), direction=_DIRECTION)
    if not options.form and count > 3 and np.sum(np.array(entries) > 1) >= count * (count - 1):
        raise InputError(
            "every pair has a number, as in a table of distances; give it to a map as --travel, "
            "or give --format=matrix if it is a network"
        )
    edges.notes += ["an adjacency matrix", *table.notes()]
    edges.notes += ["its last column holds totals, and is not used"] * totals
    edges.notes += ["nodes are numbered from 1"] * (not names)
    edges.take_entries(np.array(entries), options)
    return edges


def is_adjacency_list(sheet: Sheet) -> bool:
    """Each node starts one line, and the lines go on for different lengths with other nodes."""
    rows = [row.cells for row in sheet.opening]
    firsts = {cells[0] for cells in rows}
    if len(rows) < 2 or len(firsts) < len(rows):
        return False
    if all(first.endswith(":") for first in firsts):
        return True
    if any(re.match(r"# GMT \w{3} \w{3}", text) for text in sheet.comments.values()):
        return True  # networkx wrote it
    if len({*map(len, rows)}) < 3:
        return False
    # In METIS's format, which has counts in line 1, a line does not start with its own node.
    if rows[0][0] == str(len(rows) - 1) or any(
        len({*cells[1:]}) < len(cells) - 1 for cells in rows
    ):
        return False
    nodes = {row.cells[0] for row in sheet.rows()}
    second = [cells[1] for cells in rows if cells[1:]]
    further = [cell for cells in rows for cell in cells[2:]]
    return all(2 * sum(cell in nodes for cell in part) > len(part) for part in (second, further))


def parse_adjacency_list(sheet: Sheet, options: ReadOptions) -> Edges:
    table = Table(sheet, declared_header(sheet, options))
    if _lists_neighbours_below(table.opening):
        raise InputError("it is networkx's multiline adjacency list; write it with write_edgelist")
    indices: dict[str, int] = {}
    ends = array.array("i")
    colons = all(row.cells[0].endswith(":") for row in table.opening)
    for row in table.rows(may_be_wider=True):
        first = row.cells[0].removesuffix(":" * colons)
        if not first:
            raise InputError(f"{sheet.at(row)}: a line must start with its node")
        tail = indices.setdefault(normalise(first), len(indices))
        for cell in filter(None, row.cells[1:]):
            label = normalise(cell.removesuffix("," * colons))
            ends.extend((tail, indices.setdefault(label, len(indices))))
        text.check_size(len(ends) // 2, text.MAX_LINES, "arcs")
    edges = Edges(list(indices), np.array(ends, int).reshape(-1, 2), direction=_DIRECTION)
    edges.notes += ["an adjacency list", *table.notes()]
    return edges


def _lists_neighbours_below(rows: list[Row]) -> bool:
    return any(row.cell(1).startswith("{") for row in rows)


def _names_fit(names: list[str], below: list[Row], header: Row, options: ReadOptions) -> bool:
    # A symmetric matrix without names also has the same numbers above and beside it.
    wider = any(len(row.cells) > len(header.cells) for row in below)
    if all(map(is_number, header.cells)) and not (wider or options.header_line):
        return False
    beside = [_as_in_r(row.cells[0]) for row in below]
    if not beside or len({*beside}) < len(beside) or not {*beside} <= {*map(_as_in_r, names)}:
        # One misspelt name should get an error that names it, and not another reading.
        alike = len({*beside} & {*map(_as_in_r, names)})
        if not (alike > 2 and len(beside) == len(names) < 2 * alike and not header.cells[0]):
            return False
    if options.form:
        return True
    cells = [cell for row in below[:PREAMBLE_ROWS] for cell in row.cells[1:]]
    if 2 * sum(map(_is_entry, cells)) < len(cells) or len(names) < 2:
        return False
    has_corner = names[0] != header.cells[0]
    if len(beside) < min(len(names), OPENING_ROWS - PREAMBLE_ROWS) - (
        len(names) > 3 and has_corner
    ):
        return False
    if len(names) >= 5 or not all(map(is_number, map(_as_in_r, names))):
        return True
    # In a short edge list, numbered nodes fit by chance. There the diagonal is seldom empty.
    columns = {_as_in_r(name): column for column, name in enumerate(names, start=1)}
    diagonal = (row.cell(columns.get(name, 0)) for name, row in zip(beside, below, strict=True))
    return all(cell.casefold() in _NO_TIE for cell in diagonal)


def _is_square(sheet: Sheet, rows: list[Row], size: int, options: ReadOptions) -> bool:
    if not rows or any(len(row.cells) != size for row in rows):
        return False
    if not all(_is_entry(cell) for row in rows[:PREAMBLE_ROWS] for cell in row.cells):
        return False
    if not sheet.has_rows_below(rows[0], size - 1):
        return False
    corner = np.array([[number(cell) for cell in row.cells[: len(rows)]] for row in rows])
    hollow, unit = not np.nan_to_num(np.diag(corner)).any(), not np.any(np.abs(corner) > 1)
    symmetric = size > 4 and np.array_equal(corner, corner.T)
    return bool(options.form) or (size > 2 and (hollow or unit or symmetric))


def _is_total(row: Row) -> bool:
    return TOTAL.fullmatch(row.cells[0]) is not None


def _is_entry(cell: str) -> bool:
    return cell.casefold() in (*_NO_TIE, "true", "x") or is_number(cell)


def _entry(cell: str, sheet: Sheet, row: Row) -> float:
    if is_number(cell):
        return number(cell)
    if not _is_entry(cell):
        raise InputError(f"{sheet.at(row)}: an entry must be a number, not {quoted(cell)}")
    return float(cell.casefold() not in _NO_TIE)


def _as_in_r(name: str) -> str:
    """R heads the columns of Ann Lee and of 7 with Ann.Lee and with X7 or V7."""
    return re.sub(r"^[XV](?=\d)", "", re.sub(r"\W", ".", normalise(name)))
