"""Lines of text as rows of cells."""

import collections
import csv
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from envs.validation import InputError

_DELIMITERS = ("\t", ";", ",", "|")
_SAMPLE_LINES = 200
_EXCEL_HINT = re.compile(r"sep=.", re.IGNORECASE)


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "%"))


def split_rows(lines: list[str]) -> Iterator[Row]:
    """The rows that hold something, without comments or empty cells at their ends."""
    delimiter = _find_delimiter(
        [text for _, text in itertools.islice(_content(lines), _SAMPLE_LINES)]
    )
    for number, text in _content(lines):
        try:
            cells = _split(text, delimiter)
        except csv.Error as error:
            raise InputError(f"line {number}: {error}") from None
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(number, cells)


def _content(lines: list[str]) -> Iterator[tuple[int, str]]:
    for number, text in enumerate(lines, start=1):
        if text.strip() and not is_comment(text) and not _EXCEL_HINT.fullmatch(text):
            yield number, text


def _find_delimiter(sample: list[str]) -> str:
    """The first delimiter that stands outside quotes in most lines, or else the space."""
    unquoted = [re.sub(r'"[^"]*"', "x", text).strip() for text in sample]
    lines_with = collections.Counter(d for text in unquoted for d in _DELIMITERS if d in text)
    for delimiter in _DELIMITERS:
        if 2 * lines_with[delimiter] > len(sample):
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
