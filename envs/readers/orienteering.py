"""The classic benchmarks' formats: Chao's, Tsiligirides' and Solomon's.

The vrplib package reads Solomon's too, but turns a number with a decimal point into another.
"""

import dataclasses
import itertools
import re
from collections.abc import Iterator

import numpy as np

from envs.readers.cells import LARGEST, is_number, number, quoted, unused
from envs.readers.network import numbered_labels
from envs.readers.options import ReadOptions
from envs.readers.places import MAX_PLACES, Places, check_count, describe_profits, distances_between
from envs.readers.sheet import Row
from envs.support.validation import InputError

_MOST_ROUTES = 100
_STRAIGHT = "distances: straight lines, in the file's units"


def parse_chao(lines: list[str], options: ReadOptions) -> Places:
    """`n`, `m` and `tmax`, then x, y and score. Routes go from the first point to the last."""
    rows, sizes = _rows(lines), {}
    for name in ("n", "m", "tmax"):
        row = next(rows, Row(len(lines), []))
        if row.cell(0).casefold() != name:
            raise InputError(f"line {row.line}: Chao's format has {name} and a number here")
        sizes[name] = _numbers(iter([Row(row.line, row.cells[1:])]), 1)[0, 0]
    points = _numbers(rows, 3)
    if len(points) != sizes["n"]:
        raise InputError(f"it promises {sizes['n']:g} points and has {len(points)}")
    return _team(points, len(points) - 1, sizes["m"], sizes["tmax"], "Chao's format")


def is_tsiligirides(opening: list[str]) -> bool:
    """The limit and the routes, then points, of which the start and the end score nothing."""
    first, *points = [row.cells for row in _rows(opening)] or [[]]
    if len(first) != 2 or len(points) < 3 or {*map(len, points)} != {3}:
        return False
    numbers = all(is_number(cell) for cells in [first, *points] for cell in cells)
    routes, scores = number(first[1]), [number(cells[2]) for cells in points]
    # In `n m` above weighted arcs, m counts the rows.
    few_routes = routes in range(1, 11) and routes != len(points)
    return (
        numbers
        and few_routes
        and scores[:2] == [0, 0]
        and 2 * sum(s >= 1 for s in scores) >= len(scores) - 2
    )


def parse_tsiligirides(lines: list[str], options: ReadOptions) -> Places:
    """Routes go from the first point to the second."""
    rows = _rows(lines)
    limit, routes = _numbers(itertools.islice(rows, 1), 2)[0]
    return _team(_numbers(rows, 3), 1, routes, limit, "Tsiligirides' format")


def parse_solomon(lines: list[str], options: ReadOptions) -> Places:
    """Its customers' rows: number, x, y, demand, ready time, due date and service time."""
    rows = _rows(lines)
    if not any("XCOORD" in "".join(row.cells).upper() for row in rows):
        raise InputError("Solomon's format has a header that starts with CUST NO. and XCOORD.")
    customers = _numbers(rows, 7)
    labels, positions = [f"{label:.15g}" for label in customers[:, 0]], customers[:, 1:3]
    if len(set(labels)) < len(labels):
        raise InputError("two customers have the same number")
    notes = [f"{len(labels):,} places", "Solomon's format", _STRAIGHT, describe_profits(None)]
    notes += unused("fields", ["VEHICLE NUMBER", "CAPACITY", "DEMAND"])
    places = Places(labels, positions, distances_between(positions), np.ones(len(labels)), notes)
    return places.with_windows(customers[:, 6], customers[:, 4:6])


def _team(points: np.ndarray, end: int, routes: float, limit: float, form: str) -> Places:
    if len(points) < 2 or points[:, 2].min() < 0 or limit < 0:
        raise InputError("it needs a start and an end, and no negative score or limit")
    if routes not in range(1, _MOST_ROUTES + 1):
        raise InputError(f"its number of routes must be a whole number from 1 to {_MOST_ROUTES}")
    labels, positions = numbered_labels(len(points)), points[:, :2]
    course = (
        f"{routes:g} route{'s' * bool(routes > 1)} from 1 to {labels[end]}, each within {limit:g}"
    )
    notes = [f"{len(points):,} places", f"{form}: {course}", _STRAIGHT, "profits: its scores"]
    places = Places(labels, positions, distances_between(positions), points[:, 2], notes)
    return dataclasses.replace(places, limit=float(limit), end=end, routes=int(routes))


def _rows(lines: list[str]) -> Iterator[Row]:
    for line, text in enumerate(lines, start=1):
        cells = re.findall(r"[^\s;]+", text[:1000])
        if cells and not cells[0].startswith(("#", "```")):
            yield Row(line, cells)


def _numbers(rows: Iterator[Row], width: int) -> np.ndarray:
    table = []
    for row in itertools.islice(rows, MAX_PLACES + 1):
        table.append(list(map(number, row.cells)))
        if len(row.cells) != width or not all(abs(value) <= LARGEST for value in table[-1]):
            found = quoted(" ".join(row.cells))
            raise InputError(f"line {row.line}: expected {width} numbers, found {found}")
    check_count(len(table))
    return np.array(table)
