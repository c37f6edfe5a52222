"""Every migration of stored data, as functions on plain dicts.

| Stored thing                        | Format | Earlier formats             |
| ----------------------------------- | ------ | --------------------------- |
| A workdir, its weights, checkpoints | 3      | 1 (56b744d), 2 (139f6e0)    |
| An agent that ships or is embedded  | 2      | 1 (both releases)           |
| A result of the tables              | 2      | 1 (both releases)           |
| A campaign                          | 3      | 1 (56b744d), 2 (139f6e0)    |

Nothing here may depend on today's defaults, since those can change. `released_defaults.json` holds
the defaults of 139f6e0, which include those of 56b744d.
"""

import functools
import json
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from envs.support.validation import Json, flatten

# Workdirs.


def migrate_header(header: Json) -> Json:
    """The config.json of a workdir of format 1 or 2."""
    migrated = header | {"first_format": header["format"]}
    config = header["config"]
    if header["kind"] == "arl-train":
        defaults = "plan" if config.get("agent") == "plan" else "arl"
        return migrated | {"config": _nested(_with_released_defaults(defaults, config).items())}
    if header["kind"] != "goalzero-train":
        return migrated
    migrated["config"] = migrate_goalzero_config(config)
    old = _with_released_defaults("goalzero", config)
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


_PRESETS_CHANGED_SINCE_2 = (
    *("search.scale_q", "search.considered", "high.errors", "ws_option.own_target"),
    *("budget.apart", "budget.clip_prior", "budget.batch"),
    *("low.keep_subgoal", "low.copy_every", "low.torso.reach_last"),
    *("twins_below", "shortcuts_above"),
)
_PRESETS_CHANGED_SINCE_1 = (
    *("budget.share", "low.sees_globals", "low.optimiser.learning_rate", "low.batch"),
    *("eval.every", "eval.validation_episodes"),
)
_ARL_PRESETS_CHANGED_SINCE_2 = (
    *(f"{net}_net.{size}" for net in ("value", "actor", "option") for size in ("width", "layers")),
    *(f"{net}.relu" for net in ("value_net", "actor_net", "option_net", "distance.net")),
    *("batch", "learning_rate", "target_rate", "train.epochs", "train.updates", "eval.every"),
    *("distance.enabled", "distance.size", "waves.count", "waves.frequency", "step_units"),
    *("goal_direction", "critic_through_value", "one_value", "value_steps", "discount"),
    *("value_scale", "high_actor.alpha", "low_actor.alpha", "lookahead", "jitter"),
    *("actor_goals.trajectory", "actor_goals.random", "waypoint_steps", "option_size"),
    *("rests.enabled", "expectile", "final_rate", "weight_decay"),
    *(f"graph_search.{name}" for name in ("enabled", "states", "edge_length", "reach")),
)


def presets_changed_since(header: Json) -> tuple[str, ...]:
    """The settings in which some preset has changed since the release that began this run."""
    if "first_format" not in header:
        return ()
    if header["config"].get("agent") == "plan":
        return ("options.significance",)
    if header["kind"] == "arl-train":
        task, search = header["config"]["task"], header["config"].get("graph_search", {})
        is_giant = task.startswith(("pointmaze-giant", "antmaze-giant"))
        is_cpu_plus = "-play-" in task and search.get("enabled")
        return _ARL_PRESETS_CHANGED_SINCE_2 if is_giant or is_cpu_plus else ()
    since_1 = _PRESETS_CHANGED_SINCE_1 if header["first_format"] == 1 else ()
    return _PRESETS_CHANGED_SINCE_2 + since_1


# Campaigns.


