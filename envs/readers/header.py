"""Finds the row of a sheet that is its header. Any rows above that one are titles."""

import re

from envs.readers.cells import is_number, is_quantity
from envs.readers.columns import is_known_name
from envs.readers.options import ReadOptions
from envs.readers.sheet import Row, Sheet
from envs.support.validation import InputError

PREAMBLE_ROWS = 50  # a header stands among these


def find_header(sheet: Sheet, options: ReadOptions) -> Row | None:
    """The header is the row that the user gives, or the row with the most names that we know."""
    rows, comment, line = sheet.opening, sheet.commented_header(), options.header_line
    if comment and comment.line == line and str(options.header).isdecimal():
        return comment
    if line is not None:
        if not (header := next((row for row in sheet.rows() if row.line >= line), None)):
            raise InputError(f"it ends before {sheet.noun} {line}, which was given as its header")
        return header if line else None
    asked = {c.casefold() for c in options.named_columns.values() if c and not c.isdecimal()}

    def known_names(row: Row) -> set[str]:
        return {c for c in row.cells[:100] if c.casefold() in asked or is_known_name(c)}

    candidates = rows[:PREAMBLE_ROWS]
    if comment and len(comment.cells) == len(rows[0].cells):
        candidates.append(comment)
    best = max(candidates, key=lambda row: len(known_names(row)))
    if len(names := known_names(best)) > 1 and not _is_data(best, names, sheet):
        return best
    return _header_in_other_words(rows) or (best if asked else None)


def shape(label: str) -> str:
    """Returns what user1 and user72 have in common."""
    return re.sub(r"\d+", "0", label)


def _is_data(header: Row, names: set[str], sheet: Sheet) -> bool:
    """Labels may be such names: u,v among other letters, or user1,user2 beside user7."""
    others = [row for row in sheet.opening if row.cells != header.cells]
    above = [r for r in others if r.line < header.line and len(r.cells) == len(header.cells)]
    if all(len(name) == 1 or name[-1].isdigit() for name in names):
        shapes = {shape(cell) for row in others for cell in row.cells}
        letters_above = any(len(row.cells[0]) == 1 for row in above)
        return letters_above or not shapes.isdisjoint(map(shape, names))
    below = {cell for row in others if row.line > header.line for cell in row.cells[:2]} - {""}
    for row in above:
        if below.intersection(row.cells[:2]):
            raise InputError(
                f"{sheet.at(header)} looks like a header, but {sheet.at(row)} above it like data; "
                f"move it to the top, or give --header={header.line} or --header=no"
            )
    return False


def _header_in_other_words(rows: list[Row]) -> Row | None:
    """A header whose names we do not know has a word above a column of numbers or dates."""
    if rows[0].cells[0] in ("", "Unnamed: 0") and rows[0].cells[2:]:
        return rows[0]  # R and pandas leave the column of row names without a name
    for column in range(min(len(rows[-1].cells), PREAMBLE_ROWS)):
        words = [i for i, row in enumerate(rows[:-1]) if _is_word(row.cell(column))]
        if words and words[-1] < PREAMBLE_ROWS and is_quantity(rows[-1].cell(column)):
            *titles, header = above = rows[: words[-1] + 1]
            names = {cell for row in above for cell in row.cells[:2]}
            labels = {cell for row in rows[len(above) :] for cell in row.cells[:2]}
            titled = len(titles) < 2 or all(len(row.cells) != len(header.cells) for row in titles)
            if titled and not names & labels and not any(map(is_number, names)):
                return header
    return None


def _is_word(cell: str) -> bool:
    return cell.casefold() not in ("", "na", "nan", "n/a", "null") and not is_quantity(cell)
