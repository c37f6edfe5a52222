"""Travel times, time windows and the shift. Times are minutes after midnight."""

import itertools
from typing import NamedTuple

import numpy as np

_TOLERANCE = 1e-6  # minutes, for the rounding of sums


class Stop(NamedTuple):
    node: int
    travel: float  # minutes from the stop before
    arrive: float
    start: float
    leave: float


class Hours(NamedTuple):
    """A visit starts no earlier than `open` and ends by `close`. The shift holds the whole day."""

    travel: np.ndarray  # [N, N] minutes from row to column
    duration: np.ndarray  # [N]
    open: np.ndarray  # [N]
    close: np.ndarray  # [N] infinite where a place never closes
    shift: tuple[float, float]

    @property
    def deadline(self) -> np.ndarray:
        """[N] The time by which each visit must end."""
        return np.minimum(self.close, self.shift[1]) + _TOLERANCE

    def timetable(self, stops: list[int], visits: int) -> list[Stop]:
        """The stops are the day's start, then `visits` places, then perhaps home."""
        now = self.shift[0]
        rows = [Stop(stops[0], 0.0, now, now, now)]
        for index, (last, node) in enumerate(itertools.pairwise(stops)):
            travel = float(self.travel[last, node])
            arrive = start = now = now + travel
            if index < visits:
                start = max(arrive, float(self.open[node]))
                now = start + float(self.duration[node])
            rows.append(Stop(node, travel, arrive, start, now))
        return rows

    def late(self, stops: list[int], visits: int) -> list[int]:
        """The stops at which a closing time or the shift is broken."""
        deadlines = [*self.deadline[stops[1 : visits + 1]], self.shift[1] + _TOLERANCE]
        rows = self.timetable(stops, visits)[1:]
        return [row.node for row, by in zip(rows, deadlines, strict=False) if row.leave > by]

    def finish(self, origins: int | list[int] | np.ndarray, now: float | np.ndarray) -> np.ndarray:
        """[..., N] When a visit to each place would end, or infinity if that is too late."""
        ends = np.maximum(now + self.travel[origins], self.open) + self.duration
        return np.where(ends <= self.deadline, ends, np.inf)

    def latest_arrivals(self, stops: list[int], visits: int) -> list[float]:
        """For each stop but the first, the latest arrival that keeps the rest on time."""
        latest = [self.shift[1] + _TOLERANCE] * (len(stops) - 1)
        for index in range(visits, 0, -1):
            node, leave = stops[index], self.deadline[stops[index]]
            if index < len(latest):
                leave = min(leave, latest[index] - self.travel[node, stops[index + 1]])
            latest[index - 1] = leave - self.duration[node]
        return latest

    def within_shift(self, times: np.ndarray) -> np.ndarray:
        return times <= self.shift[1] + _TOLERANCE
