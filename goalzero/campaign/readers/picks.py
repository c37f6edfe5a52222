"""Files that list picks: one label a line, or a plan with the columns `day` and `node`."""

import re
from pathlib import Path
from typing import NamedTuple

from envs.readers import workbook
from envs.readers.cells import is_total, number, quoted, unused
from envs.readers.network import MAX_NODES
from envs.readers.sheet import Sheet, TextSheet
from envs.readers.table import Table, choose_sheet
from envs.readers.text import decode, naming_errors, read_bytes
from envs.support.validation import MOST_DAYS, InputError
from goalzero.campaign.labels import unguarded


class Pick(NamedTuple):
    day: int
    label: str
    where: str  # its line


def read_plan(path: Path, encoding: str | None = None) -> tuple[list[Pick], list[str]]:
    """Returns the picks in their order, and notes on what is not used."""
    with naming_errors(path):
        _, table, notes = _open(path, encoding)
        if not table:
            raise InputError("a plan starts with the header day,node")
        return _picks(table, notes)


def read_list(path: Path, day: int | None, encoding: str | None) -> tuple[list[str], list[str]]:
    """Reads one label a line, or the plan that `next --csv` wrote today."""
    with naming_errors(path):
        lines, table, notes = _open(path, encoding)
        if not table:
            return [line for line in map(str.strip, lines) if line and line[:3] != "```"], notes
        picks, notes = _picks(table, notes)
        for pick in picks:
            if day and pick.day != day:
                raise InputError(f"it has a pick for day {pick.day}, and today is day {day}")
    return [pick.label for pick in picks], notes


def _open(path: Path, encoding: str | None) -> tuple[list[str], Table | None, list[str]]:
    """Returns the lines, the table if they are a plan, and notes."""
    if workbook.is_workbook(data := read_bytes(path)):
        sheet, notes = choose_sheet(workbook.read_sheets(data), _plan_table)
        return [" ".join(row.cells) for row in sheet.rows()], _plan_table(sheet), notes
    text, _ = decode(data, encoding)
    # A label may hold a quotation mark, so a plain list is never split into cells.
    is_plan = re.search(r"(?i)\bday\b", text[:1_000])
    return text.split("\n"), _plan_table(TextSheet(text)) if is_plan else None, []


def _plan_table(sheet: Sheet) -> Table | None:
    return table if sheet.opening and (table := Table.of(sheet)).has("day", "node") else None


def _picks(table: Table, notes: list[str]) -> tuple[list[Pick], list[str]]:
    day, node = (table.column(role, "remove it") or 0 for role in ("day", "node"))
    table.used |= {day, node}
    picks = []
    for row in table.body(MAX_NODES, "picks"):
        if not row.cell(node) or is_total(row.cell(day)):
            table.skipped.add(row.line)
        else:
            label, where = unguarded(row.cell(node)), table.sheet.at(row)
            picks.append(Pick(int(table.parse(row, day, _day)), label, where))
    return picks, notes + table.notes()[1:] + unused("columns", table.unused_columns())


def _day(cell: str) -> float:
    if 1 <= (day := number(cell)) <= MOST_DAYS and day.is_integer():
        return day
    raise InputError(f"must be a whole number from 1 up, not {quoted(cell)}")
