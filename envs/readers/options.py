"""What a user may say about a file, where its contents leave a doubt."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from envs.readers.columns import ROLES
from envs.support.validation import InputError, unknown

NETWORK_FORMATS = (
    *("edges", "adjacency-list", "matrix", "networkx"),
    *("matrix-market", "pajek", "gml", "graphml", "gexf"),
)
MAP_FORMATS = ("places", "geojson", "tsplib", "solomon", "chao", "tsiligirides")
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}

_OTHER_NAMES = {"vrplib": "tsplib", "oplib": "tsplib", "mtx": "matrix-market"}
_NO_HEADER, _FIRST_ROW = ("0", "no", "none", "false"), ("yes", "true")


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    """Each is a flag and a keyword of the same name. None leaves the matter to the file."""

    undirected: bool = False  # whatever the file says
    # A column's or an attribute's name, one number for all arcs, or "in-degree".
    probability: str | float | None = None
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
        if not (self._header_text.isdecimal() or self._header_text in _NO_HEADER + _FIRST_ROW):
            raise InputError(f"header={self.header}: must be yes, no, or the number of its line")
        for role in self.named_columns.keys() - ROLES.keys():
            raise unknown("kind of column", role, ROLES)

    @classmethod
    def take(cls, options: dict[str, Any]) -> Self:
        """Removes its own keywords from the others."""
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
    def no_header(self) -> bool:
        return self._header_text in _NO_HEADER

    @property
    def header_line(self) -> int | None:
        """The header is the first row from this line on."""
        if self.header is None or self.no_header:
            return None
        return 1 if self._header_text in _FIRST_ROW else int(self._header_text)

    @property
    def named_columns(self) -> dict[str, str]:
        """For each role that the user has settled: a column's name or number, or "" for none."""
        pairs: list[Any] = []
        if isinstance(self.columns, Mapping):
            pairs = list(self.columns.items())
        elif self.columns:
            given = self.columns
            parts = given.split(",") if isinstance(given, str) else list(map(str, given))
            pairs = [part.split("=", 1) for part in parts]
            if len(parts) == 2 and not any("=" in part for part in parts):
                pairs = list(zip(("from", "to"), parts, strict=True))
            if any(len(pair) != 2 for pair in pairs):
                raise InputError(f"columns={given}: write them as in from=mentor,to=3")
        named = {str(role).strip().casefold(): str(column).strip() for role, column in pairs}
        if len(named) < len(pairs):
            raise InputError(f"columns={self.columns}: one kind of column is given twice")
        if self.constant is None and self.probability not in (None, "in-degree"):
            named["probability"] = str(self.probability)
        return named

    @property
    def _header_text(self) -> str:
        return "yes" if self.header is None else str(self.header).strip().casefold()[:12]


DEFAULTS = ReadOptions()
