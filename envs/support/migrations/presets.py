"""How the presets have changed, so that an earlier run's own command still resumes it."""

from envs.support.validation import Json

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
