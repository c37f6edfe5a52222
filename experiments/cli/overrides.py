"""Applies `--config.key=value` flags to nested settings.

ml_collections has flags for this, but they answer a mistyped key with a traceback, let a mistyped
value pass, and read `--config.flag false` as true.
"""

import contextlib
import functools
import operator

from envs.support.progress import note
from envs.support.validation import InputError, Json, flatten, unknown

Overrides = dict[str, str]

_PREFIX = "--config."


def split_overrides(arguments: list[str]) -> tuple[list[str], Overrides]:
    """Separates the overrides from the other arguments."""
    overrides: Overrides = {}
    others, pending = [], arguments[::-1]
    while pending:
        argument = pending.pop()
        if not argument.startswith(_PREFIX):
            others.append(argument)
            continue
        key, equals, value = argument.removeprefix(_PREFIX).partition("=")
        if not equals:
            if not pending or pending[-1].startswith("--"):
                raise InputError(f"{argument} needs a value, as in {argument}=VALUE")
            value = pending.pop()
        if overrides.get(key, value) != value:
            note(f"warning: {_PREFIX}{key} is given twice; the last counts: {value}")
        overrides[key] = value
    return others, overrides


def apply_overrides(values: Json, overrides: Overrides) -> None:
    """Puts each text in its place. Validation then converts it to the type of its field."""
    current = dict(flatten(values))
    for key, text in overrides.items():
        if key not in current:
            raise unknown("config key", key, current)
        *sections, name = key.split(".")
        section = functools.reduce(operator.getitem, sections, values)
        section[name] = text
        if isinstance(current[key], tuple | list):
            section[name] = [part.strip() for part in text.strip("()[]").split(",") if part.strip()]
        elif type(current[key]) is int and "e" in text.lower():  # pydantic refuses "1e6".
            with contextlib.suppress(ValueError):
                section[name] = float(text)
