"""A result of the tables."""

from envs.support.migrations.configs import migrate_goalzero_config, nested, released_defaults
from envs.support.validation import Json, flatten


def migrate_result(result: Json) -> Json:
    """A result of format 1, which held only the settings that differed from the defaults."""
    kind, method, problem = result["versions"]
    if kind == "arl-train":
        defaults = released_defaults()["plan" if method == "plan" else "arl"]
    else:
        defaults = {"env": released_defaults()["problems"][problem]}
        defaults |= released_defaults()["goalzero"] if kind == "goalzero-train" else {}
    config = nested([*flatten(defaults), *result["settings"].items()])
    if method == "plan":  # The tables' play data has no noise, so this does not act on it.
        config["options"]["significance"] = 4.0
    if kind == "goalzero-train":
        config = migrate_goalzero_config(config)
        method = config["agent"]
        if "twins_below" in config:  # At these values, neither acts on the tables' problems.
            config |= {"twins_below": 0.5, "shortcuts_above": 100}
    versions = {name: number for name, number in result["versions"].items() if number != 1}
    cell = {"method": method, "versions": versions, "data": result["data"], "config": config}
    return {"format": 2, "name": result["name"], "cell": cell, "seeds": result["seeds"]}
