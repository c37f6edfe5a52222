"""The classic benchmarks: Chao's, Tsiligirides' and Solomon's tables of numbers, and TOPTW's.

The vrplib package reads Solomon's too, but turns a number with a decimal point into -1.
"""

import dataclasses
import itertools
import re

import numpy as np

from envs.readers.cells import LARGEST, number, quoted, unused
from envs.readers.network import numbered_labels
from envs.readers.options import ReadOptions
from envs.readers.places import MAX_PLACES, NO_PROFITS, Places, check_count, distances_between
from envs.readers.text import reading_as
from envs.support.validation import InputError

_MOST_ROUTES = 100
_STRAIGHT = "distances: straight lines, in the file's units"


def parse_chao(text: str, options: ReadOptions) -> Places:
    """`n`, `m` and `tmax` precede x, y and score. Routes go from the first point to the last."""
    if not (sizes := re.match(r"(?i)\s*n[ \t;]+(\S+)\s+m[ \t;]+(\S+)\s+tmax[ \t;]+(\S+)", text)):
        raise InputError("Chao's format starts with the lines n, m and tmax, each with a number")
    count, routes, limit = _numbers(" ".join(sizes.groups()), 3)[0]
    if len(points := _numbers(text[sizes.end() :], 3)) != count:
        raise InputError(f"it promises {count:g} points and has {len(points)}")
    return _team(points, len(points) - 1, routes, limit, "Chao's format")


def parse_tsiligirides(text: str, options: ReadOptions) -> Places:
    """The limit and the number of routes precede the points. Routes end at the second point."""
    sizes, _, points = text.lstrip().partition("\n")
    limit, routes = _numbers(sizes, 2)[0]
    return _team(_numbers(points, 3), 1, routes, limit, "Tsiligirides' format")


def parse_solomon(text: str, options: ReadOptions) -> Places:
    """A customer's row has its number, x, y, demand, ready time, due date and service time."""
    if not (header := re.search("(?i)XCOORD.*", text)):
        raise InputError("Solomon's format has a header that starts with CUST NO. and XCOORD.")
    customers = _numbers(text[header.end() :], 7)
    notes = ["Solomon's format", NO_PROFITS]
    notes += unused("fields", ["VEHICLE NUMBER", "CAPACITY", "DEMAND"])
    places = _numbered(customers, np.ones(len(customers)), notes)
    return places.with_windows(customers[:, 6], customers[:, 4:6])


def parse_toptw(text: str, options: ReadOptions) -> Places:
    """Team orienteering with time windows, in Solomon's and in Cordeau's style.

    The third number of line 1 counts the customers. A point's row starts with its number, x, y,
    duration and profit, and ends with its window. The list between them has no meaning here.
    """
    sizes, *rows = [cells for line in text.split("\n") if (cells := line.split())] or [[]]
    rows = list(itertools.dropwhile(lambda cells: len(cells) <= 2, rows))
    for cells in rows:
        if len(cells) < 9 or len(cells) != 9 + number(cells[6]):
            raise InputError(f"the row of point {quoted(cells[0])} has too few or too many numbers")
    points = _numbers("\n".join(" ".join(cells[:5] + cells[-2:]) for cells in rows), 7)
    if len(points) - 1 != (count := _numbers(" ".join(sizes), 4)[0, 2]):
        raise InputError(f"it promises {count:g} points beside the depot and has {len(points) - 1}")
    if points[:, 4].min() < 0:
        raise InputError("it has a negative score")
    notes = [
        "TOPTW's format, which leaves the number of routes to --horizon",
        "profits: its scores",
    ]
    return _numbered(points, points[:, 4], notes).with_windows(points[:, 3], points[:, 5:])


def _numbered(points: np.ndarray, profits: np.ndarray, notes: list[str]) -> Places:
    """Each row starts with a point's number, x and y."""
    labels, positions = [f"{label:.15g}" for label in points[:, 0]], points[:, 1:3]
    if len(set(labels)) < len(labels):
        raise InputError("two customers have the same number")
    notes = [f"{len(labels):,} places", *notes, _STRAIGHT]
    return Places(labels, positions, distances_between(positions), profits, notes)


def _team(points: np.ndarray, end: int, routes: float, limit: float, form: str) -> Places:
    if len(points) < 2 or points[:, 2].min() < 0 or limit < 0:
        raise InputError("it needs a start and an end, and no negative score or limit")
    if routes not in range(1, _MOST_ROUTES + 1):
        raise InputError(f"its number of routes must be a whole number from 1 to {_MOST_ROUTES}")
    labels, positions = numbered_labels(len(points)), points[:, :2]
    course = f"{form}: routes from 1 to {labels[end]}, at most {routes:g}, each within {limit:g}"
    notes = [f"{len(points):,} places", course, _STRAIGHT, "profits: its scores"]
    places = Places(labels, positions, distances_between(positions), points[:, 2], notes)
    return dataclasses.replace(places, limit=float(limit), end=end, routes=int(routes))


def _numbers(text: str, width: int) -> np.ndarray:
    with reading_as(f"rows of {width} numbers"):
        table = np.loadtxt(text.replace(";", " ").split("\n"), ndmin=2, max_rows=MAX_PLACES + 1)
    check_count(len(table))
    if table.shape[1] != width or not np.all(np.abs(table) <= LARGEST):
        raise InputError(f"expected rows of {width} finite numbers")
    return table
