"""What a user may say about a file, where its contents leave a doubt."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, Self

from envs.readers.columns import ROLES
from envs.support.progress import note
from envs.support.validation import InputError, settings, unknown

NETWORK_FORMATS = (
    *("edges", "adjacency-list", "matrix", "networkx"),
    *("matrix-market", "pajek", "gml", "graphml", "gexf"),
)
MAP_FORMATS = ("places", "geojson", "tsplib", "solomon", "toptw", "chao", "tsiligirides")
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}

_OTHER_NAMES = {"vrplib": "tsplib", "oplib": "tsplib", "mtx": "matrix-market"}
_HEADER_LINES = {"yes": "1", "true": "1", "no": "0", "none": "0", "false": "0"}


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    """Each field is a flag and a keyword of the same name. None leaves the matter to the file."""

    undirected: bool = False  # whatever the file says
    probability: str | float | None = None  # a column or attribute, a number, or "in-degree"
    format: str | None = None
    header: str | int | None = None  # its line, or yes or no
    columns: str | Mapping[str, str | int] | None = None  # as in from=mentor,to=3
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None  # of a workbook

    def __post_init__(self) -> None:
        if self.constant is not None and not 0 <= self.constant <= 1:
            raise InputError(f"the probability {self.probability} is not from 0 to 1")
        if self.form not in (None, *NETWORK_FORMATS, *MAP_FORMATS):
            raise unknown("format", str(self.format), NETWORK_FORMATS + MAP_FORMATS)
        if self.delimiter and (len(str(self.delimiter)) > 1 or self.delimiter in '"\r\n'):
            raise unknown("separator", str(self.separator), SEPARATORS)
        if self.header is not None and self.header_line is None:
            raise InputError(f"header={self.header}: must be yes, no, or the number of its line")
        for role in self.named_columns.keys() - ROLES.keys():
            raise unknown("kind of column", role, ROLES)

    @classmethod
    def take(cls, options: dict[str, Any]) -> Self:
        """Removes the reading options from a dict of keywords, and returns them."""
        names = [field.name for field in dataclasses.fields(cls) if field.name in options]
        given = {name: options.pop(name) for name in names}
        return cls(**{name: value for name, value in given.items() if value not in (None, "")})

    def refuse(self, names: list[str], what: str) -> None:
        """Raises an error if one of these options was given."""
        for name in names:
            if getattr(self, name) is not getattr(ReadOptions, name):
                raise InputError(f"the option {name} does not apply to {what}")

    @property
    def constant(self) -> float | None:
        """The probability of every tie, if the user gave one number."""
        try:
            return None if self.probability is None else float(self.probability)
        except ValueError:
            return None

    @property
    def form(self) -> str | None:
        name = str(self.format or "").casefold()
        return _OTHER_NAMES.get(name, name) or None

    @property
    def delimiter(self) -> str | None:
        return SEPARATORS.get(str(self.separator), self.separator)

    @property
    def header_line(self) -> int | None:
        """The header is the first row from this line on. Line 0 means that there is no header."""
        said = str(self.header).strip().casefold()[:12]
        line = _HEADER_LINES.get(said, said)
        return int(line) if self.header is not None and line.isdecimal() else None

    @property
    def named_columns(self) -> dict[str, str]:
        """The column that the user gave for each role. An empty name leaves the role out."""
        given = self.columns or {}
        pairs: Any = given.items() if isinstance(given, Mapping) else _column_pairs(given)
        named = {str(role).strip().casefold(): str(column).strip() for role, column in pairs}
        if len(named) < len(pairs):
            raise InputError(f"columns={self.columns}: one kind of column is given twice")
        if self.constant is None and self.probability not in (None, "in-degree"):
            named["probability"] = str(self.probability)
        return named


def _column_pairs(given: str | list[object]) -> list:
    parts = given.split(",") if isinstance(given, str) else list(map(str, given))
    if all("=" in part for part in parts):
        return [part.split("=", 1) for part in parts]
    if len(parts) != 2 or "=" in "".join(parts):
        raise InputError(f"columns={given}: write them as in from=mentor,to=3")
    return [("from", parts[0]), ("to", parts[1])]


DEFAULTS = ReadOptions()


@settings
class FileSettings:
    """The same options as fields of a problem's config, where an empty one is not given."""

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
