"""A user's map, whatever its file was."""

import dataclasses
import math
from typing import ClassVar

import numpy as np

from envs.support.validation import InputError

MAX_PLACES = 2_000  # routes are planned on the matrix of all distances

_EARTH_RADIUS_KM = 6371.0088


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
    end: int | None = None  # where each route ends, if that is not the depot
    routes: int | None = None  # how many the file allows
    duration: np.ndarray | None = None  # [N] minutes of a visit
    open: np.ndarray | None = None  # [N] minutes after midnight; a visit starts no earlier
    close: np.ndarray | None = None  # [N] a visit ends by then; infinite if it need not
    travel: np.ndarray | None = None  # [N, N] where the format says that time is distance

    def facts(self) -> dict[str, object]:
        facts: dict[str, object] = {"depot": self.labels[self.depot], "limit": self.limit}
        if self.end is not None:
            facts |= {"end": self.labels[self.end], "routes": self.routes}
        return facts

    def with_windows(self, duration: np.ndarray, windows: np.ndarray) -> "Places":
        """The benchmarks' windows [N, 2] bound the start of a visit, and ours bound its end."""
        if min(duration.min(), windows.min()) < 0:
            raise InputError("it has a negative time")
        for node in np.flatnonzero(windows[:, 1] < windows[:, 0]):
            raise InputError(f"the time window of {self.labels[node]} ends before it starts")
        note = "times: in the file's units, and travel takes as long as its distance"
        return dataclasses.replace(
            self,
            duration=duration,
            open=windows[:, 0],
            close=windows[:, 1] + duration,
            travel=self.distances,
            notes=[*self.notes, note],
        )


def distances_between(points: np.ndarray, order: float = 2) -> np.ndarray:
    return np.linalg.norm(points[:, None] - points, order, axis=-1)


def check_count(count: int) -> None:
    if not count:
        raise InputError("there are no places in it")
    if count > MAX_PLACES:
        raise InputError(f"it has more than the limit of {MAX_PLACES:,} places")


def describe_profits(source: str | None) -> str:
    return f"profits: {source}" if source else "it has no profits, so every place is worth 1"


def on_the_globe(longitude: np.ndarray, latitude: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From radians: positions on a flat map around the places' middle, and distances, in km."""
    east, north = np.cos(latitude) * np.exp(1j * longitude), np.sin(latitude)
    points = np.stack([east.real, east.imag, north], axis=1)
    angles = 2 * np.arcsin(np.minimum(distances_between(points) / 2, 1))
    across = np.angle(np.exp(1j * (longitude - np.angle(east.sum())))) * math.cos(latitude.mean())
    return _EARTH_RADIUS_KM * np.stack([across, latitude], axis=1), _EARTH_RADIUS_KM * angles
