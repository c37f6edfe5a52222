"""Adjacency matrices and adjacency lists. In both, ties go from a row's node to the others."""

import array
import itertools
import re

import numpy as np

from envs.readers.cells import is_number, is_total, normalise, number, quoted, unused
from envs.readers.header import PREAMBLE_ROWS
from envs.readers.network import Edges, numbered_labels
from envs.readers.options import ReadOptions
from envs.readers.sheet import OPENING_ROWS, Row, Sheet, TextSheet
from envs.readers.table import Table
from envs.readers.text import MAX_LINES, check_size
from envs.support.validation import InputError

MAX_MATRIX_NODES = 5_000

_ENTRIES = dict.fromkeys(["", "0", "0.0", "-", "na", "nan", "false"], 0.0) | {"true": 1, "x": 1}
_DIRECTION = "directed, from each row's node to the others"


def find_matrix(found: Table, options: ReadOptions) -> Table | None:
    """A matrix has the same names above and beside it, or is a square of numbers.

    If its rows have names, the first name of the table that is returned is empty.
    """
    declared = [found.header] if found.header else []
    for header in found.sheet.opening[:PREAMBLE_ROWS] if options.header is None else declared:
        table = Table(found.sheet, header)
        for names in (header.cells[1:], header.cells):
            if _names_fit([name for name in names if not is_total(name)], header, table, options):
                table.names = ["", *names]
                return table
    return found if _is_square(found, options) else None


def parse_matrix(found: Table, options: ReadOptions) -> Edges:
    if not (table := find_matrix(found, options)):
        raise InputError("a matrix has the same names above and beside it, or is a bare square")
    sheet, beside = table.sheet, table.names[:1] == [""]
    names = [normalise(name) for name in table.names[1 if beside else 0 :]]
    totals = bool(names) and is_total(names[-1])
    labels = (names[:-1] if totals else names) or numbered_labels(table.width)
    check_size(count := len(labels), MAX_MATRIX_NODES, "nodes in a matrix; save it as an edge list")
    if len(set(labels) - {""}) < count:
        raise InputError("each of its columns needs a name of its own")
    columns = {spell(name): i for spell in (_as_in_r, str) for i, name in enumerate(labels)}
    ends, entries, seen = array.array("i"), array.array("d"), set[int]()
    for row in table.rows():
        name, cells = normalise(row.cells[0]), row.cells[1:] if beside else row.cells
        if is_total(name):
            table.skipped.add(row.line)
            continue
        tail = columns.get(name, columns.get(_as_in_r(name), count)) if beside else len(seen)
        if tail in seen or tail >= count or len(cells) > max(count, len(names)):
            raise InputError(f"{sheet.at(row)}: the row {quoted(name)} does not fit the columns")
        seen.add(tail)
        labels[tail] = name if beside else labels[tail]
        for head, cell in enumerate(cells[:count]):
            if cell != "0" and (entry := _entry(cell)):
                if not np.isfinite(entry):
                    raise InputError(f"{sheet.at(row)}: an entry is {quoted(cell)}, not a number")
                ends.extend((tail, head))
                entries.append(entry)
    if len(seen) < count:
        raise InputError(f"it has {count} columns and {len(seen)} rows, and a matrix is square")
    if not options.form and count > 3 and np.sum(np.array(entries) > 1) >= count * (count - 1):
        raise InputError(
            "every pair has a number, as in a table of distances; give it to a map as --travel, "
            "or give --format=matrix if it is a network"
        )
    notes = ["an adjacency matrix" if names else "a matrix of nodes from 1", *table.notes()]
    notes += unused("columns", names[count:])
    edges = Edges(labels, np.array(ends, int).reshape(-1, 2), direction=_DIRECTION, notes=notes)
    edges.take_entries(np.array(entries), options)
    return edges


def has_colons(opening: str) -> bool:
    """Says whether the opening lines all read as `Ann: Bo, Cy` does."""
    lines = [line for line in opening.split("\n") if line[:1] not in "#%"]
    return bool(lines) and all(re.match(r'[^:,;\t{"]+:(\s|$)', line) for line in lines)


