"""Edge lists: SNAP, KONECT, CSV and TSV, with or without a header or an `n m` first line."""

import array
import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from envs.readers.labels import normalise
from envs.readers.network import MAX_NODES, PROBABILITY_NAMES, Edges, GraphOptions
from envs.readers.table import (
    PREAMBLE_ROWS,
    Row,
    find_column,
    has_rows,
    is_comment,
    number,
    split_rows,
    unused_columns,
)
from envs.support.validation import InputError, unknown

_TAIL_NAMES = (
    r"(from|source|src|tail|sender|start|origin)(node|user)?(id|name)?"
    r"|(node|id|user|person|name|vertex)[1a]|followee|influencer|u"
)
_HEAD_NAMES = (
    r"(to|target|dst|dest|destination|head|receiver|recipient|end)(node|user)?(id|name)?"
    r"|(node|id|user|person|name|vertex)[2b]|follower|v"
)
_SAYS_UNDIRECTED = re.compile(r"\s*(%\s*sym\b|[#%]\s*undirected\b)", re.IGNORECASE)
_SAYS_BIPARTITE = re.compile(r"\s*%\s*bip\b")


class Columns(NamedTuple):
    tail: int = 0
    head: int = 1
    weight: int | None = 2
    weight_name: str = ""  # if there is one, the column must hold probabilities
    direction: int | None = None  # Gephi's


def parse_edge_list(lines: list[str], options: GraphOptions) -> Edges:
    comments = [line for line in lines[:PREAMBLE_ROWS] if is_comment(line)]
    if any(map(_SAYS_BIPARTITE.match, comments)):
        raise InputError("it is bipartite, and its two sides share their numbers; relabel one side")
    rows = split_rows(lines)
    opening = list(itertools.islice(rows, PREAMBLE_ROWS))
    header = find_header(opening)
    if header:
        later = itertools.chain(opening[opening.index(header) + 1 :], rows)
        body = (row for row in later if row.cells != header.cells)  # files get joined
        columns = _named_columns(header, options)
        edges = read_rows(body, columns, lines, options)
        weight = None if edges.probabilities is None else columns.weight
        unused = unused_columns(header, {columns.tail, columns.head, columns.direction, weight})
        edges.notes[:0] = [f"line {header.line} is the header", *unused]
    elif options.column:
        raise InputError(
            f"it has no header such as from,to,{options.column} to find that column by"
        )
    else:
        edges = _without_names(opening, rows, lines, options)
    if said := next(filter(_SAYS_UNDIRECTED.match, comments), None):
        edges.both_ways, edges.direction = True, f"undirected, since it says {said.strip()[:40]!r}"
    return edges


def find_header(opening: list[Row]) -> Row | None:
    for row in opening:
        if None not in (find_column(row, _TAIL_NAMES), find_column(row, _HEAD_NAMES)):
            named_like_nodes = row is not opening[0] and len(max(row.cells, key=len)) == 1
            if not named_like_nodes:
                return row
    return None


def read_rows(
    rows: Iterable[Row], columns: Columns, lines: list[str], options: GraphOptions
) -> Edges:
    """Keeps no row whole, since there may be millions."""
    indices: dict[str, int] = {}
    ends, weights, line_numbers = array.array("i"), array.array("d"), array.array("i")
    both_ways = bytearray()
    tail, head, weight, _, direction = columns
    for line, cells in rows:
        size = len(cells)
        if size <= tail or size <= head or not cells[tail] or not cells[head]:
            raise InputError(f"line {line}: expected two nodes, found {' '.join(cells)[:60]!r}")
        ends.append(indices.setdefault(cells[tail], len(indices)))
        ends.append(indices.setdefault(cells[head], len(indices)))
        line_numbers.append(line)
        weights.append(number(cells[weight]) if weight is not None and weight < size else np.nan)
        if direction is not None:
            both_ways.append(direction < size and cells[direction].casefold() == "undirected")

    labels: dict[str, int] = {}
    merged = np.array([labels.setdefault(normalise(label), len(labels)) for label in indices], int)
    edges = Edges(list(labels), merged[np.array(ends, np.int32)].reshape(-1, 2))
    if any(both_ways):
        edges.both_ways = np.array(both_ways, bool)
        edges.direction = "undirected where its type column says so"
    if options.probability is None or options.column:
        _take_probabilities(edges, np.array(weights), columns.weight_name, line_numbers, lines)
    return edges


def _take_probabilities(
    edges: Edges, weights: np.ndarray, name: str, line_numbers: array.array, lines: list[str]
) -> None:
    """An unnamed column counts if it is mostly fractions, rather than counts, weights or dates."""
    valid, given = (weights >= 0) & (weights <= 1), ~np.isnan(weights)
    fractions = np.any((weights > 0) & (weights < 1)) and 2 * valid.sum() > given.sum() - 1
    if not (name or fractions):
        edges.probability_source = "column 3 does not hold probabilities" if given.any() else ""
        return
    if not valid.all():
        line = line_numbers[int(np.argmin(valid))]
        raise InputError(f"line {line}: {lines[line - 1][:60]!r} has no probability from 0 to 1")
    edges.probabilities, edges.probability_source = weights, f"column {repr(name) if name else 3}"


def _named_columns(header: Row, options: GraphOptions) -> Columns:
    tail, head = find_column(header, _TAIL_NAMES), find_column(header, _HEAD_NAMES)
    assert tail is not None
    assert head is not None
    if options.column:
        names = [cell.casefold() for cell in header.cells]
        if options.column.casefold() not in names:
            raise unknown("column", options.column, header.cells)
        weight: int | None = names.index(options.column.casefold())
    else:
        weight = find_column(header, "|".join(PROBABILITY_NAMES))
    name = "" if weight is None else header.cells[weight]
    return Columns(tail, head, weight, name, find_column(header, "type"))


def _without_names(
    opening: list[Row], rows: Iterable[Row], lines: list[str], options: GraphOptions
) -> Edges:
    """Words above numbers are a header, and so is a first line of counts that fit the rest."""
    numeric = [all(cell.isdecimal() for cell in row.cells[:2]) for row in opening]
    start = numeric.index(True) if True in numeric else 0
    words = [cell for row in opening[:start] for cell in row.cells[:2]]
    titled = 0 < start <= 2 and all(numeric[start:]) and not any(map(str.isdecimal, words))
    start = start if titled else 0
    first = opening[start : start + 1]
    rest: Iterable[Row] = itertools.chain(opening[start + 1 :], rows)
    counts = [int(c) for row in first for c in row.cells if re.fullmatch(r"[0-9]{1,12}", c)]
    two_counts = len(counts) == 2 == len(first[0].cells) and counts[1] > 0
    if two_counts and has_rows(lines, start + 1 + counts[1]):
        edges = read_rows(rest, Columns(), lines, options)
        if len(edges.labels) <= counts[0] <= MAX_NODES:
            edges.notes.append(f"line {first[0].line} is a header, since both of its counts fit")
            _add_unmentioned(edges, counts[0])
            return edges
        rest = itertools.islice(split_rows(lines), start + 1, None)
    edges = read_rows(itertools.chain(first, rest), Columns(), lines, options)
    edges.notes.append(f"line {opening[start - 1].line} is the header" if titled else "no header")
    return edges


def _add_unmentioned(edges: Edges, count: int) -> None:
    """Nodes without arcs, where the labels show how they are numbered."""
    known = set(edges.labels)
    if len(known) < count:
        lowest = 0 if "0" in known else 1
        missing = [str(n) for n in range(lowest, lowest + count) if str(n) not in known]
        if len(known) + len(missing) == count:
            edges.labels += missing
