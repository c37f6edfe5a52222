"""From `--config=NAME:PRESET` to nested values."""

import inspect
import runpy
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from envs.support.validation import InputError, unknown
from experiments import configs
from experiments.cli.overrides import Overrides, apply_overrides


def load_config(spec: str | None, overrides: Overrides, names: list[str]) -> dict[str, Any]:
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
        config = ConfigDict(get_config(preset, **told) if preset else get_config(**told)).to_dict()
    except InputError:
        raise
    except Exception as error:  # the file is the user's code
        raise InputError(f"{path} gives no config: {type(error).__name__}: {error}") from None
    apply_overrides(config, overrides)
    return config
