"""The classic benchmarks: Chao's, Tsiligirides' and Solomon's tables of numbers.

The vrplib package reads Solomon's too, but turns a number with a decimal point into -1.
"""

import dataclasses
import re

import numpy as np

from envs.readers.cells import LARGEST, unused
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
    labels, positions = [f"{label:.15g}" for label in customers[:, 0]], customers[:, 1:3]
    if len(set(labels)) < len(labels):
        raise InputError("two customers have the same number")
    notes = [f"{len(labels):,} places", "Solomon's format", _STRAIGHT, NO_PROFITS]
    notes += unused("fields", ["VEHICLE NUMBER", "CAPACITY", "DEMAND"])
    places = Places(labels, positions, distances_between(positions), np.ones(len(labels)), notes)
    return places.with_windows(customers[:, 6], customers[:, 4:6])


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
