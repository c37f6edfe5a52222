"""A user's file as bytes and as text, within the limits of size."""

import bz2
import contextlib
import gzip
import io
import lzma
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from envs.support.validation import InputError

MAX_BYTES = 2**29  # after decompression
MAX_LINES = 25_000_000
MAX_DOCUMENT_BYTES = 2**26  # of a workbook or of JSON, whose libraries build a tree in memory

_PACKED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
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


@contextlib.contextmanager
def reading_as(form: str, remedy: str = "") -> Iterator[None]:
    """Turns a library's error into one line. Libraries raise many types for a malformed file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join((repr if isinstance(error, KeyError) else str)(error).split())[:160]
        raise InputError(f"it cannot be read as {form}: {reason}{remedy}") from None


def read_bytes(path: Path) -> bytes:
    """Reads the file, and unpacks gzip, bzip2 and xz."""
    try:
        check_size(path.stat().st_size, MAX_BYTES)
        with path.open("rb") as file:
            data = file.read(-1 if path.is_file() else MAX_BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    check_size(len(data), MAX_BYTES)
    for magic, unpack in _PACKED.items():
        if re.match(magic, data):
            with reading_as("a packed file"):
                # Seeking measures the contents without holding them.
                check_size(unpack(io.BytesIO(data)).seek(MAX_BYTES + 1), MAX_BYTES)
                return unpack(io.BytesIO(data)).read()
    return data


def check_size(size: int, limit: int, unit: str = "bytes") -> None:
    if size > limit:
        raise InputError(f"it holds more than the limit of {limit:,} {unit}")


def decode(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """Returns the text, with a newline for any line end, and a note if the encoding is in doubt."""
    import chardet  # only commands that read a file pay for it

    check_size(max(data.count(b"\n"), data.count(b"\r")), MAX_LINES, "lines")
    settings: Any = {"max_bytes": len(data) + 1, "include_encodings": _ENCODINGS}
    name = encoding or chardet.detect(data, prefer_superset=False, **settings)["encoding"]
    with reading_as(name or "text", "; see --encoding"):
        text = io.TextIOWrapper(io.BytesIO(data), name or "ascii").read()
    if control := _CONTROL_CHARACTERS.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise InputError(f"it is not a text file: line {line} has the character {control[0]!r}")
    sure = encoding or text.isascii() or str(name).casefold().startswith("utf")
    notes = [] if sure else [f"encoding: {name}; if a name looks wrong, give --encoding"]
    return text.removeprefix("\ufeff").rstrip(_DOS_END_OF_FILE), notes
