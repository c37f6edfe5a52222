"""TSPLIB, OPLib and VRPLIB, with each distance rounded as Reinelt's specification says.

The vrplib package has few of these distances and layouts, and ignores the nodes' own numbers.
"""

import re

import numpy as np

from envs.readers.cells import LARGEST, is_count, number, quoted, unused
from envs.readers.network import numbered_labels
from envs.readers.options import ReadOptions
from envs.readers.places import (
    NO_PROFITS,
    Places,
    check_count,
    distances_between,
    on_the_globe,
    positions_from,
)
from envs.readers.text import reading_as
from envs.support.validation import InputError, unknown

# The specification's own constants, on which published tour lengths depend.
_PI, _RADIUS = 3.141592, 6378.388
_METRICS = {"EUC": 2, "MAN": 1, "MAX": np.inf}
_KINDS = ["CEIL_2D", "ATT", "GEO", "EXPLICIT", *(f"{m}_{d}D" for m in _METRICS for d in "23")]
_KINDS += ["FLOOR_2D", "EXACT_2D"]
_PROFITS = ("NODE_SCORE_SECTION", "PRIZE_SECTION", "PROFIT_SECTION", "SCORE_SECTION")
# Fields that only describe the file, and so are not listed as unused.
_DESCRIPTIONS = ("NAME", "COMMENT", "TYPE", "EDGE_WEIGHT_FORMAT", "DISPLAY_DATA_TYPE")
_LAYOUT = re.compile(r"(UPPER|LOWER)_(DIAG_)?(ROW|COL)")
_FIELD = re.compile(r"^[ \t]*(\w+)[ \t]*:(.*)", re.MULTILINE)
_SECTION = re.compile(r"^[ \t]*(\w+_SECTION)[ \t]*:?", re.MULTILINE | re.IGNORECASE)


def parse_tsplib(text: str, options: ReadOptions) -> Places:
    """Each field and section is removed as it is used, so that the rest can be named."""
    head, *parts = _SECTION.split(re.split(r"(?im)^[ \t]*EOF\b", text)[0])
    sections = dict(zip(map(str.upper, parts[::2]), parts[1::2], strict=True))
    fields = {name.upper(): value.strip() for name, value in _FIELD.findall(head)}
    if stray := re.search(r"(?m)^[ \t]*[^#\s].*", _FIELD.sub("", head)):
        raise InputError(f"{quoted(stray[0])} is neither a field nor a section")
    if not is_count(fields.get("DIMENSION", "")):
        raise InputError("its DIMENSION is missing, or is not a whole number")
    count, kind = int(fields.pop("DIMENSION")), fields.pop("EDGE_WEIGHT_TYPE", "").upper()
    check_count(count)
    if kind not in _KINDS:
        raise unknown("EDGE_WEIGHT_TYPE", kind[:60], _KINDS)
    if kind == "EXPLICIT":
        distances = _matrix(sections, fields.get("EDGE_WEIGHT_FORMAT", "").upper(), count)
        positions = positions_from(distances)
        if "DISPLAY_DATA_SECTION" in sections:
            positions = _by_node(sections, "DISPLAY_DATA_SECTION", count, 2)
    else:
        coordinates = _by_node(sections, "NODE_COORD_SECTION", count, 3 if "3D" in kind else 2)
        positions, distances = _measure(kind, coordinates)
    np.fill_diagonal(distances, 0)

    scores = next((name for name in _PROFITS if name in sections), None)
    profits = _by_node(sections, scores, count, 1)[:, 0] if scores else np.ones(count)
    depot, *more_depots = [n for n in _numbers(sections, "DEPOT_SECTION") if n != -1] or [1]
    if depot not in range(1, count + 1):
        raise InputError(f"its depot {depot:g} is not a node from 1 to {count}")
    if min(distances.min(), profits.min()) < 0:
        raise InputError("it has a negative distance or score")
    limit = _amount(fields, "COST_LIMIT")
    notes = [f"{count:,} places", f"distances: TSPLIB's {kind}"]
    notes.append(f"profits: {scores}" if scores else NO_PROFITS)
    notes += unused("further depots", (f"{node:g}" for node in more_depots))
    labels = numbered_labels(count)
    places = Places(labels, positions, distances, profits, notes, int(depot) - 1, limit)
    if "TIME_WINDOW_SECTION" in sections:
        duration = np.full(count, _amount(fields, "SERVICE_TIME") or 0.0)
        duration[places.depot] = 0
        if "SERVICE_TIME_SECTION" in sections:
            duration = _by_node(sections, "SERVICE_TIME_SECTION", count, 1)[:, 0]
        places = places.with_windows(duration, _by_node(sections, "TIME_WINDOW_SECTION", count, 2))
    left = [name for name in [*fields, *sections] if name not in _DESCRIPTIONS]
    places.notes.extend(unused("fields and sections", left))
    return places


