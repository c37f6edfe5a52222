"""A preset lists only what it changes from the defaults, which are the papers' settings."""

import dataclasses
from typing import Any

from ml_collections import ConfigDict

from envs.support.validation import unknown
from experiments.runner.job import Settings

Changes = dict[str, Any]  # The keys are dotted, as in `low.batch`.


def build(
    defaults: Settings, presets: dict[str, Changes], preset: str, *more: Changes
) -> ConfigDict:
    if preset not in presets:
        raise unknown("preset", preset, presets)
    config = ConfigDict(dataclasses.asdict(defaults))
    config.lock()
    for changes in (presets[preset], *more):
        config.update_from_flattened_dict(changes)
    return config
