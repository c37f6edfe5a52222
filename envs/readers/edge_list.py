"""Edge lists: SNAP, KONECT, CSV, TSV and workbooks, with or without a header or an `n m` line."""

import array
import collections
import itertools
import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from envs.readers import evidence
from envs.readers.cells import is_number, normalise, number, quoted, unused
from envs.readers.network import MAX_NODES, Edges, are_probabilities
from envs.readers.options import ReadOptions
from envs.readers.sheet import Row, Sheet
from envs.readers.table import PREAMBLE_ROWS, TOTAL, Table, declared_header
from envs.support.validation import InputError

_SAYS_UNDIRECTED = re.compile(r"%\s*sym\b|[#%]\s*undirected\b", re.IGNORECASE)
_SAYS_BIPARTITE = re.compile(r"%\s*bip\b")
_KONECT = re.compile(r"%\s*a?sym\b")
_FEW_ARCS = 10
_BATCH = 256  # rows
_JOINT = "\0"  # no text that we read holds it
_PLAIN_NUMBERS = re.compile(r"(?:(?:0|[1-9][0-9]{0,17})(?:\0|\Z))++")
_NO_NODES = {"", "Total", "TOTAL", "total", "Sum"}  # a batch with one of these gets a closer look
_DIRECTIONS = {"directed": False, "undirected": True, "mutual": True}


class Listing(NamedTuple):
    """The rows of an edge list, of which none is kept whole, since there may be millions."""

    edges: Edges
    numbers: np.ndarray  # [rows] of one further column; NaN where it has none
    lines: array.array  # [rows]


class Columns(NamedTuple):
    tail: int
    head: int
    further: int | None  # the one column of numbers that can matter
    direction: int | None = None


def parse_edge_list(sheet: Sheet, options: ReadOptions) -> Edges:
    table = evidence.named_edge_table(sheet, options) or _unnamed_table(sheet, options)
    remarks = [text for line, text in sheet.comments.items() if line <= PREAMBLE_ROWS]
    if any(map(_SAYS_BIPARTITE.match, remarks)):
        raise InputError("it is bipartite, and its two sides share their numbers; relabel one side")
    tail, head, named = _ends(table, options)
    further, role = _further_column(table, head, named, options)
    columns = Columns(tail, head, further, _direction_column(table))
    uniform = len({len(row.cells) for row in table.opening}) < 2 and role != "probability"
    may_be_wider = not named or uniform or table.ends_in_remarks()

    def read(skipped: int) -> Listing:
        return read_rows(itertools.islice(table.rows(may_be_wider), skipped, None), table, columns)

    count = None if named or options.header is not None else _counted_nodes(table)
    if count is not None and len((listing := read(1)).edges.labels) <= count:
        notes = [f"{sheet.at(table.opening[0])} is a header, since both of its counts fit"]
        _add_unmentioned(listing.edges, count)
    else:
        vouched_for = named or bool(options.form) or any(map(_KONECT.match, remarks))
        if not vouched_for:
            evidence.check_shape(table, tail)
        listing = read(0)
        if not vouched_for:
            evidence.check_labels(table, tail, listing.edges)
        if not table.header and options.header is None:
            evidence.check_first_row(table, listing.edges, vouched_for)
        notes = table.notes()[:1]

    edges, row_notes = listing.edges, table.notes()[1:]
    if further is not None:
        _take_numbers(listing, table, further, role, options)
    edges.notes[:0] = [*notes, *unused("columns", table.unused_columns()), *row_notes]
    if len(edges.ends) > _FEW_ARCS and not evidence.count_shared(edges):
        edges.notes.append("warning: no label stands in both columns; are they the right ones?")
    if said := next(filter(_SAYS_UNDIRECTED.match, remarks), None):
        edges.both_ways, edges.direction = True, f"undirected, since it says {said[:40]!r}"
    return edges


