"""Matrix Market. SciPy refuses the banners and the rows that archives really have."""

import numpy as np

from envs.readers.cells import is_count, number, quoted
from envs.readers.edge_list import Columns, read_rows
from envs.readers.network import Edges, numbered_labels
from envs.readers.options import ReadOptions
from envs.readers.sheet import Row, TextSheet
from envs.readers.table import Table
from envs.support.validation import InputError

_MIRRORED = {"symmetric", "skew-symmetric", "hermitian"}


def parse_matrix_market(lines: list[str], options: ReadOptions) -> Edges:
    banner = set(next((line for line in lines if line.strip()), "").casefold().split())
    if not banner & {"coordinate", "array"}:
        raise InputError("its banner must say coordinate or array")
    sheet, dense = TextSheet(lines), "array" in banner
    sheet.separator = sheet.separator.replace("\t", " ")
    table = Table(sheet, None)
    rows = table.rows()
    sizes = next(rows, Row(0, []))
    if len(sizes.cells) != 3 - dense or not all(map(is_count, sizes.cells)):
        raise InputError("the banner must be followed by the numbers of rows, columns and entries")
    count, columns, *promised = map(int, sizes.cells)
    if count != columns:
        raise InputError(f"a graph's matrix is square, and this is {count} by {columns}")
    if dense:
        entries = np.fromiter((number(row.cells[0]) for row in rows), float)
        ends = _dense_cells(count, entries.size, banner)
        if np.isnan(entries).any():
            raise InputError(f"its entry {np.argmax(np.isnan(entries)) + 1} is not a number")
        ends, entries = ends[entries != 0], entries[entries != 0]
    else:
        found, entries, _ = read_rows(rows, table, Columns(0, 1, 2))
        _check_count(promised[0], entries.size)
        for label in found.labels:
            if not (is_count(label) and 1 <= int(label) <= count):
                raise InputError(f"{quoted(label)} is not a node from 1 to {count}")
        ends = np.array(list(map(int, found.labels)), int)[found.ends] - 1
    mirrored = bool(banner & _MIRRORED)
    direction = f"{'un' * mirrored}directed, by its Matrix Market banner"
    edges = Edges(numbered_labels(count), ends, both_ways=mirrored, direction=direction)
    edges.notes.append(f"line {sizes.line} holds the sizes")
    if "complex" in banner:
        if dense:
            raise InputError("a dense matrix of complex numbers is no network")
        edges.notes.append("its entries are complex, and are not used")
    else:
        edges.take_entries(entries, options)
    return edges


def _dense_cells(count: int, entries: int, banner: set[str]) -> np.ndarray:
    """[entries, 2] column by column. A mirrored matrix lists its lower triangle."""
    if not banner & _MIRRORED:
        _check_count(count**2, entries)
        return np.stack(np.divmod(np.arange(entries), max(count, 1))[::-1], axis=1)
    skew = "skew-symmetric" in banner
    _check_count(count * (count + 1) // 2 - skew * count, entries)
    return np.stack(np.triu_indices(count, skew)[::-1], axis=1)


def _check_count(promised: int, found: int) -> None:
    if promised != found:
        raise InputError(f"it promises {promised:,} entries and has {found:,}")
