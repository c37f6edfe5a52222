"""Edge lists: SNAP, KONECT, CSV, TSV and workbooks, with or without a header or an `n m` line.

Almost any table has two columns, so a table is a list of ties only on evidence: its header, a
comment or its counts say so, the user does, or its first two columns hold the same nodes.
"""

import array
import collections
import itertools
import re
from collections.abc import Iterable

import numpy as np

from envs.readers.cells import (
    is_count,
    is_number,
    is_quantity,
    is_total,
    normalise,
    number,
    quoted,
    unused,
)
from envs.readers.columns import roles_of
from envs.readers.header import PREAMBLE_ROWS, shape
from envs.readers.network import MAX_NODES, Edges, are_probabilities
from envs.readers.options import ReadOptions
from envs.readers.sheet import Row
from envs.readers.table import Table
from envs.support.validation import InputError

_SAYS_UNDIRECTED = re.compile(r"%\s*sym\b|[#%]\s*undirected\b", re.IGNORECASE)
_SAYS_TIES = re.compile(r"%\s*a?sym\b|#\s*((un)?directed\b|FromNodeId)", re.IGNORECASE)
_DIRECTIONS = {"directed": False, "undirected": True, "mutual": True}
_RESPELLED_ID = re.compile(r"\d{1,15}\.0|\d(\.\d+)?e\+[01]\d")  # by pandas, and by R
_ENOUGH_ROWS = 10  # in fewer, a pattern may be chance


def parse_edge_list(table: Table, options: ReadOptions) -> Edges:
    sheet = table.sheet
    if table.header and table.header.line in sheet.comments and not table.has("probability"):
        ordered = (table.column("from"), table.column("to")) == (0, 1)
        if ordered and table.width > 2 and not table.asked:  # then `# u v w` says nothing new
            table = Table(sheet, None, options)
    remarks = [text for line, text in sheet.comments.items() if line <= PREAMBLE_ROWS]
    if any(re.match(r"%\s*bip\b", remark) for remark in remarks):
        raise InputError("it is bipartite, and its two sides share their numbers; relabel one side")
    tail, head = table.column("from"), table.column("to")
    named = tail is not None and head is not None and tail != head
    if tail is None or head is None or tail == head:
        if table.asked.keys() & {"from", "to"}:
            raise InputError("name two columns for the ends, as in --columns=from=mentor,to=mentee")
        tail, head = (1, 2) if table.name(0) in ("", "Unnamed: 0") and table.names[2:] else (0, 1)
    table.used |= {tail, head}
    column, role = _column_of_numbers(table, named, options)

    edges, numbers = _read_rows(table, tail, head, column)
    notes = table.notes()
    if not table.header and options.header is None and _drop_counts(edges, table):
        notes[0] = f"{sheet.at(table.opening[0])} is a header, since both of its counts fit"
        numbers = numbers[1:]
    elif not named and len(edges.ends):
        if not (options.form or any(map(_SAYS_TIES.match, remarks))):
            _check_evidence(edges, table, tail)
        if not table.header and options.header is None:
            _check_first_row(edges, table)
    if column is not None:
        _take_numbers(edges, numbers, table, column, role, options)
    edges.notes[:0] = [notes[0], *unused("columns", table.unused_columns()), *notes[1:]]
    if len(edges.ends) > _ENOUGH_ROWS and not np.isin(*edges.ends.T).any():
        edges.notes.append("warning: no label stands in both columns; are they the right ones?")
    if said := next(filter(_SAYS_UNDIRECTED.match, remarks), None):
        edges.both_ways, edges.direction = True, f"undirected, since it says {said[:40]!r}"
    return edges


def _column_of_numbers(table: Table, named: bool, options: ReadOptions) -> tuple[int | None, str]:
    """Finds the one column of numbers that can matter, and its role. An unnamed one has none."""
    wanted = options.probability is None or "probability" in table.asked
    for role in ("probability", "weight") if wanted else ("weight",):
        if (column := table.column(role)) is not None:
            return column, role
    # Above numbered nodes, words that we do not know may be a title and not names.
    numbered = not named and all(row.cell(0).isdecimal() for row in table.opening)
    unnamed = not table.names or (numbered and table.name(0) not in ("", "Unnamed: 0"))
    return (2 if unnamed and table.width > 2 and not table.asked else None), ""


