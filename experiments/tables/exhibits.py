"""What a table and a figure are declared as."""

import csv
import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from experiments.tables.cells import Cell, stored_name
from experiments.tables.results import Results
from experiments.tables.statistics import Statistic, Summary, mean_and_error

_PRINTED = Path(__file__).with_name("printed")
_IN_EVERY_RECORD = {"score", "curve", "games", "cpu_seconds"}
# The offline agents store all their figures unasked.
_IN_EVERY_RECORD |= {"success_by_goal", "random_goals", "training_seconds", "peak_memory_mib"}
_IN_EVERY_RECORD |= {"failures", "decision_seconds"}


@dataclasses.dataclass(frozen=True)
class Entry:
    """One figure of a cell's records, or a `part` of that figure."""

    cell: Cell
    measure: str = "score"
    part: str | int | None = None
    statistic: Statistic = mean_and_error
    percent_of: "Entry | None" = None  # a planner's score

    @property
    def request(self) -> Cell:
        return self.cell if self.measure in _IN_EVERY_RECORD else self.cell.measuring(self.measure)

    def values(self, results: Results) -> list[Any]:
        """One for each seed that has it."""
        found = [record.get(stored_name(self.measure)) for record in results.records(self.cell)]
        if self.part is not None:
            found = [value[self.part] for value in found if value is not None]
        return [value for value in found if value is not None]

    def summary(self, results: Results) -> Summary | None:
        if not (values := self.values(results)):
            return None
        if self.percent_of:
            if not (whole := self.percent_of.values(results)):
                return None
            values = [100 * value / whole[0] for value in values]
        if self.cell.kind == "planner":
            sem = None if self.percent_of else results.records(self.cell)[0]["sem_over_worlds"]
            return Summary(values[0], (), 0, sem)
        return self.statistic(values)


# What stands in a table: an entry, the reason why there is none, or nothing.
Slot = Entry | str | None


@dataclasses.dataclass(frozen=True)
class Table:
    name: str  # as in goalzero-1
    title: str
    caption: str
    slots: dict[str, dict[str, Slot]]  # by row and column
    reference: str = ""  # the row that the others are tested against
    digits: int = 2
    labels: dict[str, str] = dataclasses.field(default_factory=dict)  # longer names for rows
    timed: bool = False  # its figures depend on the processor

    @property
    def columns(self) -> list[str]:
        return list(next(iter(self.slots.values())))

    @property
    def entries(self) -> list[Entry]:
        slots = (slot for row in self.slots.values() for slot in row.values())
        return [slot for slot in slots if isinstance(slot, Entry)]

    def caveat(self, results: Results) -> str:
        """Why its times cannot be compared, if they come from several kinds of processor."""
        cells = (entry.cell for entry in self.entries if self.timed)
        kinds = {record["hardware"] for cell in cells for record in results.records(cell)}
        if len(kinds) < 2:
            return ""
        return f"These times cannot be compared: they come from {'; '.join(sorted(kinds))}."

    def summary(self, results: Results, row: str, column: str) -> Summary | None:
        slot = self.slots[row][column]
        return slot.summary(results) if isinstance(slot, Entry) else None

    def printed(self, row: str, column: str) -> str:
        """The paper's figure, if it has one."""
        return _read_printed(self.name).get(row, {}).get(column, "")


@dataclasses.dataclass(frozen=True)
class Picture:
    name: str  # as in goalzero-figure-2
    title: str
    caption: str
    entries: list[Entry]
    draw: Callable[[Results], Any]  # -> a matplotlib figure


Exhibit = Table | Picture


def grid(
    rows: dict[str, Any], columns: dict[str, Any], slot: Callable[[Any, Any], Slot]
) -> dict[str, dict[str, Slot]]:
    return {
        row: {column: slot(of_row, of_column) for column, of_column in columns.items()}
        for row, of_row in rows.items()
    }


@functools.cache
def _read_printed(name: str) -> dict[str, dict[str, str]]:
    path = _PRINTED / f"{name}.csv"
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return {row[""]: row for row in csv.DictReader(lines)}
