"""Lines of text as rows of cells."""

import collections
import csv
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from envs.support.validation import InputError

PREAMBLE_ROWS = 20  # a header stands among these

_DELIMITERS = ("\t", ";", ",", "|")
_SAMPLE_LINES = 200
_GROUPED = re.compile(r"-?\d{1,3}(?P<mark>[,. '])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?")
_EXCEL_HINT = re.compile(r"sep=.", re.IGNORECASE)


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def find_column(header: Row, pattern: str) -> int | None:
    """Ignores case, spaces and punctuation."""
    names = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header.cells]
    return next((i for i, name in enumerate(names) if re.fullmatch(pattern, name)), None)


def unused_columns(header: Row, used: set[int | None]) -> list[str]:
    """A note that names the other columns, if there are any."""
    names = [repr(name[:60]) for i, name in enumerate(header.cells) if name and i not in used]
    return [f"columns that are not used: {', '.join(names)}"] if names else []


def number(cell: str) -> float:
    """Takes a decimal comma and a percent sign. NaN if the cell is no number."""
    try:
        return float(cell.removesuffix("%").replace(",", ".")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        plain = unicodedata.normalize("NFKC", cell).replace("−", "-")
        if plain == cell and (grouped := _GROUPED.fullmatch(plain)):
            plain = plain.replace(grouped["mark"], "")
        return math.nan if plain == cell else number(plain)


def check_unambiguous(cell: str) -> None:
    """For amounts, which unlike coordinates and probabilities may well run to thousands."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        thousands, decimal = cell.replace(",", ""), cell.replace(",", ".")
        raise InputError(f"{cell!r} could mean two things; write {thousands} or {decimal}")


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "%"))


def split_rows(lines: list[str]) -> Iterator[Row]:
    """The rows that hold something, without comments or empty cells at their ends."""
    delimiter = _find_delimiter(
        [text for _, text in itertools.islice(_content(lines), _SAMPLE_LINES)]
    )
    for line, text in _content(lines):
        try:
            cells = _split(text, delimiter)
        except csv.Error as error:
            raise InputError(f"line {line}: {error}") from None
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(line, cells)


def has_rows(lines: list[str], count: int) -> bool:
    """Whether `split_rows` would give exactly so many. Looks no further than it must."""
    rows = (text for _, text in _content(lines) if text.strip(" \t;,|"))
    return count <= len(lines) and sum(1 for _ in itertools.islice(rows, count + 1)) == count


def _content(lines: list[str]) -> Iterator[tuple[int, str]]:
    for line, text in enumerate(lines, start=1):
        first = text.lstrip()[:1]
        if first and first not in "#%" and not (line == 1 and _EXCEL_HINT.fullmatch(text)):
            yield line, text


def _find_delimiter(sample: list[str]) -> str:
    """The first delimiter that stands outside quotes in most lines, or else the space."""
    unquoted = [re.sub(r'"[^"]*"', "x", text).strip() for text in sample]
    lines_with = collections.Counter(d for text in unquoted for d in _DELIMITERS if d in text)
    for delimiter in _DELIMITERS:
        # Under a long title, a short table's lines may be the fewer.
        if 2 * lines_with[delimiter] > len(sample) or (
            lines_with[delimiter] > 1 and delimiter in unquoted[-1]
        ):
            if delimiter == "," and all(map(_has_only_a_decimal_comma, unquoted[-5:])):
                break
            return delimiter
    return " "


def _has_only_a_decimal_comma(text: str) -> bool:
    return re.fullmatch(r"[^\s,]+\s+[^\s,]+\s+[01],\d+", text) is not None


def _split(text: str, delimiter: str) -> list[str]:
    if delimiter == "\t" and "\t" not in text.strip():
        delimiter = " "  # hand-edited files mix the two
    if '"' not in text:
        return text.split() if delimiter == " " else [c.strip() for c in text.split(delimiter)]
    if delimiter == " ":
        text = text.strip().replace("\t", " ")
    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    if text.count('"') % 2 and any(delimiter in cell for cell in cells):
        raise csv.Error("a quotation mark is never closed")
    return [cell.strip() for cell in cells]
