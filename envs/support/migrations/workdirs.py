"""A workdir's header, weights and checkpoints, and an agent that ships or is embedded."""

import numpy as np

from envs.support.migrations.configs import (
    ROLLOUT_AGENTS,
    migrate_goalzero_config,
    nested,
    with_released_defaults,
)
from envs.support.validation import Json, flatten


def migrate_header(header: Json) -> Json:
    """The config.json of a workdir of format 1 or 2."""
    migrated = header | {"first_format": header["format"]}
    config = header["config"]
    if header["kind"] == "arl-train":
        defaults = "plan" if config.get("agent") == "plan" else "arl"
        return migrated | {"config": nested(with_released_defaults(defaults, config).items())}
    if header["kind"] != "goalzero-train":
        return migrated
    migrated["config"] = migrate_goalzero_config(config)
    old = with_released_defaults("goalzero", config)
    has_subgoals = migrated["config"]["agent"] in ("goalzero", "subgoal-dqn")
    if has_subgoals and (old["high.shaping"] or old["search.detours"]):
        migrated["cannot_resume"] = "GoalZero no longer has high.shaping and search.detours"
    return migrated


def migrate_weights(header: Json, weights: Json) -> Json:
    """One seed's weights of format 1 or 2. `header` has already been migrated."""
    if header["kind"] == "arl-train":
        return _arl_weights(header["config"], weights)
    return _goalzero_weights(header["config"]["agent"], weights)


def migrate_checkpoint(header: Json, content: Json) -> Json:
    """A checkpoint of format 1 or 2. Its arrays are stacked over the seeds."""
    migrate_state = _goalzero_state if header["kind"] == "goalzero-train" else _arl_state
    return content | {
        "states": migrate_state(header["config"], content["states"]),
        "kept": content["kept"] | {"weights": migrate_weights(header, content["kept"]["weights"])},
    }


def migrate_agent(stored: Json) -> Json:
    """An agent of format 1, as the package or a campaign holds it."""
    config = migrate_goalzero_config(stored["config"])
    weights = _goalzero_weights(config["agent"], stored["weights"])
    return stored | {"config": config, "weights": weights, "even_budgets": False}


# Until format 3, these agents stored GoalZero's whole world model, and the schedule was in it.
_HIGH_WEIGHTS = {
    "even-learned": {"embeddings"},
    "subgoal-dqn": {"encoder", "embeddings", "budget_head", "critic_head"},
    "budget-schedule": {"encoder", "embeddings", "value_head"},
}
_DECISION_KEYS = {
    "rival": "other_subgoal",
    "rival_duration": "other_duration",
    "best_evening": "best_afterstate",
}
_SEARCH_TARGET = ("best_subgoal", "best_budget", "best_afterstate")
# What a decision holds besides its subgoal and its budget.
_DECISIONS = {
    "goalzero": ("policy", "value", "other_subgoal", "other_duration"),
    "subgoal-dqn": ("value",),
    "even-learned": (),
    "ws-option": ("summary",),
    **dict.fromkeys(ROLLOUT_AGENTS, _SEARCH_TARGET),
}


def _goalzero_weights(agent: str, weights: Json) -> Json:
    if agent not in _HIGH_WEIGHTS:
        return weights
    high = weights["high"]["params"]
    migrated = weights | {"high": {"params": _only(high, _HIGH_WEIGHTS[agent])}}
    return migrated | {"schedule": high["pace"]} if agent == "budget-schedule" else migrated


def _goalzero_state(config: Json, state: Json) -> Json:
    agent, migrated = config["agent"], _only(state, state.keys() - {"shaping"})
    if agent in _HIGH_WEIGHTS:
        migrated["high"] = _pruned_learner(state["high"], _HIGH_WEIGHTS[agent])
    if agent == "even-learned":
        migrated["high"]["optimiser_state"] = {}
    elif state.get("high") and agent not in ("goalzero", "subgoal-dqn"):
        optimiser = migrated["high"]["optimiser_state"]
        if "2" not in optimiser:  # `budget.apart` nested it, also for agents that now lack that.
            migrated["high"]["optimiser_state"] = {"0": {}, "1": {}, "2": optimiser["1"]["1"]}
    if agent == "budget-schedule":
        migrated["schedule"] = state["high"]["weights"]["params"]["pace"]
    if agent in _DECISIONS:
        games = _renamed(state["replay"]["games"], {"mornings": "states"})
        decisions = _renamed(games["decisions"], _DECISION_KEYS)
        kept = _DECISIONS[agent]
        if agent == "budget-schedule" and config["search"]["considered"] == 1:
            is_patient = (
                config["high"]["subgoals"] > 1 and config["high"]["differ_in"] == "patience"
            )
            kept = kept if is_patient else ()  # Without search or patience, it learns no values.
        games["decisions"] = _only(decisions, {"subgoal", "budget", *kept})
        migrated["replay"] = state["replay"] | {"games": games}
    return migrated


def _pruned_learner(learner: Json, heads: set[str]) -> Json:
    """Adam's moments are flat vectors over all the weights, in the order of their sorted keys."""
    leaves = sorted(flatten(learner["weights"]["params"]), key=lambda leaf: leaf[0].split("."))
    stays = np.concatenate([np.full(a[0].size, key.split(".")[0] in heads) for key, a in leaves])

    def pruned(state: Json) -> Json:
        if "mu" in state:
            return state | {name: state[name][:, stays] for name in ("mu", "nu")}
        return {
            key: pruned(part) if isinstance(part, dict) else part for key, part in state.items()
        }

    return {
        "weights": {"params": _only(learner["weights"]["params"], heads)},
        "target_weights": {"params": _only(learner["target_weights"]["params"], heads)},
        "optimiser_state": pruned(learner["optimiser_state"]),
    }


def _arl_weights(config: Json, weights: Json) -> Json:
    """Format 3 stores landmarks only with graph search, and renames `plan`'s repertoire."""
    migrated = _renamed(weights, {"repertoire": "structure"})
    if not config.get("graph_search", {}).get("enabled"):
        migrated.pop("landmarks", None)
    if structure := migrated.get("structure"):  # Until format 3, `plan` took data to be exact.
        migrated["structure"] = structure | {"noise": np.zeros_like(structure["unit"])}
    return migrated


def _arl_state(config: Json, state: Json) -> Json:
    migrated = _renamed(state, {"slow_params": "target_params"})
    return migrated | {"weights": _arl_weights(config, state["weights"])}


def _renamed(values: Json, names: dict[str, str]) -> Json:
    return {names.get(key, key): value for key, value in values.items()}


def _only(values: Json, keys: set[str]) -> Json:
    return {key: value for key, value in values.items() if key in keys}
