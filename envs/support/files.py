"""Writing files safely: one writer at a time, and a reader never finds half of one."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import filelock

from envs.support.validation import InputError


@contextlib.contextmanager
def atomic_writer(path: Path) -> Iterator[BinaryIO]:
    """Opens a temporary file, which replaces `path` if the block ends without an error.

    If `path` is a link, its target is replaced. An existing file keeps its permissions.
    """
    real = Path(os.path.realpath(path))
    partial = real.with_name(f".{real.name}.{os.getpid()}.partial")
    try:
        with partial.open("w+b") as file:
            if real.exists():
                shutil.copymode(real, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(real)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def remove_partial_files(folder: Path, name: str = "*") -> None:
    """Removes the temporary files of killed writers. The caller must hold the writers' lock."""
    for partial in folder.glob(f".{name}.*.partial"):
        partial.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_writer(path) as file:
        file.write(content)


def exclusively(lock: Path, activity: str) -> contextlib.AbstractContextManager[object]:
    """Holds `lock` for a block, or refuses at once if another process does."""
    try:
        return filelock.FileLock(lock).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another process is {activity}") from None
