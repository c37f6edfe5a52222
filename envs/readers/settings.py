"""The config fields of a problem whose instance may come from a file."""

import dataclasses
import functools

from envs.readers.options import ReadOptions
from envs.support.progress import note
from envs.support.validation import settings


@settings
class FileSettings:
    """The reading options of docs/files.md. An empty field leaves the matter to the file."""

    format: str = ""
    header: str = ""
    columns: str = ""
    encoding: str = ""
    separator: str = ""
    sheet: str = ""

    def read_options(self, **more: object) -> ReadOptions:
        own = {field.name: getattr(self, field.name) for field in dataclasses.fields(FileSettings)}
        return ReadOptions.take(own | more)


@functools.cache
def say_what_was_read(path: str, *notes: str) -> None:
    """Prints the notes once, however often a command asks for its instances."""
    note(f"Read {path}: {'; '.join(notes)}")
