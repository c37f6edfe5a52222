"""From `--config=NAME:PRESET` to validated settings."""

import inspect
import runpy
from pathlib import Path
from typing import Any, TypeVar

import pydantic
from ml_collections import ConfigDict

from envs.validation import InputError, unknown
from experiments import configs
from experiments.cli.overrides import Overrides, apply_overrides

_T = TypeVar("_T")


def load_config(spec: str | None, overrides: Overrides, names: list[str]) -> ConfigDict:
    """Loads `aim:tuned` or `path/to/file.py:tuned`. Without a preset, the file's default.

    If the file's `get_config` has a parameter that is named after a field, it is told that
    field's override, so that other fields can follow it.
    """
    if not spec:
        raise InputError(f"--config is required, as in --config={names[0]}:smoke")
    name, preset = (spec, "") if spec.endswith(".py") or ":" not in spec else spec.rsplit(":", 1)
    if name.endswith(".py"):
        path = Path(name)
    elif name in names:
        path = Path(configs.__file__).with_name(f"{name.replace('-', '_')}.py")
    else:
        raise unknown("config", name, names)
    if not path.is_file():
        raise InputError(f"config file {path} does not exist")
    try:
        get_config = runpy.run_path(str(path))["get_config"]
        told = {k: v for k, v in overrides.items() if k in inspect.signature(get_config).parameters}
        config = ConfigDict(get_config(preset, **told) if preset else get_config(**told))
    except InputError:
        raise
    except Exception as error:  # the file is the user's code
        raise InputError(f"{path} gives no config: {type(error).__name__}: {error}") from None
    apply_overrides(config, overrides)
    return config


def validate(kind: type[_T], values: dict[str, Any], prefix: str = "config") -> _T:
    """Builds settings from nested values, or names the first that is wrong."""
    try:
        return pydantic.TypeAdapter(kind).validate_python(values)
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        key = ".".join([prefix, *_path_in(values, error["loc"])])
        if error["type"] == "value_error":
            raise InputError(f"{key}: {error['ctx']['error']}") from None
        if error["type"] == "unexpected_keyword_argument":
            raise InputError(f"{key} is not a known setting") from None
        given = "" if isinstance(error["input"], dict) else f"={error['input']}"
        reason = error["msg"].replace("Input should", "must")
        raise InputError(f"{key}{given}: {reason}") from None


def _path_in(values: Any, location: tuple[int | str, ...]) -> list[str]:
    """Drops the union tags that pydantic puts among the keys."""
    path = []
    for key in location:
        if isinstance(values, dict) and key in values:
            path.append(str(key))
            values = values[key]
    return path
