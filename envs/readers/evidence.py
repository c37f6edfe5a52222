"""Whether a table is a list of ties, where neither its header nor the user says so.

Almost any table has two columns, so two columns prove nothing. Each check here refuses a kind of
table that would otherwise give a confident plan for a network that does not exist.
"""

import itertools
import re
from typing import NoReturn

import numpy as np

from envs.readers.cells import is_count, is_number, listed, number, quoted
from envs.readers.columns import find_column, roles_of
from envs.readers.network import Edges
from envs.readers.options import ReadOptions
from envs.readers.sheet import Row, Sheet
from envs.readers.table import PREAMBLE_ROWS, Table
from envs.support.validation import InputError

_ENOUGH_ROWS = 5  # in fewer, a pattern may be chance
_DATE_OR_TIME = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?:\d\d)\b.*")
# V1,V2 and 0,1 are R's and pandas' defaults.
_PAIRED_NAMES = re.compile(
    r"([vx]|\D{3,})[01],\1[12]|(\D{3,}[ _])a,\2b|0,1|\D+[ _](id|name),\D+[ _]\3", re.IGNORECASE
)
_NAME_THE_ENDS = "if it lists ties, name their ends as in --columns=from=1,to=2"


def named_edge_table(sheet: Sheet, options: ReadOptions) -> Table | None:
    """The table whose header has names such as from and to, unless those are nodes' names."""
    for table in Table.candidates(sheet, options, ["from", "to"]):
        assert table.header is not None
        tail, head = find_column(table.names, "from"), find_column(table.names, "to")
        if options.header is not None or tail is None or head is None:
            return table
        if table.header.line in sheet.comments:
            if (tail, head) != (0, 1) or find_column(table.names, "probability") is not None:
                return table
            continue  # it says no more than the order of the columns does
        names = {table.names[tail], table.names[head]}
        others = [r for r in sheet.opening if r.cells != table.header.cells]
        labels = {row.cell(column) for row in others for column in (tail, head)}
        above = [row for row in others if row.line < table.header.line]
        if any(name[-1].isdigit() for name in names):
            is_tie = bool({*map(_stem, names)} & {*map(_stem, labels)})  # user1 beside user7
        else:
            letters = len(max(names, key=len)) == 1
            is_tie = bool(names & labels) if bool(above) != letters else letters
        is_title = table.opening and all(len(r.cells) <= max(tail, head) for r in table.opening)
        if is_tie or (is_title and sheet.separator == " "):
            continue
        below = {row.cell(column) for row in table.opening for column in (tail, head)}
        for row in above:
            if {row.cell(tail), row.cell(head)} & below - {""} and len(row.cells) == len(
                table.names
            ):
                raise InputError(
                    f"{sheet.at(table.header)} looks like a header, but {sheet.at(row)} above it "
                    f"like a tie; move it to the top, or give --header={table.header.line} or no"
                )
        return table
    return None


def unnamed_header(sheet: Sheet) -> Row | None:
    """A header in other words: above numbers or dates, or with a pair of like names."""
    rows = sheet.opening
    if len(rows) < 2:
        return None
    first, later = rows[0], {cell for row in rows[1:] for cell in row.cells[:2]}
    if not first.cells[0] or first.cells[0] == "Unnamed: 0":
        return first if len(first.cells) > 2 else None
    paired = _PAIRED_NAMES.fullmatch(",".join(first.cells[:2]))
    if paired and not {*map(_stem, first.cells[:2])} & {*map(_stem, later)}:
        return first
    for column in range(min(len(rows[-1].cells), PREAMBLE_ROWS)):
        wordy = [i for i, row in enumerate(rows) if _is_word(row.cell(column))]
        filled = next((i for i, row in enumerate(rows) if _is_quantity(row.cell(column))), 0)
        if not 0 < filled <= PREAMBLE_ROWS or (wordy and wordy[-1] > filled):
            continue
        header, below = rows[filled - 1], {c for row in rows[filled:] for c in row.cells[:2]}
        titles = filled <= 2 or all(len(r.cells) != len(header.cells) for r in rows[: filled - 1])
        named = _is_word(header.cell(column)) or (column < 2 and _is_word(header.cells[0]))
        above = {cell for row in rows[:filled] for cell in row.cells[:2]}
        if titles and named and not above & below and not any(map(is_number, above)):
            return header
    return None


def has_row_names(table: Table) -> bool:
    """R and pandas put them first, in a column without a name."""
    return len(table.names) > 2 and table.names[0] in ("", "Unnamed: 0")