def read_rows(rows: Iterator[Row], table: Table, columns: Columns) -> Listing:
    """Works on a batch of rows at a time, which keeps the loops out of Python."""
    batches, numbers, lines = [], array.array("d"), array.array("i")
    tail, head, further, direction = columns
    both_ways, width = bytearray(), max(tail, head, further or 0) + 1
    while batch := list(itertools.islice(rows, _BATCH)):
        cells = _by_column(batch, width)
        if len(cells) <= max(tail, head) or not _NO_NODES.isdisjoint(cells[tail] + cells[head]):
            if not (batch := [row for row in batch if _is_tie(row, table, columns)]):
                continue
            cells = _by_column(batch, width)
        pairs = zip(cells[tail], cells[head], strict=True)
        batches.append(_JOINT.join(itertools.chain.from_iterable(pairs)))
        lines.extend([row.line for row in batch])
        if further is not None:
            present = further < len(cells)
            numbers.extend(map(number, cells[further]) if present else [math.nan] * len(batch))
        if direction is not None:
            both_ways.extend(_DIRECTIONS.get(row.cell(direction).casefold(), 0) for row in batch)

    edges = _index(batches)
    if any(both_ways):
        edges.both_ways = np.array(both_ways, bool)
        edges.direction = "undirected where its type column says so"
    return Listing(edges, np.array(numbers), lines)


def _index(batches: list[str]) -> Edges:
    """Numbers the labels in the order of their first appearance."""
    if batches and all(map(_PLAIN_NUMBERS.fullmatch, batches)):  # sorting beats a dict by far
        ids = np.fromstring(" ".join(batches).replace(_JOINT, " "), np.int64, sep=" ")
        distinct, first, ends = np.unique(ids, return_index=True, return_inverse=True)
        order = np.argsort(first)
        return Edges([*map(str, distinct[order].tolist())], np.argsort(order)[ends].reshape(-1, 2))
    indices: dict[str, int] = collections.defaultdict(itertools.count().__next__)
    cells = itertools.chain.from_iterable(batch.split(_JOINT) for batch in batches)
    ends = np.fromiter(map(indices.__getitem__, cells), int)
    labels: dict[str, int] = {}
    spellings = map(normalise, _without_points(indices))
    merged = np.array([labels.setdefault(label, len(labels)) for label in spellings], int)
    return Edges(list(labels), merged[ends].reshape(-1, 2))


def _by_column(rows: list[Row], most: int) -> list[tuple[str, ...]]:
    columns = itertools.zip_longest(*[row.cells for row in rows], fillvalue="")
    return list(itertools.islice(columns, most))


def _without_points(labels: dict[str, int]) -> Iterable[str]:
    """pandas writes 7 as 7.0 in a column that once had a gap, and as 7 in the other column."""
    pointed = {label for label in labels if label.endswith(".0") and label[:-2].isdecimal()}
    if not any(label[:-2] in labels for label in pointed):
        return labels
    plain = [label[:-2] if label in pointed else label for label in labels]
    return plain if all(map(str.isdecimal, plain)) else labels


def _is_tie(row: Row, table: Table, columns: Columns) -> bool:
    """A row of totals has the word in place of one node, and no name in place of the other."""
    tail, head = row.cell(columns.tail), row.cell(columns.head)
    counts = is_number(head) and not is_number(table.opening[0].cell(columns.head))
    if (counts or not (tail and head)) and any(map(TOTAL.fullmatch, row.cells)):
        table.skip(row)
        return False
    if not (tail and head):
        raise InputError(
            f"{table.sheet.at(row)}: expected two nodes, found {quoted(' '.join(row.cells))}; "
            "if the row is right, see --separator, --header and --format"
        )
    return True


def _unnamed_table(sheet: Sheet, options: ReadOptions) -> Table:
    if options.header is not None:
        return Table(sheet, declared_header(sheet, options), options)
    # A column that was asked for by name can only be found in a header.
    by_name = any(name and not name.isdecimal() for name in options.named_columns.values())
    header = evidence.unnamed_header(sheet) or (sheet.opening[0] if by_name else None)
    return Table(sheet, header, options)


