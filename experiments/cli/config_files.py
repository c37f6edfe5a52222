"""From `--config=NAME:PRESET` to nested values."""

import importlib
import inspect
from collections.abc import Mapping

from ml_collections import ConfigDict

from envs.support.user_code import load_module
from envs.support.validation import InputError, Json, unknown
from experiments.cli.overrides import Overrides, apply_overrides


def load_config(spec: str | None, overrides: Overrides, names: list[str]) -> Json:
    """Loads `aim:tuned` or `path/to/file.py:tuned`. Without a preset, the file's default."""
    if not spec:
        raise InputError(f"--config is required, as in --config={names[0]}:smoke")
    name, preset = split_spec(spec)
    if not name.endswith(".py") and name not in names:
        raise unknown("config", name, names)
    config = call_config_file(name, preset, overrides)
    apply_overrides(config, overrides)
    return config


def split_spec(spec: str) -> tuple[str, str]:
    name, _, preset = spec.rpartition(":")
    return (spec, "") if spec.endswith(".py") or not name else (name, preset)


def call_config_file(name: str, preset: str, known: Mapping[str, object]) -> Json:
    """`name` is the path of a file, or the name of one of ours.

    A parameter of its `get_config` gets the `known` value of that name, such as the override of a
    field, so that other fields can follow it.
    """
    module = load_module(name) if name.endswith(".py") else importlib.import_module(own_file(name))
    if not callable(get_config := getattr(module, "get_config", None)):
        raise InputError(f"{name} has no function get_config")
    told = {k: v for k, v in known.items() if k in inspect.signature(get_config).parameters}
    return ConfigDict(get_config(*filter(None, [preset]), **told)).to_dict()


def own_file(name: str) -> str:
    return f"experiments.configs.{name.replace('-', '_')}"
