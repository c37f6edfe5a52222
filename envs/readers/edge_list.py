"""Edge lists: SNAP, KONECT, CSV, TSV and workbooks, with or without a header or an `n m` line."""

import array
import itertools
import re
from collections.abc import Iterable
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
_DIRECTIONS = {"directed": False, "undirected": True, "mutual": True}


class Listing(NamedTuple):
    """The rows of an edge list, of which none is kept whole, since there may be millions."""

    edges: Edges
    numbers: np.ndarray  # [rows] of one further column; NaN where it has none
    lines: array.array  # [rows]


def parse_edge_list(sheet: Sheet, options: ReadOptions) -> Edges:
    named = evidence.named_edge_table(sheet, options)
    remarks = [text for line, text in sheet.comments.items() if line <= PREAMBLE_ROWS]
    if any(map(_SAYS_BIPARTITE.match, remarks)):
        raise InputError("it is bipartite, and its two sides share their numbers; relabel one side")
    settled, asked = options.header is not None, options.named_columns
    header = declared_header(sheet, options) if settled else evidence.unnamed_header(sheet)
    if not (header or settled) and not "".join(["0", *asked.values()]).isdecimal():
        header = sheet.opening[0]  # where else the names that were asked for should stand
    table = named or Table(sheet, header, options)
    tail, head = table.column("from"), table.column("to")
    chosen = tail is not None and head is not None
    if tail is None or head is None:
        if {"from", "to"} & asked.keys():
            raise InputError("name both ends, as in --columns=from=mentor,to=mentee")
        table.used.clear()
        tail = int(evidence.has_row_names(table))
        head = tail + 1
    if tail == head:
        raise InputError(f"column {table.title(tail)} cannot be both ends of an arc")
    table.used |= {tail, head}

    column, role = _further_column(table, head, chosen, options)
    direction = _direction_column(table)
    uniform = len({len(row.cells) for row in table.opening}) < 2 and role != "probability"
    may_be_wider = not named or uniform or table.ends_in_remarks()

    def read(skipped: int) -> Listing:
        rows = _without_total(table.rows(may_be_wider), table, tail, head)
        return read_rows(
            itertools.islice(rows, skipped, None), sheet, tail, head, column, direction
        )

    count = None if chosen or settled else _counted_nodes(table)
    if count is not None and len((listing := read(1)).edges.labels) > count:
        count = None
    vouched_for = chosen or options.form or count is not None or any(map(_KONECT.match, remarks))
    if not vouched_for:
        evidence.check_shape(table, tail)
    listing = read(0) if count is None else listing
    edges = listing.edges
    if not vouched_for:
        evidence.check_labels(table, tail, edges)
    if not (table.header or settled or count is not None):
        evidence.check_first_row(table, edges, bool(vouched_for))

    header_note, *row_notes = table.notes()
    if count is not None:
        header_note = f"{sheet.at(table.opening[0])} is a header, since both of its counts fit"
        _add_unmentioned(edges, count)
    if column is not None:
        _take_numbers(listing, table, column, role, options)
    edges.notes[:0] = [header_note, *unused("columns", table.unused_columns()), *row_notes]
    if len(edges.ends) > _FEW_ARCS and not evidence.count_shared(edges):
        edges.notes.append("warning: no label stands in both columns; are they the right ones?")
    if said := next(filter(_SAYS_UNDIRECTED.match, remarks), None):
        edges.both_ways, edges.direction = True, f"undirected, since it says {said[:40]!r}"
    return edges


def read_rows(
    rows: Iterable[Row],
    sheet: Sheet,
    tail: int,
    head: int,
    further: int | None,
    direction: int | None = None,
) -> Listing:
    indices: dict[str, int] = {}
    ends, numbers, lines = array.array("i"), array.array("d"), array.array("i")
    both_ways, last = bytearray(), max(tail, head)
    for line, cells in rows:
        size = len(cells)
        if size <= last or not cells[tail] or not cells[head]:
            raise InputError(
                f"{sheet.noun} {line}: expected two nodes, found {quoted(' '.join(cells))}; "
                "if the rest is right, see --separator, --header and --format"
            )
        ends.append(indices.setdefault(cells[tail], len(indices)))
        ends.append(indices.setdefault(cells[head], len(indices)))
        lines.append(line)
        if further is not None:
            numbers.append(number(cells[further]) if further < size else np.nan)
        if direction is not None:
            both_ways.append(direction < size and _DIRECTIONS.get(cells[direction].casefold(), 0))

    labels: dict[str, int] = {}
    spellings = map(normalise, _without_points(indices))
    merged = np.array([labels.setdefault(label, len(labels)) for label in spellings], int)
    edges = Edges(list(labels), merged[np.array(ends, np.int32)].reshape(-1, 2))
    if any(both_ways):
        edges.both_ways = np.array(both_ways, bool)
        edges.direction = "undirected where its type column says so"
    return Listing(edges, np.array(numbers), lines)


def _without_points(labels: dict[str, int]) -> Iterable[str]:
    """pandas writes 7 as 7.0 in a column that once had a gap, and as 7 in the other column."""
    pointed = {label for label in labels if label.endswith(".0") and label[:-2].isdecimal()}
    if not any(label[:-2] in labels for label in pointed):
        return labels
    plain = [label[:-2] if label in pointed else label for label in labels]
    return plain if all(map(str.isdecimal, plain)) else labels


def _without_total(rows: Iterable[Row], table: Table, tail: int, head: int) -> Iterable[Row]:
    """A row of totals has the word in place of one node, and no name in place of the other."""
    last = max(tail, head)
    named = table.opening and not is_number(table.opening[0].cell(head))
    for row in rows:
        cells = row.cells
        gap = len(cells) <= last or not cells[tail] or not cells[head]
        nameless = gap or (named and cells[head][0].isdigit() and is_number(cells[head]))
        if nameless and any(map(TOTAL.fullmatch, cells)):
            table.skip(row)
        else:
            yield row


def _further_column(
    table: Table, head: int, chosen: bool, options: ReadOptions
) -> tuple[int | None, str]:
    """The one column of numbers that can matter, and its role. An unnamed one has none yet."""
    asked = options.named_columns
    wanted = options.probability is None or "probability" in asked
    if wanted and (column := table.column("probability")) is not None:
        return column, "probability"
    # Above numbered nodes, words that we do not know may be a title rather than names.
    numbered = all(row.cell(head).isdecimal() for row in table.opening)
    unnamed = head == 1 and not asked and (not table.header or (numbered and not chosen))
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
            text = quoted(getattr(table.sheet, "separator", ",").join(cells))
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
