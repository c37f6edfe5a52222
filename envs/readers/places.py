"""A user's map, and the table of coordinates that it most often comes from."""

import dataclasses
import itertools
import math
from typing import ClassVar

import numpy as np

from envs.readers.labels import LARGEST, amount_column, normalise
from envs.readers.table import (
    PREAMBLE_ROWS,
    Row,
    check_unambiguous,
    find_column,
    number,
    split_rows,
    unused_columns,
)
from envs.support.validation import InputError

MAX_PLACES = 2_000  # routes are planned on the matrix of all distances

_EARTH_RADIUS_KM = 6371.0088
_DEGREES = (r"(lon|lng|long|longitude)(deg|degrees)?", r"(lat|latitude)(deg|degrees)?")
_PLANE = tuple(rf"{axis}(coord|coordinate|pos|m|km)?|(coord|pos){axis}" for axis in "xy")
_LABELS = ("name|label", "city|place|town|location|site|stop|customer", "id|node")


@dataclasses.dataclass(frozen=True)
class Places:
    noun: ClassVar[str] = "map"

    labels: list[str]
    positions: np.ndarray  # [N, 2] on a plane, for drawing and for the learned agent
    distances: np.ndarray  # [N, N] in the user's units
    profits: np.ndarray  # [N]
    notes: list[str]  # what was read, and what was assumed
    depot: int = 0
    limit: float | None = None  # on a day's length
    degrees: np.ndarray | None = None  # [N, 2] longitude and latitude, if the file has those

    def facts(self) -> dict[str, object]:
        return {"depot": self.labels[self.depot], "limit": self.limit}


def find_header(opening: list[Row]) -> Row | None:
    return next((row for row in opening if _axes(row, _DEGREES) or _axes(row, _PLANE)), None)


def parse_places(lines: list[str]) -> Places:
    rows = split_rows(lines)
    opening = list(itertools.islice(rows, PREAMBLE_ROWS))
    if not (header := find_header(opening)):
        raise InputError("a map needs a header with x and y, or with latitude and longitude")
    later = itertools.chain(opening[opening.index(header) + 1 :], rows)
    body = list(itertools.islice((r for r in later if r.cells != header.cells), MAX_PLACES + 1))
    check_count(len(body))

    def column(index: int, lowest: float, highest: float) -> np.ndarray:
        values = np.array([number(row.cell(index)) for row in body])
        for row in itertools.compress(body, ~((values >= lowest) & (values <= highest))):
            bounds = f" from {lowest:g} to {highest:g}" if lowest > -LARGEST else ""
            name, cell = header.cells[index], row.cell(index)[:60]
            raise InputError(f"line {row.line}: {name} must be a number{bounds}, not {cell!r}")
        return values

    degrees = None
    if axes := _axes(header, _DEGREES):
        longitude, latitude = column(axes[0], -180, 360), column(axes[1], -90, 90)
        positions, distances = on_the_globe(np.radians(longitude), np.radians(latitude))
        measure, degrees = "great circles, in km", np.stack([longitude, latitude], axis=1)
    else:
        axes = _axes(header, _PLANE) or ()
        positions = np.stack([column(axis, -LARGEST, LARGEST) for axis in axes], axis=1)
        distances, measure = distances_between(positions), "straight lines, in the file's units"
    profit = amount_column(header, "profit")
    labels, label_column, naming = _labels(header, body, {*axes, profit})
    notes = [f"{len(body):,} places", f"line {header.line} is the header", naming]
    notes += unused_columns(header, {*axes, profit, label_column})
    notes += [
        f"distances: {measure}",
        describe_profits(None if profit is None else header.cells[profit]),
    ]
    profits = np.ones(len(body))
    if profit is not None:
        for row in body:
            check_unambiguous(row.cell(profit))
        profits = column(profit, 0, LARGEST)
    return Places(labels, positions, distances, profits, notes, degrees=degrees)


def distances_between(points: np.ndarray, order: float = 2) -> np.ndarray:
    return np.linalg.norm(points[:, None] - points, order, axis=-1)


def check_count(count: int) -> None:
    if not count:
        raise InputError("there are no places in it")
    if count > MAX_PLACES:
        raise InputError(f"it has more than the limit of {MAX_PLACES:,} places")


def describe_profits(source: str | None) -> str:
    return f"profits: {source!r}" if source else "it has no profits, so every place is worth 1"


def on_the_globe(longitude: np.ndarray, latitude: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From radians: positions on a flat map around the places' middle, and distances, in km."""
    east, north = np.cos(latitude) * np.exp(1j * longitude), np.sin(latitude)
    points = np.stack([east.real, east.imag, north], axis=1)
    angles = 2 * np.arcsin(np.minimum(distances_between(points) / 2, 1))
    across = np.angle(np.exp(1j * (longitude - np.angle(east.sum())))) * math.cos(latitude.mean())
    return _EARTH_RADIUS_KM * np.stack([across, latitude], axis=1), _EARTH_RADIUS_KM * angles


def _axes(row: Row, names: tuple[str, ...]) -> tuple[int, ...] | None:
    found = [index for name in names if (index := find_column(row, name)) is not None]
    return tuple(found) if len(found) == len(names) else None


def _labels(
    header: Row, body: list[Row], taken: set[int | None]
) -> tuple[list[str], int | None, str]:
    named = [find_column(header, names) for names in _LABELS]
    candidates = [i for i in [*named, *range(len(header.cells))] if i is not None]
    wordy = [i for i in candidates if i in named or math.isnan(number(body[0].cell(i)))]
    index = next((i for i in wordy if i not in taken), None)
    if index is None:
        return [str(n) for n in range(1, len(body) + 1)], None, "places are numbered from 1"
    labels = [normalise(row.cell(index)) for row in body]
    distinct = [
        label if label and labels.count(label) == 1 else f"{label} (line {row.line})".lstrip()
        for label, row in zip(labels, body, strict=True)
    ]
    if len(set(distinct)) < len(distinct):
        raise InputError(f"the column {header.cells[index]!r} must give each place its own name")
    repeats = "; a repeated or missing one gets its line number" * (distinct != labels)
    return distinct, index, f"labels: {header.cells[index]!r}{repeats}"
