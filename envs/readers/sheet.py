"""Rows of cells, from text or from a workbook, before any column has a meaning."""

import csv
import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from statistics import mode
from typing import NamedTuple

from envs.readers.text import check_size
from envs.support.validation import InputError

OPENING_ROWS = 200  # these rows show what a table is
MAX_LINE_LENGTH = 2**21
MAX_ROW_CELLS = 100_000

# A comment, a code fence, the rule under a Markdown header, or Excel's hint at the separator.
_REMARK = re.compile(r"[#%]|(```\w*|\|[ :]*---[-|: ]*|sep=.)$")


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]  # without the empty ones at the end

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def trimmed(cells: Iterable[str]) -> list[str]:
    stripped = [*map(str.strip, cells)]
    while stripped and not stripped[-1]:
        stripped.pop()
    return stripped


class Sheet:
    separator = ""  # only text has one

    def __init__(self, rows: list[Row], noun: str = "row", name: str = "") -> None:
        self._rows, self.noun, self.name = rows, noun, name
        self.comments: dict[int, str] = {}  # by line

    def rows(self, header: Row | None = None) -> Iterator[Row]:
        """Yields the rows that hold something."""
        return iter(self._rows)

    @functools.cached_property
    def opening(self) -> list[Row]:
        rows = []
        for row in itertools.islice(self.rows(), OPENING_ROWS):
            check_size(len(row.cells), MAX_ROW_CELLS, "cells in a row")
            rows.append(row)
        return rows

    def commented_header(self) -> Row | None:
        """Splits the comment just above the first row, where NumPy and SNAP write a header."""
        above = [line for line in self.comments if line < self.opening[0].line]
        if not above:
            return None
        text = self.comments[above[-1]]
        if self.separator == " " or text[1:2] != self.separator:  # in `#,x,y` the mark is a name
            text = text.lstrip("#% ")
        return Row(above[-1], [cell.strip(' "') for cell in self._split(text)])

    def at(self, row: Row) -> str:
        return f"{self.noun} {row.line}"

    def _split(self, text: str) -> list[str]:
        return text.split(self.separator.strip(" ") or None)


class TextSheet(Sheet):
    def __init__(self, text: str, separator: str | None = None) -> None:
        super().__init__([], "line")
        self.lines = text.split("\n")  # `splitlines` also breaks at characters that labels hold
        check_size(max(map(len, self.lines)), MAX_LINE_LENGTH, "characters in a line")
        for line, content in enumerate(map(str.strip, self.lines), start=1):
            if content and content[0] in "#%`|s" and _REMARK.match(content):
                self.comments[line] = content
        self.separator = separator or self._usual_separator()

    def rows(self, header: Row | None = None) -> Iterator[Row]:
        start = 0  # the line on which the present row began; a quoted cell may hold line breaks
        tab = " " if self.separator == " " else "\t"  # where spaces separate, tabs do too

        def feed() -> Iterator[str]:
            nonlocal start
            for line, text in enumerate(self.lines, start=1):
                if line in self.comments:
                    if not (start or self._is_row(line, header)):
                        continue
                    del self.comments[line]
                start = start or line
                yield text.replace("\t", tab) + "\n"

        reader = csv.reader(feed(), delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            for cells in map(trimmed, reader):
                if cells:
                    yield Row(start, cells)
                start = 0
        except csv.Error as error:
            cause = "a quotation mark does not enclose a whole cell"
            raise InputError(f"line {start}: {error if 'limit' in str(error) else cause}") from None

    def _is_row(self, line: int, header: Row | None) -> bool:
        """Below a header, `#tag,Bo` is a row, and a comment needs a space after its mark."""
        text = self.comments[line]
        if not header or line <= header.line or not re.match("[#%][^ #%]", text):
            return False
        width = len(self._split(text))
        return width == len(header.cells) or (self.separator != " " and width > 1)

    def _usual_separator(self) -> str:
        """Returns the mark that the opening lines have most often and evenly, or else a space."""
        lines = (text for line, text in enumerate(self.lines, start=1) if line not in self.comments)
        unquoted = (re.sub('"[^"]*"', "", text) for text in lines if re.search("[\t;|, ]", text))
        sample = list(itertools.islice(unquoted, OPENING_ROWS))
        counts = {mark: [text.count(mark) for text in sample if mark in text] for mark in "\t;|,"}
        usual = {mark: n for mark, n in counts.items() if n and 2 * len(n) >= len(sample)}
        return max(usual, key=lambda m: len(usual[m]) + usual[m].count(mode(usual[m])), default=" ")
