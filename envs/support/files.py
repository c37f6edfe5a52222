"""Writing files safely: one writer at a time, and a reader never finds half of one."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import filelock

from envs.support.validation import InputError


@contextlib.contextmanager
def atomic_writer(path: Path) -> Iterator[BinaryIO]:
    """The file takes its name only if the block ends without an error."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_writer(path) as file:
        file.write(content)


def exclusively(lock: Path, activity: str) -> contextlib.AbstractContextManager[object]:
    """Holds `lock` for a block, or refuses at once if another process does."""
    try:
        return filelock.FileLock(lock).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another process is {activity}") from None