def check_shape(table: Table, tail: int) -> None:
    """Refuses what the opening rows show to be something else."""
    rows = [_before_remark(row.cells)[tail:] for row in table.opening]
    rows = [cells for cells in rows if len(cells) > 1]
    if not rows:
        return
    columns = [set(cells) - {""} for cells in itertools.islice(_columns(rows), PREAMBLE_ROWS)]
    further = [cell for cells in rows for cell in cells[2:] if cell]
    nodes = columns[0] | columns[1]
    words_recur = any(cell in nodes and not is_number(cell) for cell in further)
    if words_recur and not table.header:
        if not columns[1] & (columns[0] | set(further)):
            _refuse(
                "it looks like SIF, which is not read: its second column holds relations",
                "save one tie a line, or give --columns=from=1,to=3 if each line has one target",
            )
        _refuse(
            "nodes stand in more than two of its columns",
            f"give --format=adjacency-list if it is one; {_NAME_THE_ENDS}",
        )
    if len({*map(len, rows)}) > 2 and not table.header:
        _refuse(
            f"its lines have from {min(map(len, rows))} to {max(map(len, rows))} cells",
            "give --format=adjacency-list or --format=edges, or see --separator",
        )
    if not columns[0] & columns[1]:
        for (i, one), (j, other) in itertools.combinations(enumerate(columns), 2):
            shared = one & other
            if len(shared) >= (10 if all(map(is_number, shared)) else 1) and (
                3 * len(shared) > len(one | other) and all(map(_may_be_node, shared))
            ):
                ends = f"from={tail + i + 1},to={tail + j + 1}"
                _refuse(
                    "its first two columns share no label, and two others do",
                    f"name the ends of its ties, as in --columns={ends}",
                )
    if any(all(map(_DATE_OR_TIME.fullmatch, column)) for column in columns[:2] if column):
        _refuse("one of its first two columns holds dates or times", _NAME_THE_ENDS)
    named_rows = tail and not any(is_number(row.cells[0]) for row in table.opening)
    if (named_rows and all(map(is_number, nodes))) or (
        len(rows) > 2 and further and nodes <= {"0", "1", "0.0", "1.0"}
    ):
        _refuse("it looks like a matrix whose rows are not its columns", _NAME_THE_ENDS)
    first = table.opening[0]
    ragged = len(rows) > 3 and len({*map(len, rows[1:])}) > 1 and are_counts(first.cells[:2])
    if ragged and table.sheet.has_rows_below(first, int(first.cells[0])):
        _refuse("it looks like METIS's format, which is not read", "else give --format=edges")
    if _numbers_its_rows(rows, bool(table.header)):
        _refuse(
            "its first column only numbers its rows",
            "name the columns of its ties or places, as in --columns=from=2,to=3 or x=2,y=3",
        )


def check_labels(table: Table, tail: int, edges: Edges) -> None:
    """The two ends of ties are drawn from one set of nodes, so they share labels."""
    if not len(edges.ends):
        return
    shared, keyed = count_shared(edges), np.bincount(edges.ends[:, 0]).max() == 1
    sides = [[row.cell(tail + side) for row in table.opening] for side in (0, 1)]
    numeric = [all(map(is_number, side)) for side in sides]
    fractional = sum(is_number(cell) and not _may_be_node(cell) for cell in sides[0] + sides[1])
    if 4 * fractional > len(sides[0]) and 4 * shared < len(edges.labels):
        _refuse(
            "its first two columns hold measurements, not names",
            f"for a map give --columns=x=1,y=2; {_NAME_THE_ENDS}",
        )
    if table.header and not are_counts(table.header.cells):
        names = table.names[tail : tail + 2]
        other_roles = {role for name in names for role in roles_of(name)} - {"from", "to"}
        two_ids = all(numeric) and len(table.opening[0].cells) == tail + 2
        two_ids = two_ids and (not keyed or len(edges.ends) == 1)
        if other_roles - {"name", "node"} or not (shared or two_ids):
            _refuse(
                f"its header ({listed(map(quoted, table.names[:8]))}) names neither the ends of "
                "ties nor coordinates",
                "name them, as in --columns=from=1,to=2 or --columns=x=2,y=3",
            )
    elif not shared and keyed and numeric[0] != numeric[1]:
        _refuse("it gives one number for each name, as a list of nodes does", _NAME_THE_ENDS)