def _read_rows(table: Table, tail: int, head: int, column: int | None) -> tuple[Edges, np.ndarray]:
    """Keeps only numbers for each row, since there may be millions of rows."""
    nodes: dict[str, int] = collections.defaultdict(itertools.count().__next__)
    ends, numbers = array.array("i"), array.array("d")
    words: dict[str, list[str]] = {"kind": [], "direction": []}
    further = {role: found for role in words if (found := table.column(role)) is not None}
    in_percent = column is not None and table.unit(column, "probability")
    padding = [""] * (max(tail, head, column or 0, *further.values()) + 1)
    for row in table.rows():
        cells = row.cells + padding
        source, target = cells[tail], cells[head]
        doubtful = not (source and target) or (source not in nodes and is_total(source))
        if doubtful and not _is_tie(row, table, source, target):
            continue
        ends.append(nodes[source])
        ends.append(nodes[target])
        if column is not None:
            numbers.append(number(cells[column].rstrip("%") + "%" if in_percent else cells[column]))
        for role in further:
            words[role].append(cells[further[role]].casefold())

    labels: dict[str, int] = {}
    merged = np.array([labels.setdefault(name, len(labels)) for name in _spellings(nodes)], int)
    edges = Edges(list(labels), merged[np.array(ends, int)].reshape(-1, 2))
    if _DIRECTIONS.keys() & words["direction"]:  # Gephi calls this column `type`
        table.used.add(further["direction"])
        edges.both_ways = np.array([_DIRECTIONS.get(word, False) for word in words["direction"]])
        edges.direction = "undirected where its type column says so"
    if "kind" in further and further["kind"] not in table.used:
        table.used.add(further["kind"])
        edges.kinds = np.array(words["kind"])
    return edges, np.array(numbers)


def _is_tie(row: Row, table: Table, source: str, target: str) -> bool:
    """A row of totals has the word in place of one node, and no name in place of the other."""
    counts = is_number(target) and not any(map(is_number, table.opening[0].cells[:2]))
    if (counts or not (source and target)) and any(map(is_total, row.cells)):
        table.skipped.add(row.line)
        return False
    if not (source and target):
        raise InputError(
            f"{table.sheet.at(row)}: expected two nodes, found {quoted(' '.join(row.cells))}; "
            "if the row is right, see --separator, --header and --format"
        )
    return True


def _spellings(labels: dict[str, int]) -> Iterable[str]:
    """Gives a whole number one spelling, where a file has both 7 and 7.0, or 100000 and 1e+05."""
    plain = {label: f"{float(label):.0f}" for label in filter(_RESPELLED_ID.fullmatch, labels)}
    twins = {label: digits for label, digits in plain.items() if digits in labels}
    if not (twins and all(plain.get(label, label).isdecimal() for label in labels)):
        plain = {label: twins[label] for label in twins if "e" in label}  # 1.0 may be a name
    return (normalise(plain.get(label, label)) for label in labels)


def _drop_counts(edges: Edges, table: Table) -> bool:
    """Drops a first row `n m` or `n n m` if m rows follow with at most n nodes, and says so."""
    first, *later = (row.cells for row in table.opening)
    counts = first[1:] if len(first) == 3 and first[0] == first[1] else first
    if len(counts) != 2 or not all(map(is_count, counts)):
        return False
    (count, arcs), ties = map(int, counts), edges.ends[1:]
    nodes = np.flatnonzero(np.bincount(ties.ravel()))
    if not (0 < arcs == len(ties) and len(nodes) <= count <= MAX_NODES):
        narrower = len(ties) > 2 and len(first) < min(map(len, later))
        if narrower or (_ENOUGH_ROWS <= len(nodes) == count < arcs - 1 and 1 not in nodes):
            raise InputError(
                f"its first line looks like counts of nodes and arcs, but {len(ties):,} rows "
                "follow; if the file is whole, give --header=yes, or --header=no if that is a tie"
            )
        return False
    _, first_seen, ends = np.unique(ties, return_index=True, return_inverse=True)
    order = np.argsort(first_seen)
    edges.labels, edges.ends = [edges.labels[n] for n in nodes[order]], np.argsort(order)[ends]
    # The nodes without ties are added, where the labels show how nodes are numbered.
    known = set(edges.labels)
    lowest = 0 if "0" in known else 1
    missing = [label for n in range(lowest, lowest + count) if (label := str(n)) not in known]
    if len(known) + len(missing) == count:
        edges.labels += missing
    elif len(known) < count:
        edges.notes.append(f"{count - len(known):,} more nodes have no tie, and so no label")
    return True


