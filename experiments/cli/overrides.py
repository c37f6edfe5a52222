"""`--config.key=value` on a ConfigDict.

ml_collections has flags for this, but they answer a mistyped key with a traceback, let a mistyped
value pass, and read `--config.flag false` as true.
"""

from collections.abc import Iterator
from typing import Any

from ml_collections import ConfigDict

from envs.validation import InputError, unknown

Overrides = dict[str, str]

_PREFIX = "--config."
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def split_overrides(arguments: list[str]) -> tuple[list[str], Overrides]:
    """Separates the overrides from the other arguments."""
    others, overrides, pending = [], {}, arguments[::-1]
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
        overrides[key] = value
    return others, overrides


def apply_overrides(config: ConfigDict, overrides: Overrides) -> None:
    """Reads each value as the type of the one that it replaces."""
    current = dict(flatten(config.to_dict()))
    for key, text in overrides.items():
        if key not in current:
            raise unknown("config key", key, current)
        config.update_from_flattened_dict({key: _convert(key, text, current[key])})


def flatten(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The leaves under their dotted keys."""
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _convert(key: str, text: str, like: Any) -> Any:
    try:
        if isinstance(like, bool):
            return _BOOLEANS[text.lower()]
        if isinstance(like, int):
            if not float(text).is_integer():
                raise ValueError(text)
            return int(float(text))
        return float(text) if isinstance(like, float) else text
    except (KeyError, ValueError):
        expected = {bool: "true or false", int: "a whole number", float: "a number"}[type(like)]
        raise InputError(f"config.{key} must be {expected}, not {text!r}") from None