def migrate_campaign(content: Json) -> Json:
    """Each `model` is already unpacked. An embedded agent has a version of its own."""
    if content["format"] == 3:
        return content
    content, model = dict(content), dict(content["model"])
    if content["format"] == 1:
        # Its only events were days, and a map without a budget stored one of all its places.
        content["events"] = [{"day": day} for day in content.pop("days")]
        all_places = model["budget"] == len(content["labels"]) - 1
        model["uncapped"] = content["problem"] == "sop" and all_places
    # Format 1 did not record this, so neither does such a file that was saved again as format 2.
    if content["problem"] == "aim" and "by_in_degree" not in model:
        in_degrees = np.bincount(model["heads"])[model["heads"]]
        model["by_in_degree"] = np.allclose(model["probabilities"] * in_degrees, 1)
    events = [dict(event) for event in content["events"]]
    # Today's suggestion was kept apart from the plans.
    if "suggestion" in content:
        (events[-1] if events else content)["plan"] = [content.pop("suggestion")]
    for event in events:
        if "amendment" in event:
            event["amendment"] = event["amendment"] | {"changed": []}
            event["model"] = _with_one_window(event["model"])
    if model.get("shift", (0, 0))[1] > 24 * 60:  # only a benchmark's day was so long
        model["daily_hours"] = False
    return content | {"format": 3, "model": _with_one_window(model), "events": events}


def _with_one_window(model: Json) -> Json:
    """Until format 3, a place had one opening time and one closing time."""
    return model | {name: model[name][:, None] for name in ("open", "close") if name in model}


# The configs of goalzero-train. Until format 3, all its agents shared one config.

_HEADS = "latent|hidden|reward_unit|updates|batch|optimiser"
_HIGH = f"{_HEADS}|encoder|subgoal_size"
_STEP_MODEL = f"{_HEADS}|reward_bins|unroll|consistency_weight"
_MUZERO = f"{_STEP_MODEL}|subgoals|td_steps|value_weight"
_EXPLORING = "torso|updates|batch|optimiser|.*epsilon.*|target_rate|copy_every|replay_picks"
_TREE_SEARCH = "search.(?!detours).*"
_HIERARCHICAL, _FLAT = "train|low", "train.(epochs|games|discount)"
_ROLLOUT = (
    f"{_HIERARCHICAL}|high.({_HIGH}|subgoals|differ_in|value_weight|target_rollouts|target_rate)"
    "|search.(simulations|considered|value_nats)"
)
# Patterns for the keys and the sections that each agent keeps.
_FIELDS = {
    "goalzero": f"{_HIERARCHICAL}|high.(?!shaping).*|geometry|{_TREE_SEARCH}|budget",
    "subgoal-dqn": f"{_HIERARCHICAL}|high.({_HIGH}|subgoals)|budget",
    "even-learned": f"{_HIERARCHICAL}|high.(subgoals|subgoal_size)|budget.(prior|span)",
    "ws-option": f"{_HIERARCHICAL}|high.({_HIGH}|shaping)|budget.span|ws_option",
    "flat-dqn": f"{_FLAT}|low.({_EXPLORING}|hidden)",
    "flat-muzero": f"{_FLAT}|high.({_MUZERO})|{_TREE_SEARCH}|low.(torso|replay_picks)",
    "director": f"{_FLAT}|high.({_STEP_MODEL})|low.({_EXPLORING})|director",
    "ga": "train.(epochs|games)|genetic",
    "rollout-search": f"{_ROLLOUT}|search.(uniform_mix|exploration)",
    "even-patient": f"{_ROLLOUT}|search.(uniform_mix|exploration)",
    "budget-schedule": f"{_ROLLOUT}|schedule",
}
_ROLLOUT_KEYS = {
    "rehearsal.subgoals": "high.subgoals",
    "rehearsal.differ_in": "high.differ_in",
    "rehearsal.target_nights": "high.target_rollouts",
    "rehearsal.considered": "search.considered",
    "rehearsal.value_nats": "search.value_nats",
    "search.detours": "search.exploration",
    "budget.target_rate": "high.target_rate",
    "budget.warmup_epochs": "schedule.warmup_epochs",
    "pace.noise": "schedule.noise",
    "pace.final_noise": "schedule.final_noise",
    "pace.rate": "schedule.rate",
}
_ROLLOUT_AGENTS = ("rollout-search", "even-patient", "budget-schedule")


