"""Validated, frozen settings, and the error that bad input raises."""

import contextlib
import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, TypeVar, dataclass_transform

import pydantic
from pydantic import Field

Json = dict[str, Any]  # Plain data, as a JSON object holds it.

_T = TypeVar("_T")
_MOST_TO_LIST = 30

# The upper bounds keep every product of two sizes that we index with inside an int32.
MOST_DAYS, MOST_PICKS = 10_000, 100_000_000
Count = Annotated[int, Field(ge=0, le=MOST_PICKS)]
Size = Annotated[int, Field(ge=1, le=100_000_000)]
Horizon = Annotated[int, Field(ge=1, le=MOST_DAYS)]
NodeCount = Annotated[int, Field(ge=2, le=10_000_000)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]


class InputError(ValueError):
    """Something that the user gave is wrong. The message is one line that names the cause."""


@dataclass_transform(frozen_default=True, kw_only_default=True)
def settings(cls: type[_T]) -> type[_T]:
    """Makes a frozen, hashable dataclass that checks its fields and refuses unknown ones."""
    config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False)
    return pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, config=config)  # type: ignore[return-value]


def validate(kind: type[_T], values: object, prefix: str = "config") -> _T:
    """Builds settings from nested values, or names the first value that is wrong."""
    with naming_bad_setting(prefix):
        return pydantic.TypeAdapter(kind).validate_python(values)


@contextlib.contextmanager
def naming_bad_setting(prefix: str = "") -> Iterator[None]:
    """Turns pydantic's report into one line about its first error."""
    try:
        yield
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        key = ".".join(filter(None, [prefix, *(k for k in error["loc"] if isinstance(k, str))]))
        if error["type"] == "value_error":
            raise InputError(f"{key}: {error['ctx']['error']}".removeprefix(": ")) from None
        if error["type"] == "unexpected_keyword_argument":
            raise InputError(f"{key} is not a known setting") from None
        if error["type"] == "missing":
            raise InputError(f"{key} has no default; give it one") from None
        given = "" if isinstance(error["input"], dict) else f"={error['input']}"
        reason = error["msg"].replace("Input should", "must")
        reason = re.sub("a valid integer.*", "a whole number", reason).partition(", unable")[0]
        raise InputError(f"{key}{given}: {reason}") from None


def flatten(tree: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The leaves of nested settings, under their dotted keys."""
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def unknown(what: str, given: str, known: Iterable[str], nearest: int = 1) -> InputError:
    """The error for a mistyped name, with the nearest known ones or else all of them."""
    names = list(known)
    cutoff = 0.6 if len(names) <= _MOST_TO_LIST and nearest == 1 else 0.0
    alike = " or ".join(map(repr, difflib.get_close_matches(given, names, nearest, cutoff)))
    hint = f"did you mean {alike}?" if alike else f"choose from {', '.join(names)}"
    return InputError(f"unknown {what} {given!r}; {hint}")
