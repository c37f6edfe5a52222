"""A user's file as bytes and as lines of text, within the limits of size."""

import bz2
import contextlib
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from envs.support.validation import InputError

MAX_BYTES = 2**29  # after decompression
MAX_LINES = 25_000_000
MAX_DEPTH = 100  # of XML's elements and GML's lists
MAX_DOCUMENT_BYTES = 2**26  # of a workbook or of JSON, whose libraries build a tree in memory

_PACKED: dict[str, tuple[bytes, Callable[..., Any]]] = {
    "gzip": (b"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9]1AY&SY", bz2.open),
    "xz": (b"\xfd7zXZ\x00", lzma.open),
}
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "latin-1")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f]")
_DOS_END_OF_FILE = "\x1a"


@contextlib.contextmanager
def naming_errors(where: Path | str, joint: str = ": ") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}{joint}{error}") from None


def read_bytes(path: Path) -> bytes:
    """Unpacks gzip, bzip2 and xz."""
    try:
        with path.open("rb") as file:
            check_size(os.fstat(file.fileno()).st_size, MAX_BYTES)
            data = file.read(-1 if path.is_file() else MAX_BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    check_size(len(data), MAX_BYTES)
    for name, (magic, unpack) in _PACKED.items():
        if re.match(magic, data):
            try:
                # Seeking measures the contents without holding them.
                check_size(unpack(io.BytesIO(data)).seek(MAX_BYTES + 1), MAX_BYTES)
                return unpack(io.BytesIO(data)).read()
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                raise InputError(f"it is a damaged {name} file: {error}") from None
    return data


def check_size(size: int, limit: int, unit: str = "bytes") -> None:
    if size > limit:
        raise InputError(f"it holds more than the limit of {limit:,} {unit}")


def check_depth(depth: int) -> int:
    check_size(depth, MAX_DEPTH, "levels of nesting")
    return depth


def decode(data: bytes, encoding: str | None) -> tuple[list[str], list[str]]:
    """The lines, whatever ended them, and a note if the encoding may be the wrong one."""
    import chardet  # only commands that read a file pay for it

    check_size(max(data.count(b"\n"), data.count(b"\r")), MAX_LINES, "lines")
    name = (
        encoding
        or chardet.detect(
            data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, prefer_superset=False
        )["encoding"]
    )
    if not name:
        raise InputError("it is not a text file, or has control characters; see --encoding")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), name).read().removeprefix("\ufeff")
    except (LookupError, ValueError) as error:
        raise InputError(f"it cannot be read as {name}: {error}; see --encoding") from None
    if control := _CONTROL_CHARACTERS.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise InputError(f"it is not a text file: line {line} has the character {control[0]!r}")
    sure = encoding or text.isascii() or name.casefold().startswith("utf")
    notes = [] if sure else [f"encoding: {name}; if a name looks wrong, give --encoding"]
    # Not `splitlines`, which also breaks at characters that a label may hold.
    return text.rstrip(_DOS_END_OF_FILE).split("\n"), notes
