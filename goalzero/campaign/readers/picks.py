"""Files that list picks: one label a line, or a plan with the columns `day` and `node`."""

import re
from pathlib import Path
from typing import NamedTuple

from envs.readers import workbook
from envs.readers.cells import number, quoted, unused
from envs.readers.network import MAX_NODES
from envs.readers.options import DEFAULTS
from envs.readers.sheet import Sheet, TextSheet
from envs.readers.table import PREAMBLE_ROWS, TOTAL, Table, choose_sheet, open_sheets
from envs.readers.text import decode, naming_errors, read_bytes
from envs.support.validation import MOST_DAYS, InputError
from goalzero.campaign.labels import unguarded

_PLAN = ["day", "node"]
_OWN_FILE = "save it as a file of its own"


class Pick(NamedTuple):
    day: int
    label: str
    where: str  # its line


def read_plan(path: Path, encoding: str | None = None) -> tuple[list[Pick], list[str]]:
    """The picks in their order, and notes on what is not used."""
    with naming_errors(path):
        sheet, notes = choose_sheet(open_sheets(path, encoding), _plan_table, _OWN_FILE)
        if not (table := _plan_table(sheet)):
            raise InputError("a plan starts with the header day,node")
        picks = _picks(table)
    return picks, notes + _notes(table)


def read_list(path: Path, day: int | None, encoding: str | None) -> tuple[list[str], list[str]]:
    """One label a line, or the plan that `next --csv` wrote today."""
    with naming_errors(path):
        if workbook.is_workbook(data := read_bytes(path)):
            sheet = choose_sheet(workbook.read_sheets(data), _plan_table, _OWN_FILE)[0]
            lines = [" ".join(row.cells) for row in sheet.rows()]
        else:
            lines = [line.strip(" ") for line in decode(data, encoding)[0]]
            # A label may hold a quotation mark, so a plain list is never split.
            headed = re.search(r"(?i)\bday\b", "\n".join(lines[:PREAMBLE_ROWS]))
            sheet = TextSheet(lines if headed else [])
        if not (table := _plan_table(sheet)):
            return [
                line.strip() for line in lines if line.strip() and not line.startswith("```")
            ], []
        picks = _picks(table)
        for pick in picks:
            if day and pick.day != day:
                raise InputError(f"it has a pick for day {pick.day}, and today is day {day}")
    return [pick.label for pick in picks], _notes(table)


def _plan_table(sheet: Sheet) -> Table | None:
    return Table.find(sheet, DEFAULTS, _PLAN)


def _picks(table: Table) -> list[Pick]:
    day, node = (table.column(role, "remove it") or 0 for role in _PLAN)
    picks = []
    for row in table.body(MAX_NODES, "picks"):
        if not row.cell(node) or TOTAL.fullmatch(row.cell(day)):
            table.skip(row)
        else:
            label, where = unguarded(row.cell(node)), table.sheet.at(row)
            picks.append(Pick(int(table.parse(row, day, _day)), label, where))
    return picks


def _notes(table: Table) -> list[str]:
    return table.notes()[1:] + unused("columns", table.unused_columns())


def _day(cell: str) -> float:
    if 1 <= (day := number(cell)) <= MOST_DAYS and day.is_integer():
        return day
    raise InputError(f"must be a whole number from 1 up, not {quoted(cell)}")
