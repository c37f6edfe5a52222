"""Migrations of the workdirs of `arl-train`, from formats 1 and 2 to format 3."""

from envs.support.validation import Json


def weights_to_3(config: Json, weights: Json) -> Json:
    """Format 3 stores landmarks only with graph search, and renames `plan`'s repertoire."""
    migrated = _renamed(weights, "repertoire", "structure")
    if not config.get("graph_search", {}).get("enabled"):
        migrated.pop("landmarks", None)
    return migrated


def state_to_3(config: Json, state: Json) -> Json:
    migrated = _renamed(state, "slow_params", "target_params")
    return migrated | {"weights": weights_to_3(config, state["weights"])}


def _renamed(values: Json, old: str, new: str) -> Json:
    return {new if key == old else key: value for key, value in values.items()}
