"""How a table or a figure is declared."""

import csv
import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from experiments.tables.cells import Cell
from experiments.tables.results import Results
from experiments.tables.statistics import Summary, mean_and_error

_ALWAYS_STORED = ("score", "curve", "games", "cpu_seconds")


@dataclasses.dataclass(frozen=True)
class EntrySpec:
    """One measure of a cell, or one `part` of a measure that has several."""

    cell: Cell
    measure: str = "score"
    part: str | int | None = None
    statistic: Callable[[list[Any]], Summary] = mean_and_error
    percent_of: "EntrySpec | None" = None  # the planner's score that counts as 100%

    @property
    def extra_measures(self) -> set[str]:
        """What to measure after training. An offline agent's run always stores everything."""
        asks = self.cell.kind == "goalzero-train" and self.measure not in _ALWAYS_STORED
        return {self.measure} if asks else set()

    def values(self, results: Results) -> list[Any]:
        """One value for each seed that has the measure."""
        found = [record.get(self.measure) for record in results.records(self.cell)]
        return [v if self.part is None else v[self.part] for v in found if v is not None]

    def summary(self, results: Results) -> Summary | None:
        values = self.values(results)
        if self.percent_of:
            values = [100 * v / whole for v in values for whole in self.percent_of.values(results)]
        if not values:
            return None
        if self.cell.kind == "planner":  # it has no seeds, so its error is over worlds
            sem = None if self.percent_of else results.records(self.cell)[0]["sem_over_worlds"]
            return Summary(values[0], sem=sem)
        return self.statistic(values)


Grid = dict[str, dict[str, EntrySpec | None]]  # by row and column


def grid(rows: dict[str, Any], columns: dict[str, Any], entry: Callable[..., Any]) -> Grid:
    """Calls `entry` with the values of each row and each column."""
    return {r: {c: entry(rows[r], columns[c]) for c in columns} for r in rows}


@dataclasses.dataclass(frozen=True)
class TableSpec:
    name: str  # as in goalzero-1
    title: str
    caption: str
    grid: Grid
    reference: str = ""  # the row that the others are tested against
    digits: int = 2
    labels: dict[str, str] = dataclasses.field(default_factory=dict)  # longer names for rows
    differences: tuple[tuple[str, str], ...] = ()  # pairs of rows whose difference is a row too
    timed: bool = False  # whether its figures depend on the processor

    @property
    def columns(self) -> list[str]:
        return list(next(iter(self.grid.values())))

    @property
    def entries(self) -> list[EntrySpec]:
        return [entry for row in self.grid.values() for entry in row.values() if entry]

    def processors(self, results: Results) -> list[str]:
        return sorted({r["hardware"] for e in self.entries for r in results.records(e.cell)})

    def summary(self, results: Results, row: str, column: str) -> Summary | None:
        entry = self.grid[row][column]
        return entry.summary(results) if entry else None

    def printed(self, row: str, column: str) -> str:
        """The figure that the paper prints here, if any."""
        return _read_printed(self.name).get(row, {}).get(column, "")


@dataclasses.dataclass(frozen=True)
class FigureSpec:
    name: str  # as in goalzero-figure-2
    title: str
    caption: str
    entries: list[EntrySpec]
    panels: dict[str, Callable[[Axes, Results], None]]  # by title
    columns: int = 3
    share_y: bool = False


Spec = TableSpec | FigureSpec


@functools.cache
def _read_printed(name: str) -> dict[str, dict[str, str]]:
    path = Path(__file__).with_name("printed") / f"{name}.csv"
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return {row[""]: row for row in csv.DictReader(lines)}
