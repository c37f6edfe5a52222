"""Migrations of the tables' stored results."""

import functools
import json
from pathlib import Path

from envs.support.migrations import migrate_goalzero_config
from envs.support.validation import Json


def migrate_result(content: Json) -> Json:
    """Format 1 held only the settings that differed from its release's defaults."""
    if content["format"] != 1:
        return content
    kind, method, problem = content["versions"]
    defaults = json.loads(Path(__file__).with_name("released_defaults.json").read_bytes())
    if kind == "arl-train":
        config = defaults["plan" if method == "plan" else "arl"]
    else:
        config = {"env": defaults["problems"][problem]}
        config |= defaults["goalzero"] if kind == "goalzero-train" else {}
    for key, value in content["settings"].items():
        *groups, name = key.split(".")
        functools.reduce(dict.__getitem__, groups, config)[name] = value
    if kind == "goalzero-train":
        config = migrate_goalzero_config(config)
        method = config["agent"]
    versions = {name: number for name, number in content["versions"].items() if number != 1}
    cell = {"method": method, "versions": versions, "data": content["data"], "config": config}
    return {"format": 2, "name": content["name"], "cell": cell, "seeds": content["seeds"]}