def is_adjacency_list(sheet: Sheet, options: ReadOptions) -> bool:
    """Each node starts one line, and the lines go on for different lengths with other nodes."""
    rows = [row.cells for row in sheet.opening]
    if len(rows) < 2 or len({cells[0] for cells in rows}) < len(rows):
        return False
    # In METIS's format, which has counts in line 1, a line does not start with its own node.
    if len({*map(len, rows)}) < 3 or rows[0][0] == str(len(rows) - 1):
        return False
    nodes = {row.cells[0] for row in sheet.rows()}
    second = [cell in nodes for cells in rows for cell in cells[1:2]]
    further = [cell in nodes for cells in rows for cell in cells[2:]]
    if np.mean(second) <= 0.5 or np.mean(further) <= 0.5:
        return False
    recurs = nodes.intersection(rows[0][1:]) or any({*rows[0]} & {*cells} for cells in rows[1:])
    if options.header is None and len(rows[0]) > 1 and not recurs:
        raise InputError("its first line could be a header; give --header=yes or --header=no")
    return True


def parse_adjacency_list(found: Table, options: ReadOptions) -> Edges:
    table = Table(sheet := found.sheet, found.header if options.header_line else None)
    table.names = []  # a header cannot name every column, since the lines differ in length
    if any(row.cell(1).startswith("{") for row in table.opening):
        raise InputError("it is networkx's multiline adjacency list; write it with write_edgelist")
    nodes: dict[str, int] = {}
    ends = array.array("i")
    for row in table.rows():
        tail, *heads = row.cells
        if not tail:
            raise InputError(f"{sheet.at(row)}: a line must start with its node")
        source = nodes.setdefault(normalise(tail), len(nodes))
        for head in filter(None, heads):
            ends.extend((source, nodes.setdefault(normalise(head), len(nodes))))
        check_size(len(ends) // 2, MAX_LINES, "arcs")
    notes = ["an adjacency list", *table.notes()]
    return Edges(list(nodes), np.array(ends, int).reshape(-1, 2), direction=_DIRECTION, notes=notes)


def colons_as_separators(text: str, separator: str | None) -> TextSheet:
    """Splits lines such as `Ann: Bo, Cy`. Commas separate the labels if there are any."""
    separator = separator or next((mark for mark in ",;\t" if mark in text), " ")
    return TextSheet(re.sub(r"(?m)^([^:\n]*):", rf"\1{separator}", text), separator)


def _names_fit(names: list[str], header: Row, table: Table, options: ReadOptions) -> bool:
    """Says whether the names of a header come again beside the rows below it."""
    rows = [row for row in table.opening if not is_total(row.cells[0])]
    above, beside = list(map(_as_in_r, names)), [_as_in_r(row.cells[0]) for row in rows]
    # Most names are enough, so that a misspelt one gets an error and not another reading.
    expected = min(len(above), OPENING_ROWS - PREAMBLE_ROWS)
    alike = len({*above} & {*beside}) + (1 if expected > 3 else 0)
    if not 2 <= expected <= min(len(beside), alike) or len(beside) > len(above):
        return False
    if not all(map(is_number, above)):
        entries = [_entry(cell) for row in rows[:PREAMBLE_ROWS] for cell in row.cells[1:]]
        return bool(options.form or 2 * np.isnan(entries).sum() <= len(entries))
    # Numbers also fit by chance: in a short edge list, and in a symmetric matrix without names.
    cornered = bool(table.names) or table.width > len(header.cells)
    rows_by_name = dict(zip(beside, rows, strict=True))
    diagonal = (rows_by_name.get(n, rows[0]).cell(i) for i, n in enumerate(above, start=1))
    hollow = not any(map(_entry, diagonal))
    return bool(options.header_line or (cornered and (options.form or len(above) > 4 or hollow)))


def _is_square(table: Table, options: ReadOptions) -> bool:
    rows, size = table.opening, table.width
    if {len(row.cells) for row in rows} != {size} or len(rows) > size:
        return False
    below = (row for row in table.sheet.rows() if row.line >= rows[0].line)
    if sum(1 for _ in itertools.islice(below, size + 1)) != size:
        return False
    corner = np.array([[_entry(cell) for cell in row.cells[: len(rows)]] for row in rows])
    hollow, fractions = not np.diag(corner).any(), np.all(np.abs(corner) <= 1)
    evident = size > 2 and (hollow or fractions or (size > 4 and np.all(corner == corner.T)))
    return bool(np.isfinite(corner).all() and (options.form or evident))


def _entry(cell: str) -> float:
    return _ENTRIES.get(cell.casefold(), number(cell))


def _as_in_r(name: str) -> str:
    """R heads the columns of Ann Lee and of 7 with Ann.Lee and with X7 or V7."""
    return re.sub(r"^[XV](?=\d)", "", re.sub(r"\W", ".", normalise(name)))
