"""Matrix Market's coordinate format. SciPy refuses the banners that archives really have."""

import re

import numpy as np

from envs.readers.edge_list import Columns, read_rows
from envs.readers.network import MAX_NODES, Edges, GraphOptions
from envs.readers.table import split_rows
from envs.support.validation import InputError


def parse_matrix_market(lines: list[str], options: GraphOptions) -> Edges:
    banner = next(line for line in lines if line.strip()).casefold().split()
    if "coordinate" not in banner:
        raise InputError("only Matrix Market's coordinate format holds a graph")
    if options.column:
        raise InputError(f"Matrix Market has no named columns, so none is {options.column!r}")
    rows = split_rows(lines)
    sizes = next(rows, None)
    if not sizes or not re.fullmatch(r"[0-9]{1,12}( [0-9]{1,12}){2}", " ".join(sizes.cells)):
        raise InputError("the banner must be followed by the numbers of rows, columns and entries")
    count, columns, entries = map(int, sizes.cells)
    if count != columns:
        raise InputError(f"a graph's matrix is square, and this is {count} by {columns}")
    if count > MAX_NODES:
        raise InputError(f"it has more than the limit of {MAX_NODES:,} nodes")
    edges = read_rows(rows, Columns(), lines, options)
    if len(edges.ends) != entries:
        raise InputError(f"it promises {entries:,} entries and has {len(edges.ends):,}")
    for label in edges.labels:
        if not (re.fullmatch(r"[0-9]{1,12}", label) and 1 <= int(label) <= count):
            raise InputError(f"{label[:60]!r} is not a node from 1 to {count}")
    edges.ends = np.array(list(map(int, edges.labels)), int)[edges.ends] - 1
    edges.labels = [str(node) for node in range(1, count + 1)]
    edges.both_ways = bool({"symmetric", "skew-symmetric", "hermitian"} & set(banner))
    edges.direction = f"{'un' * edges.both_ways}directed, by its Matrix Market banner"
    edges.notes.append(f"line {sizes.line} holds the sizes")
    return edges