def migrate_goalzero_config(config: Json) -> Json:
    """Names the agent that the old settings made, and keeps the fields that it reads."""
    values = _with_released_defaults("goalzero", config)
    agent = values["agent"] = _agent_of(values)
    values["low.sees_budget"] = agent not in _ROLLOUT_AGENTS or values["low.look_ahead"]
    if agent in _ROLLOUT_AGENTS:
        values |= {new: values[old] for old, new in _ROLLOUT_KEYS.items()}
    elif values["search.kind"] == "rehearsal":  # Flat MuZero took this for Gumbel search.
        values["search.kind"] = "gumbel"
    kept = re.compile(rf"(agent|{_FIELDS[agent]})(\..*)?")
    own = _nested((key, value) for key, value in values.items() if kept.fullmatch(key))
    if agent in ("rollout-search", "even-patient"):
        own |= {"twins_below": 0.0, "shortcuts_above": 0}  # These are off, as they did not exist.
    return own | {name: config[name] for name in ("env", "train_env", "eval") if name in config}


def _agent_of(values: Json) -> str:
    agent, search = values["agent"], values["search.kind"]
    if agent == "even-learned" and search == "rehearsal":
        return "even-patient"
    if agent == "goalzero" and search == "rehearsal":
        return "budget-schedule" if values["pace.learned"] else "rollout-search"
    return "subgoal-dqn" if agent == "goalzero" and search == "dqn" else agent


# The weights and checkpoints of goalzero-train.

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
    **dict.fromkeys(_ROLLOUT_AGENTS, _SEARCH_TARGET),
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


# The weights and checkpoints of arl-train.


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


# The results of the tables.


def migrate_result(result: Json) -> Json:
    """A result of format 1, which held only the settings that differed from the defaults."""
    kind, method, problem = result["versions"]
    if kind == "arl-train":
        defaults = _released_defaults()["plan" if method == "plan" else "arl"]
    else:
        defaults = {"env": _released_defaults()["problems"][problem]}
        defaults |= _released_defaults()["goalzero"] if kind == "goalzero-train" else {}
    config = _nested([*flatten(defaults), *result["settings"].items()])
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


# The fields that ARL's agents have gained, with the values at which they act as they did before.
_ARL_FIELDS_SINCE_2 = {
    **{f"{net}.relu": False for net in ("value_net", "actor_net", "option_net", "distance.net")},
    "target_option": True,
    "lookahead": 0,
    "jitter": 0,
    "step_units": False,
    "distance": {"enabled": False, "net": {"width": 64, "layers": 2}, "size": 16},
    "waves": {"count": 0, "frequency": 0.35},
    "goal_direction": False,
    "critic_through_value": False,
    "one_value": False,
    "weight_decay": 0.0,
    "rests": {"enabled": False, "steps": 10, "discount": 0.9, "modes": 12, "chunk": 4, "gain": 1.3}
    | {"option_noise": 0.3, "state_noise": 0.3},
}
_PLAN_FIELDS_SINCE_2 = {
    "options": {"fast": 0.1, "significance": 0.0},
    "discovery": {
        "together": 0.7,
        "sweep": 0.2,
        "body_share": 0.8,
        "frame_error": 0.15,
        "agreement": 0.5,
    },
    "sensor_noise": 0.0,
}


@functools.cache
def _released_defaults() -> Json:
    defaults = json.loads(Path(__file__).with_name("released_defaults.json").read_bytes())
    for family, gained in (("arl", _ARL_FIELDS_SINCE_2), ("plan", _PLAN_FIELDS_SINCE_2)):
        defaults[family] = _nested([*flatten(defaults[family]), *flatten(gained)])
    return defaults


def _with_released_defaults(family: str, config: Json) -> Json:
    """The config's values by dotted key. A field that it lacks gets the released default."""
    return dict(flatten(_released_defaults()[family])) | dict(flatten(config))


def _renamed(values: Json, names: dict[str, str]) -> Json:
    return {names.get(key, key): value for key, value in values.items()}


def _only(values: Json, keys: set[str]) -> Json:
    return {key: value for key, value in values.items() if key in keys}


def _nested(leaves: Iterable[tuple[str, object]]) -> Json:
    tree: Json = {}
    for key, value in leaves:
        *sections, name = key.split(".")
        branch = tree
        for section in sections:
            branch = branch.setdefault(section, {})
        branch[name] = value
    return tree
