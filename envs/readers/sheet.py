"""Rows of cells, from lines of text or from a workbook, before any column has a meaning."""

import csv
import functools
import itertools
import re
import statistics
from collections.abc import Generator, Iterable, Iterator
from typing import NamedTuple

from envs.readers.cells import listed
from envs.readers.columns import roles_of
from envs.readers.options import SEPARATORS
from envs.readers.text import check_size
from envs.support.validation import InputError

OPENING_ROWS = 200  # the evidence for what a table is
MAX_LINE_LENGTH = 2**21
MAX_ROW_CELLS = 100_000

_BLOCK = 256  # lines
_LONGEST_SAMPLE = 300  # characters of a line
# A code fence, the rule under a Markdown table's header, and Excel's hint.
_DECORATION = re.compile(r"```\w*|\|[ :]*---[-|: ]*|sep=.", re.IGNORECASE)
# Two nodes with a space between them, before a tab or a decimal comma that would mislead.
_SPACED_PAIR = re.compile(r"\d+ +\d+(?=\t)|[^\s,]+\s+[^\s,]+(?=\s+[01],\d+$)")


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]  # without the empty ones at the end

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


_as_row = functools.partial(tuple.__new__, Row)  # Row._make, without a call into Python


class Sheet:
    separator = ""  # only text has one

    def __init__(self, rows: list[Row], noun: str = "row", name: str = "") -> None:
        self._rows, self.noun, self.name = rows, noun, name
        self.comments: dict[int, str] = {}  # by line, as far as the rows were last read

    def rows(self, header: Row | None = None) -> Iterator[Row]:
        """The rows that hold something."""
        return iter(self._rows)

    @functools.cached_property
    def opening(self) -> list[Row]:
        rows = []
        for row in itertools.islice(self.rows(), OPENING_ROWS):
            check_size(len(row.cells), MAX_ROW_CELLS, "cells in a row")
            rows.append(row)
        return rows

    def commented_header(self) -> Row | None:
        """The cells of the comment just above the first row, where NumPy writes a header."""
        return None

    def has_rows_below(self, row: Row, count: int) -> bool:
        return sum(later.line > row.line for later in self._rows) == count

    def at(self, row: Row) -> str:
        return f"{self.noun} {row.line}"

    def notes(self, header: Row | None) -> list[str]:
        lines = [line for line in self.comments if not header or line != header.line]
        return [f"comments, by line: {listed(lines)}"] if lines else []


class TextSheet(Sheet):
    def __init__(self, lines: list[str], separator: str | None = None) -> None:
        super().__init__([], "line")
        check_size(max(map(len, lines), default=0), MAX_LINE_LENGTH, "characters in a line")
        self.lines = lines
        self.separator = separator or self._sniff()

    def rows(self, header: Row | None = None) -> Iterator[Row]:
        """Below a header, a line of the table's shape is a row even if it starts with # or %."""
        self.comments, done = {}, 0
        while done < len(self.lines):
            if plain := self._plain_cells(self.lines[done : done + _BLOCK]):
                yield from map(_as_row, enumerate(plain, start=done + 1))
                done += len(plain)
            else:
                done = yield from self._line_by_line(done, header)

    def _split(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def _plain_cells(self, block: list[str]) -> list[list[str]] | None:
        """Most blocks of a large file need no tidying, and are then split much more quickly."""
        text = "".join(block)
        marks = ['"', "#", "%", "`", "---", "sep="] + ["\t"] * (self.separator == " ")
        if len(text) > csv.field_size_limit() or any(mark in text for mark in marks):
            return None
        rows = list(self._split(block))
        cells = list(itertools.chain.from_iterable(rows))
        tidy = min(map(len, rows)) > 1 and all(cells) and cells == list(map(str.strip, cells))
        return rows if tidy else None

    def _line_by_line(self, done: int, header: Row | None) -> Generator[Row, None, int]:
        """The rows that start in the next block. Returns how many lines are then done."""
        record: list[str] = []  # its lines so far, since a quoted cell may hold line breaks
        separator, first, end = self.separator, 0, done + _BLOCK

        def feed() -> Iterator[str]:
            nonlocal first, done
            while done < len(self.lines) and (record or done < end):
                text, done = self.lines[done], done + 1
                if not record:
                    first = done
                    if text.lstrip()[:1] in "#%`|sS" and self._is_skipped(first, text, header):
                        continue
                    # Files that were edited by hand mix tabs and spaces.
                    if separator == " ":
                        text = text.replace("\t", " ")
                    elif separator == "\t" and "\t" not in text:
                        text = "\t".join(text.split())
                record.append(text + "\n")
                yield record[-1]

        try:
            for cells in self._split(feed()):
                if len(record) > 1 or "\n" in cells[-1]:
                    # A stray quotation mark would swallow the rows below it.
                    next(self._split(record, strict=True))
                record.clear()
                cells = [*map(str.strip, cells)]
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield Row(first, cells)
        except csv.Error as error:
            cause = "a quotation mark is never closed" if '"' in record[0] else error
            raise InputError(f"line {first}: {cause}") from None
        return done

    def commented_header(self) -> Row | None:
        above = range(self.opening[0].line - 1, 0, -1) if self.opening else ()
        line = next((line for line in above if self.lines[line - 1].strip()), None)
        if line is None:
            return None
        text = self.lines[line - 1].strip()
        # In `#,name,x,y` the mark is the name of a column.
        text = text if text[1:2] == self.separator != " " else text.lstrip("#% ")
        return Row(line, [cell.strip(' "') for cell in self._roughly_split(text)])

    def has_rows_below(self, row: Row, count: int) -> bool:
        """Counts lines without splitting them, and looks no further than it must."""
        texts = (text.strip(" \t;,|`") for text in itertools.islice(self.lines, row.line, None))
        rows = (text for text in texts if text[:1] not in "#%")
        return (
            count < len(self.lines) and sum(1 for _ in itertools.islice(rows, count + 1)) == count
        )

    def _roughly_split(self, text: str) -> list[str]:
        return text.split(self.separator.strip(" ") or None)

    def _is_skipped(self, line: int, text: str, header: Row | None) -> bool:
        text = text.strip()
        if not text.startswith(("#", "%")):
            return not text or _DECORATION.fullmatch(text) is not None
        if header and line > header.line and text[1:2] not in " #%":
            width = len(self._roughly_split(text))
            if width == len(header.cells) or (self.separator != " " and width > 1):
                return False
        self.comments[line] = text
        return True

    def _sniff(self) -> str:
        """Asks about one line at a time, since titles and ragged rows defeat the sniffer."""
        texts = (text.strip() for text in self.lines)
        content = (text[:_LONGEST_SAMPLE] for text in texts if text[:1] not in "#%")
        sniffer, known, answers = csv.Sniffer(), "".join(SEPARATORS.values()), []
        sniffer.preferred = list(known)
        for text in itertools.islice(content, OPENING_ROWS):
            sample = pair[0] if (pair := _SPACED_PAIR.match(text)) else text
            answers.append(sniffer.sniff(sample + " ", known).delimiter)
            if answers[-1] != " " and sum(map(bool, map(roles_of, text.split(answers[-1])))) > 1:
                return answers[-1]  # a header shows the separator
        return statistics.mode(reversed(answers)) if answers else " "