def _amount(fields: dict[str, str], name: str) -> float | None:
    if name not in fields:
        return None
    if not 0 <= (value := number(text := fields.pop(name))) <= LARGEST:
        raise InputError(f"its {name} {quoted(text)} is not a length")
    return value


def _numbers(sections: dict[str, str], name: str) -> np.ndarray:
    with reading_as(f"a {name}"):
        values = np.fromstring(sections.pop(name, "").strip(), sep=" ")
    if not np.all(np.abs(values) <= LARGEST):
        raise InputError(f"its {name} has a number that is infinite or too large")
    return values


def _by_node(sections: dict[str, str], name: str, count: int, width: int) -> np.ndarray:
    values = _numbers(sections, name)
    if values.size == count * (1 + width):
        rows = values.reshape(count, -1)
        rows = rows[np.argsort(rows[:, 0])]
        if np.array_equal(rows[:, 0], np.arange(1, count + 1)):
            return rows[:, 1:]
    raise InputError(f"its {name} must have one row for each node from 1 to {count}")


def _matrix(sections: dict[str, str], layout: str, count: int) -> np.ndarray:
    if layout == "FULL_MATRIX":
        cells = np.unravel_index(np.arange(count**2), (count, count))
    elif triangle := _LAYOUT.fullmatch(layout):
        # A triangle by columns lists the same numbers as the other triangle by rows.
        upper, gap = (triangle[1] == "UPPER") == (triangle[3] == "ROW"), 0 if triangle[2] else 1
        cells = np.triu_indices(count, gap) if upper else np.tril_indices(count, -gap)
    else:
        raise InputError(f"its EDGE_WEIGHT_FORMAT {quoted(layout)} is not one of TSPLIB's")
    values = _numbers(sections, "EDGE_WEIGHT_SECTION")
    if len(values) != cells[0].size:
        raise InputError(f"its {layout} needs {cells[0].size:,} distances and has {len(values):,}")
    distances = np.zeros((count, count))
    distances[cells[::-1]] = values
    distances[cells] = values
    return distances


def _measure(kind: str, coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if kind == "GEO":
        degrees = np.trunc(coordinates)  # what follows the point is minutes
        latitude, longitude = (_PI * (degrees + 5 * (coordinates - degrees) / 3) / 180).T
        across = np.cos(longitude[:, None] - longitude)
        apart, together = (np.cos(latitude[:, None] + sign * latitude) for sign in (-1, 1))
        cosine = np.clip(((1 + across) * apart - (1 - across) * together) / 2, -1, 1)
        return on_the_globe(longitude, latitude)[0], np.floor(_RADIUS * np.arccos(cosine) + 1)
    squares = np.sum((coordinates[:, None] - coordinates) ** 2, axis=-1)
    if kind in ("ATT", "CEIL_2D"):
        return coordinates, np.ceil(np.sqrt(squares / 10 if kind == "ATT" else squares))
    if kind in ("FLOOR_2D", "EXACT_2D"):
        return coordinates, np.floor(np.sqrt(squares)) if kind == "FLOOR_2D" else np.sqrt(squares)
    return coordinates[:, :2], np.floor(distances_between(coordinates, _METRICS[kind[:3]]) + 0.5)
