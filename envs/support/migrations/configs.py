"""The configs of earlier releases. Until format 3, all agents of goalzero-train shared one."""

import functools
import json
import re
from collections.abc import Iterable
from pathlib import Path

from envs.support.validation import Json, flatten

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
ROLLOUT_AGENTS = ("rollout-search", "even-patient", "budget-schedule")


def migrate_goalzero_config(config: Json) -> Json:
    """Names the agent that the old settings made, and keeps the fields that it reads."""
    values = with_released_defaults("goalzero", config)
    agent = values["agent"] = _agent_of(values)
    values["low.sees_budget"] = agent not in ROLLOUT_AGENTS or values["low.look_ahead"]
    if agent in ROLLOUT_AGENTS:
        values |= {new: values[old] for old, new in _ROLLOUT_KEYS.items()}
    elif values["search.kind"] == "rehearsal":  # Flat MuZero took this for Gumbel search.
        values["search.kind"] = "gumbel"
    kept = re.compile(rf"(agent|{_FIELDS[agent]})(\..*)?")
    own = nested((key, value) for key, value in values.items() if kept.fullmatch(key))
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
    "low_level": {"harmonics": 4},
    "model": {"bystanders": True},
    "sensor_noise": 0.0,
}


@functools.cache
def released_defaults() -> Json:
    defaults = json.loads(Path(__file__).with_name("released_defaults.json").read_bytes())
    for family, gained in (("arl", _ARL_FIELDS_SINCE_2), ("plan", _PLAN_FIELDS_SINCE_2)):
        defaults[family] = nested([*flatten(defaults[family]), *flatten(gained)])
    return defaults


def with_released_defaults(family: str, config: Json) -> Json:
    """The config's values by dotted key. A field that it lacks gets the released default."""
    return dict(flatten(released_defaults()[family])) | dict(flatten(config))


def nested(leaves: Iterable[tuple[str, object]]) -> Json:
    tree: Json = {}
    for key, value in leaves:
        *sections, name = key.split(".")
        branch = tree
        for section in sections:
            branch = branch.setdefault(section, {})
        branch[name] = value
    return tree
