"""Travel times, time windows and the shift. Times are minutes after the midnight before it."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from envs.readers.clock import DAY

_TOLERANCE = 1e-6  # minutes, for the rounding of sums


class Stop(NamedTuple):
    node: int
    travel: float  # minutes from the stop before
    arrive: float
    start: float
    leave: float
    window: int | None  # the one that holds the stay; None if it is too late


class Hours:
    """A visit lies within one window of its place. Home is a stop that takes no time."""

    def __init__(self, case: Any) -> None:
        self.travel: np.ndarray = case.travel  # [N, N] minutes from row to column
        self.shift: tuple[float, float] = case.shift
        self.duration = np.where(np.arange(case.duration.size) == case.home, 0, case.duration)
        places = zip(case.open.tolist(), case.close.tolist(), strict=True)
        windows = [self._within_shift(*place, case.daily_hours) for place in places]
        width = max(1, *map(len, windows))
        padded = [each + [(math.inf, -math.inf)] * (width - len(each)) for each in windows]
        self.open, self.close = np.moveaxis(np.array(padded, float), -1, 0)  # [N, W], in order
        self.home_by = float(self.close[case.home].max()) + _TOLERANCE
        # [N] The earliest and the latest start of a day. Only the depot's hours bind them.
        self.departure, self._last_departure = np.tile(self.shift, (len(windows), 1)).T.astype(
            float
        )
        if windows[case.depot]:
            self.departure[case.depot], self._last_departure[case.depot] = windows[case.depot][0]

    def earliest(self, stops: list[int], delay: float = 0) -> list[Stop]:
        """The times of a day on which everything is done as early as possible."""
        now = float(self.departure[stops[0]]) + delay
        rows = [Stop(stops[0], 0.0, now, now, now, 0)]
        for last, node in itertools.pairwise(stops):
            arrive = now + (travel := float(self.travel[last, node]))
            starts = np.maximum(arrive, self.open[node])
            fits = starts + self.duration[node] <= self.close[node] + _TOLERANCE
            window = int(fits.argmax()) if fits.any() else None
            start = arrive if window is None else float(starts[window])
            now = start + float(self.duration[node])
            rows.append(Stop(node, travel, arrive, start, now, window))
        return rows

    def timetable(self, stops: list[int]) -> list[Stop]:
        """Leaves later to save waiting, as long as no visit is late and the day ends no later."""
        first, *rows = self.earliest(stops)
        waited, slack = 0.0, self._last_departure[first.node] - first.leave
        for row in rows:
            if row.window is None:
                return [first, *rows]
            waited += row.start - row.arrive
            slack = min(slack, waited + self.close[row.node, row.window] - row.leave)
        return self.earliest(stops, max(math.floor(min(waited, slack) + _TOLERANCE / 2), 0))

    def late(self, stops: list[int]) -> list[int]:
        """The stops at which a closing time or the shift is broken."""
        return [row.node for row in self.earliest(stops) if row.window is None]

    def finish(self, arrivals: np.ndarray) -> np.ndarray:
        """[..., N] When a visit to each place would end, or infinity if that is too late."""
        ends = np.maximum(arrivals[..., None], self.open) + self.duration[:, None]
        return np.where(ends <= self.close + _TOLERANCE, ends, np.inf).min(axis=-1)

    def latest_arrivals(self, stops: list[int]) -> list[float]:
        """For each stop but the first, the latest arrival that keeps the rest on time."""
        latest, leave = [], math.inf
        for last, node in reversed(list(itertools.pairwise(stops))):
            starts = np.minimum(self.close[node] + _TOLERANCE, leave) - self.duration[node]
            latest.append(starts[starts >= self.open[node]].max(initial=-math.inf))
            leave = latest[-1] - self.travel[last, node]
        return latest[::-1]

    def _within_shift(
        self, opens: list[float], closes: list[float], daily: bool
    ) -> list[tuple[float, float]]:
        """One place's windows. Those of yesterday and tomorrow may reach into the shift too."""
        first, last = self.shift
        windows = []
        for start, end in zip(opens, closes, strict=True):
            if daily and end < math.inf:
                windows += [(start + days * DAY, end + days * DAY) for days in (-1, 0, 1)]
            else:
                windows.append((start + DAY if daily and 0 < start < last - DAY else start, end))
        merged: list[tuple[float, float]] = []
        for start, end in sorted(
            window for window in windows if window[0] < last and window[1] > first
        ):
            if merged and start <= merged[-1][1]:
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((max(start, first), min(end, last)))
        return merged
