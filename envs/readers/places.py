"""A user's map, whatever its file was."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from envs.support.validation import InputError

MAX_PLACES = 2_000  # routes are planned on the matrix of all distances
NO_PROFITS = "it has no profits, so every place is worth 1"
NO_COORDINATES = (
    "a map needs a header with x and y, or with latitude and longitude; name those columns, as in "
    "--columns=x=2,y=3, or give a campaign a table of named places and their --travel"
)

_EARTH_RADIUS_KM = 6371.0088


@dataclass(frozen=True)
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
    end: int | None = None  # where each route ends, if that is not the depot
    routes: int | None = None  # how many the file allows
    duration: np.ndarray | None = None  # [N] minutes of a visit
    # Each place has up to W time windows. One with fewer repeats its last.
    open: np.ndarray | None = None  # [N, W] minutes after midnight; a visit starts no earlier
    close: np.ndarray | None = None  # [N, W] a visit ends by then; infinite if it need not
    travel: np.ndarray | None = None  # [N, N] where the format says that time is distance
    required: np.ndarray | None = None  # [N] the places that must be visited
    has_coordinates: bool = True  # without them, the positions and distances are all 0

    def facts(self) -> dict[str, object]:
        facts: dict[str, object] = {"depot": self.labels[self.depot], "limit": self.limit}
        if self.end is not None:
            facts |= {"end": self.labels[self.end], "routes": self.routes}
        return facts

    def with_windows(self, duration: np.ndarray, windows: np.ndarray) -> "Places":
        """Adds a benchmark's windows [N, 2], which bound the start of a visit and not its end."""
        if min(duration.min(), windows.min()) < 0:
            raise InputError("it has a negative time")
        for node in np.flatnonzero(windows[:, 1] < windows[:, 0]):
            raise InputError(f"the time window of {self.labels[node]} ends before it starts")
        self.notes.append("times: in the file's units, and travel takes as long as its distance")
        opens, closes = windows[:, :1], windows[:, 1:] + duration[:, None]
        return replace(self, duration=duration, open=opens, close=closes, travel=self.distances)


def distances_between(points: np.ndarray, order: float = 2) -> np.ndarray:
    return np.linalg.norm(points[:, None] - points, order, axis=-1)


def positions_from(distances: np.ndarray) -> np.ndarray:
    """Finds the points on a plane whose distances come nearest to these, by classical scaling."""
    squares = ((distances + distances.T) / 2) ** 2
    np.fill_diagonal(squares, 0)
    inner = -(squares - squares.mean(0) - squares.mean(1, keepdims=True) + squares.mean()) / 2
    values, vectors = np.linalg.eigh(inner)
    largest = [-1, -min(2, len(values))]
    return vectors[:, largest] * np.sqrt(np.maximum(values[largest], 0))


def check_count(count: int) -> None:
    if not count:
        raise InputError("there are no places in it")
    if count > MAX_PLACES:
        raise InputError(f"it has more than the limit of {MAX_PLACES:,} places")


def on_the_globe(longitude: np.ndarray, latitude: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turns radians into positions on a flat map and great-circle distances, both in km."""
    east, north = np.cos(latitude) * np.exp(1j * longitude), np.sin(latitude)
    points = np.stack([east.real, east.imag, north], axis=1)
    angles = 2 * np.arcsin(np.minimum(distances_between(points) / 2, 1))
    across = np.angle(np.exp(1j * (longitude - np.angle(east.sum())))) * math.cos(latitude.mean())
    return _EARTH_RADIUS_KM * np.stack([across, latitude], axis=1), _EARTH_RADIUS_KM * angles