def _ends(table: Table, options: ReadOptions) -> tuple[int, int, bool]:
    """The columns of tails and heads, and whether the header or the user named them."""
    tail, head = table.column("from"), table.column("to")
    if tail is not None and head is not None:
        if tail == head:
            raise InputError(f"column {table.title(tail)} cannot be both ends of an arc")
        return tail, head, True
    if {"from", "to"} & options.named_columns.keys():
        raise InputError("name both ends, as in --columns=from=mentor,to=mentee")
    tail = int(evidence.has_row_names(table))
    table.used = {tail, tail + 1}
    return tail, tail + 1, False


def _further_column(
    table: Table, head: int, named: bool, options: ReadOptions
) -> tuple[int | None, str]:
    """The one column of numbers that can matter, and its role. An unnamed one has none yet."""
    asked = options.named_columns
    wanted = options.probability is None or "probability" in asked
    if wanted and (column := table.column("probability")) is not None:
        return column, "probability"
    # Above numbered nodes, words that we do not know may be a title rather than names.
    numbered = all(row.cell(head).isdecimal() for row in table.opening)
    unnamed = head == 1 and not asked and (not table.header or (numbered and not named))
    if not unnamed and (column := table.column("weight")) is not None:
        table.used.remove(column)
        return column, "weight"
    return (2 if unnamed else None), ""


def _direction_column(table: Table) -> int | None:
    """Gephi's, which is called `type` like many other things."""
    column = table.column("direction")
    if column is None or any(r.cell(column).casefold() in _DIRECTIONS for r in table.opening):
        return column
    table.used.remove(column)
    return None


def _take_numbers(
    listing: Listing, table: Table, column: int, role: str, options: ReadOptions
) -> None:
    """An unnamed column counts if it is mostly fractions, rather than counts, weights or dates."""
    edges, numbers, lines = listing
    if table.unit(column) == "%" and "%" not in table.opening[0].cell(column):
        numbers = numbers / 100
    valid, given, title = are_probabilities(numbers), ~np.isnan(numbers), table.title(column)
    fractions = np.any((numbers > 0) & (numbers < 1)) and 2 * valid.sum() >= given.sum()
    if role == "probability" or (not role and fractions and options.probability is None):
        if not valid.all():
            line = lines[int(np.argmin(valid))]
            cells = next(row.cells for row in table.rows(True) if row.line == line)
            text = quoted((table.sheet.separator or ",").join(cells))
            remedy = "" if role else f"; if column {title} holds none, give --probability=in-degree"
            raise InputError(
                f"{table.sheet.noun} {line}: {text} has no probability from 0 to 1{remedy}"
            )
        edges.probabilities, edges.probability_source = numbers, f"column {title}"
        table.used.add(column)
    elif role == "weight" or table.name(column).casefold() == "weight":
        edges.drop_weightless(numbers, f"column {title}")
        if fractions and valid.all():
            edges.probability_source = f"to use column {title} instead, name it in --probability"
    elif given.any() and options.probability is None:
        edges.probability_source = f"column {title} does not hold probabilities"
        if zeros := np.sum(numbers == 0):
            remedy = f"if it is a weight, --columns=weight={column + 1} drops them"
            edges.notes.append(f"warning: {zeros:,} ties have 0 in column {title}; {remedy}")


def _counted_nodes(table: Table) -> int | None:
    """The n of a first row `n m` or `n n m`, if m rows follow it."""
    first = table.opening[0].cells if table.opening else []
    counts = first[1:] if len(first) == 3 and first[0] == first[1] else first
    if not evidence.are_counts(counts):
        return None
    nodes, arcs = map(int, counts)
    fits = nodes <= MAX_NODES and arcs and table.sheet.has_rows_below(table.opening[0], arcs)
    return nodes if fits else None


def _add_unmentioned(edges: Edges, count: int) -> None:
    """Nodes without arcs, where the labels show how they are numbered."""
    known = set(edges.labels)
    if len(known) < count:
        lowest = 0 if "0" in known else 1
        missing = [str(n) for n in range(lowest, lowest + count) if str(n) not in known]
        if len(known) + len(missing) == count:
            edges.labels += missing
        else:
            edges.notes.append(f"{count - len(known):,} more nodes have no tie, and so no label")