def _check_evidence(edges: Edges, table: Table, tail: int) -> None:
    """Refuses a table whose first two columns do not show themselves to be the ends of ties."""
    rows = [row.cells[tail:] for row in table.opening]
    rows = [cells[: cells.index("#", 2)] if "#" in cells[2:] else cells for cells in rows]
    tails, heads, thirds = ({cells[i] for cells in rows if cells[i:]} for i in range(3))
    further = {cell for cells in rows for cell in cells[2:]}
    numeric = [all(map(is_number, side)) for side in (tails, heads)]
    roles = roles_of(table.name(tail)) | roles_of(table.name(tail + 1))

    shared = np.intersect1d(*edges.ends.T).size / len(edges.labels)
    # In a log of time, person and person, it is the second and third columns that share nodes.
    later_shared = len(heads & thirds) / len(heads | thirds)
    may_be_log = len(tails) >= len(heads) or len(heads & thirds) >= _ENOUGH_ROWS

    named_rows = tail and all(numeric) and not all(is_number(r.cells[0]) for r in table.opening)
    if named_rows or (len(rows) > 2 and thirds and heads | further == {"0", "1"}):
        raise InputError("it is a matrix whose rows are not its columns; save one tie a line")
    words_recur = any(cell in further and not is_number(cell) for cell in tails | heads)
    if not table.header and (words_recur or len({*map(len, rows)}) > (1 if all(numeric) else 2)):
        if words_recur and not heads & (tails | further):
            raise InputError("it looks like SIF, which is not read; save one tie a line")
        raise InputError(
            "its lines have more than two nodes, or several lengths; give --format=adjacency-list "
            "if each line starts with its own node, or --format=edges if each is one tie"
        )
    if roles - {"from", "to", "name", "node"}:
        doubt = f"its header has {table.title(tail)} and {table.title(tail + 1)} first"
    elif any(is_quantity(c) and not (number(c) >= 0 and number(c) % 1 == 0) for c in tails | heads):
        doubt = "its first two columns hold measurements, dates or times"
    elif may_be_log and later_shared > max(shared, 1 / 5):
        doubt = f"its columns {tail + 2} and {tail + 3} share more labels than its first two"
    elif _numbers_its_rows(rows):
        doubt = "its first column only numbers its rows"
    elif _hold_the_same_nodes(edges, table, numeric, shared > 0):
        return
    else:
        doubt = "its first two columns do not seem to hold the same nodes"
    raise InputError(
        f"nothing shows it to be a network or a map, since {doubt}; name the ends of its ties with "
        "--columns=from=COLUMN,to=COLUMN or its coordinates with --columns=x=COLUMN,y=COLUMN, "
        "give --travel if it lists places without coordinates, or see --separator"
    )


def _hold_the_same_nodes(edges: Edges, table: Table, numeric: list[bool], shared: bool) -> bool:
    """`numeric` says which columns of ends hold numbers, and `shared` if a label is in both."""
    rows, count = np.sum(edges.ends[:, 0] != edges.ends[:, 1]), len(edges.labels)
    chances = all(0 < number(row.cell(2)) < 1 for row in table.opening)
    # In a star no label is in both columns, but its hub comes again, as no key of a table does.
    hub = rows < 2 or np.bincount(edges.ends[:, 0]).max() > 1
    if not all(numeric):
        return bool(shared or (not any(numeric) and (chances or (hub and not table.header))))
    # Numbers also meet by chance, as coordinates do. Those of nodes recur, or leave few gaps.
    ids = count <= 1.25 * rows + 1 or max(map(number, edges.labels)) < 2 * count
    pairs = table.width == 2 and (hub or not table.header)
    return bool(ids and (shared or chances or pairs or rows < 2))


def _numbers_its_rows(rows: list[list[str]]) -> bool:
    """The first column of a path or a tree counts too, but there it leads to an adjacent node."""
    start = 1 if rows[0][0] == "1" else 0
    if [cells[0] for cells in rows] != [str(start + n) for n in range(len(rows))]:
        return False
    steps = [number(cells[1]) - number(cells[0]) for cells in rows if cells[1:]]
    path, tree = all(step == 1 for step in steps[:-1]), all(step < 0 for step in steps[1:])
    chances = all(len(cells) == 3 and 0 < number(cells[2]) < 1 for cells in rows)
    enough = _ENOUGH_ROWS // 2 if rows[0][2:] else _ENOUGH_ROWS
    return len(rows) >= enough and not (path or chances or (tree and not rows[0][2:]))


def _check_first_row(edges: Edges, table: Table) -> None:
    """Two labels that are like no others may be a header in words that we do not know."""
    first, *later = table.opening
    alone = (np.bincount(edges.ends.ravel())[edges.ends[0]] == 1).all()
    shapes = {shape(cell) for row in later for cell in row.cells[:2]}
    unlike = all(shape(cell) not in shapes for cell in first.cells[:2])
    letters = all(len(shape) == 1 for shape in [*shapes, *first.cells[:2]])
    if later and alone and unlike and not letters and not any(map(is_quantity, first.cells[2:])):
        raise InputError(
            f"{table.sheet.at(first)} could be a header or a tie, since {quoted(first.cell(0))} "
            f"and {quoted(first.cell(1))} never come again; give --header=yes or --header=no"
        )


def _take_numbers(
    edges: Edges, numbers: np.ndarray, table: Table, column: int, role: str, options: ReadOptions
) -> None:
    """An unnamed column holds probabilities if it is mostly fractions, and not counts or dates."""
    source, valid = f"column {table.title(column)}", are_probabilities(numbers)
    fractions = np.any(numbers[valid] % 1) and 2 * valid.sum() >= np.sum(~np.isnan(numbers))
    if role == "probability" or (not role and fractions and options.probability is None):
        edges.take_probabilities(numbers, source)
        table.used.add(column)
    elif role == "weight":
        edges.take_weights(numbers, source)
        if fractions and valid.all():
            edges.probability_source = f"to use {source} instead, name it in --probability"
    elif zeros := np.sum((numbers == 0) & (edges.ends[:, 0] != edges.ends[:, 1])):
        raise InputError(
            f"{zeros:,} ties have 0 in {source}, which has no name; give --columns=weight="
            f"{column + 1} if they carry nothing, or --columns=weight= to keep them"
        )