def count_shared(edges: Edges) -> int:
    """How many nodes are both a tail and a head."""
    tails, heads = (np.bincount(ends, minlength=len(edges.labels)) for ends in edges.ends.T)
    return int(np.sum((tails > 0) & (heads > 0)))


def are_ties(table: Table) -> bool:
    """Whether its from and to hold nodes. On a map they may hold hours, or anything else."""
    ends = [find_column(table.names, role) or 0 for role in ("from", "to")]
    tails, heads = ({row.cell(end) for row in table.opening} - {""} for end in ends)
    timed = any(map(_DATE_OR_TIME.fullmatch, tails))
    return bool(tails & heads) and not timed and all(map(_may_be_node, tails))


def are_counts(cells: list[str]) -> bool:
    return len(cells) == 2 and all(map(is_count, cells))


def check_first_row(table: Table, edges: Edges, vouched_for: bool) -> None:
    """It may be counts that do not fit, or a header in words that we do not know."""
    if len(table.opening) > 3 and are_counts(table.opening[0].cells) and not vouched_for:
        narrower = all(len(row.cells) > 2 for row in table.opening[1:])
        nodes, arcs = table.opening[0].cells
        later = np.bincount(edges.ends[1:].ravel(), minlength=len(edges.labels)) > 0
        counts_nodes = int(nodes) == later.sum() >= 2 * _ENOUGH_ROWS and int(arcs) > int(nodes) + 1
        if narrower or (counts_nodes and not later[edges.ends[0, 1]]):
            _refuse(
                f"{table.sheet.at(table.opening[0])} looks like counts of nodes and arcs, but "
                f"{len(edges.ends) - 1:,} rows follow it",
                "if the file is whole, give --header=yes, or --header=no if that line is a tie",
            )
    if len(edges.ends) < 2 or any(map(_is_quantity, table.opening[0].cells)):
        return
    alone = (np.bincount(edges.ends.ravel())[edges.ends[0]] == 1).all()
    first = [edges.labels[node] for node in edges.ends[0]]
    unlike = not {*map(_look, first)} & {*map(_look, edges.labels[2 : len(table.opening) * 2])}
    plain_words = all(len(label) > 1 and _stem(label) == label for label in first)
    if alone and (unlike or (plain_words and len(edges.ends) > 2)):
        _refuse(
            f"{table.sheet.at(table.opening[0])} could be a header or a tie, since "
            f"{' and '.join(map(quoted, first))} never come again",
            "give --header=yes or --header=no",
        )


def _refuse(found: str, remedy: str) -> NoReturn:
    raise InputError(f"{found}; {remedy}")


def _numbers_its_rows(rows: list[list[str]], headed: bool) -> bool:
    """So does a path or a tree, but there a node leads to the next one or to its parent."""
    start = int(rows[0][0] == "1")
    counted = [cells[0] for cells in rows] == [str(start + n) for n in range(len(rows))]
    wide = len(rows[0]) > 2
    if not counted or len(rows) < _ENOUGH_ROWS * (1 if wide or headed else 2):
        return False
    steps = [number(cells[1]) - number(cells[0]) for cells in rows]
    path = all(step == 1 for step in steps[:-1])
    # Classes or groups are few, and parents are many or one.
    parents = len({cells[1] for cells in rows})
    tree = all(step < 0 for step in steps[1:]) and (parents == 1 or 5 * parents >= len(rows))
    fractions = all(len(cells) == 3 and 0 < number(cells[2]) < 1 for cells in rows)
    return not (path or (tree and not (wide and headed)) or (fractions and not headed))


def _columns(rows: list[list[str]]) -> itertools.zip_longest:
    return itertools.zip_longest(*rows, fillvalue="")


def _before_remark(cells: list[str]) -> list[str]:
    return cells[: cells.index("#", 2)] if "#" in cells[2:] else cells


def _is_quantity(cell: str) -> bool:
    return is_number(cell) or _DATE_OR_TIME.fullmatch(cell) is not None


def _is_word(cell: str) -> bool:
    return cell.casefold() not in ("", "na", "nan", "n/a", "null") and not _is_quantity(cell)


def _may_be_node(cell: str) -> bool:
    return not is_number(cell) or number(cell).is_integer()


def _stem(label: str) -> str:
    return re.sub(r"\d+", "0", label)


def _look(label: str) -> tuple[bool, bool, bool]:
    return label[:1].isupper(), len(label) == 1, any(map(str.isdigit, label))
