"""A user's file as lines of text, whatever saved it."""

import codecs
import contextlib
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from envs.support.validation import InputError

MAX_BYTES = 2**29  # after decompression
MAX_LINES = 25_000_000

_GZIP_MAGIC = b"\x1f\x8b"
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f]")
_DOS_END_OF_FILE = "\x1a"


def read_lines(path: Path) -> list[str]:
    """Reads UTF-8, UTF-16 or Windows-1252 with any line ends, gzipped or not."""
    text = _decode(_read_bytes(path))
    if _CONTROL_CHARACTERS.search(text):
        raise InputError(f"{path} is not a text file")
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise InputError(f"{path} holds more than the limit of {MAX_LINES:,} lines")
    # Not `splitlines`, which also breaks at characters that a label may hold.
    return text.rstrip(_DOS_END_OF_FILE).replace("\r\n", "\n").replace("\r", "\n").split("\n")


@contextlib.contextmanager
def naming_errors(path: Path | str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise _too_large(path)
            data = _read_within_limit(file, path)
        if data.startswith(_GZIP_MAGIC):
            data = _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)), path)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    return data


def _read_within_limit(file: io.BufferedIOBase, path: Path) -> bytes:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise _too_large(path)
    return data


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} holds more than the limit of {MAX_BYTES:,} bytes")


def _decode(data: bytes) -> str:
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encodings = ["utf-16"] if utf16 else ["utf-8-sig", "cp1252"]
    for offset, order in enumerate(("be", "le")):
        half = data[offset:200:2]  # without a mark, UTF-16 shows in the zeros of ASCII letters
        if not utf16 and len(half) > 1 and half.count(0) > 0.8 * len(half):
            encodings = [f"utf-16-{order}"]
    for encoding in encodings:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return data.decode("latin-1")
