"""ARL and its baselines on OGBench. What a preset holds depends on `--config.task`."""

from ml_collections import ConfigDict

from envs.ogbench.tasks import Task, find_task
from envs.support.validation import InputError, unknown
from experiments.arl_runs.config import NO_TASK, PlanRunConfig, RunConfig
from experiments.configs.presets import Changes, build


def _nets(width: int, layers: int) -> Changes:
    return {
        f"{net}.{field}": size
        for net in ("value_net", "actor_net", "option_net")
        for field, size in (("width", width), ("layers", layers))
    }


def _table_6(task: Task) -> Changes:
    """The defaults are Table 5. The smaller tasks, which the paper lacks, follow their family."""
    if not task.is_maze:
        return {
            "discount": 0.99,
            "flat_actor.alpha": 1.0,
            "high_actor.loss": "ddpgbc",
            "high_actor.alpha": 0.1,
        }
    if task.family == "humanoidmaze":
        return {"discount": 0.999, "waypoint_steps": 100}
    return {"discount": 0.995 if "giant" in task.name else 0.99}


_SMALL: Changes = _nets(64, 2) | {
    "batch": 256,
    "learning_rate": 1e-3,
    "final_rate": 0.1,
    "target_rate": 0.05,
    "standardise": True,
    "value_scale": 10.0,
    "train.epochs": 20,
    "train.updates": 500,
    "eval.every": 10,
}

_GIANT: Changes = {
    "value_net.layers": 3,
    "actor_net.layers": 3,
    "learning_rate": 3e-3,
    "final_rate": 0.02,
    "train.epochs": 60,
    "eval.every": 20,
}

# docs/arl.md says why each of these helps.
_DISTANCE: Changes = {
    "distance.enabled": True,
    "distance.size": 8,
    "critic_through_value": True,
    "step_units": True,
    "waves.count": 48,
    "waves.frequency": 0.45,
    "goal_direction": True,
    "value_net.width": 32,
    "option_net.width": 32,
    "batch": 128,
    "learning_rate": 4e-3,
    "final_rate": 0.02,
    "target_rate": 1.0,
    "train.epochs": 60,
    "train.updates": 400,
    "eval.every": 30,
} | {f"{net}.relu": True for net in ("value_net", "actor_net", "option_net", "distance.net")}

_MANIPULATION: Changes = _nets(128, 3) | {
    # DDPG+BC exploits the errors of so small a high-level critic.
    "high_actor.loss": "awr",
    "high_actor.alpha": 3.0,
    "waypoint_steps": 10,
    "clip_options": True,
    "train.epochs": 60,
    "eval.every": 30,
}

_PLUS: Changes = {
    "one_value": True,
    "value_steps": 10,
    "discount": 0.97,
    "low_actor.alpha": 10.0,  # The value counts ten steps as one, so its advantages are smaller.
    "lookahead": 80,
    "jitter": 5,
    "actor_goals.trajectory": 0.15,
    "actor_goals.random": 0.85,
    "waypoint_steps": 8,
    "option_size": 2,
    "option_net.width": 16,
    "option_net.layers": 1,
    "batch": 256,
    "learning_rate": 5e-3,
}

# Without a lookahead, every local maximum of the value is a trap, and less noise leaves fewer.
_POINT: Changes = {"batch": 256, "learning_rate": 3e-3, "waves.count": 96, "waves.frequency": 0.6}
_ANT: Changes = {"actor_net.width": 128, "learning_rate": 3e-3}
_ANT_PLUS: Changes = {"low_actor.alpha": 5.0, "waypoint_steps": 12}

_RESTS: Changes = {
    "rests.enabled": True,
    "expectile": 0.8,
    "low_actor.alpha": 4.0,
    "value_net.width": 64,
    "value_net.layers": 2,
    "value_scale": 3.0,
    "option_net.width": 32,
    "option_net.layers": 2,
    "learning_rate": 3e-3,
    "final_rate": 0.02,
    "weight_decay": 0.15,
    "train.updates": 200,
} | {f"{net}.relu": True for net in ("value_net", "actor_net", "option_net")}

_GRAPH_SEARCH: Changes = {
    "value_steps": 5,
    # The graph spans long distances, so the value can spend all its precision on short ones.
    "discount": 0.9,
    "value_scale": 3.0,
    "graph_search.enabled": True,
    "graph_search.states": 1000,
    "graph_search.edge_length": 12.0,
    "graph_search.reach": 24.0,
}

_TINY_RUN: Changes = {
    "train.epochs": 2,
    "train.updates": 2,
    "eval.every": 2,
    "eval.validation_episodes": 1,
    "eval.episodes_per_goal": 1,
}


def _released(task: Task | None) -> Changes:
    """Where the authors' code departs from their paper."""
    changes: Changes = {"low_goals_use_high_discount": True, "target_option": False}
    if task is None or task.family == "scene":  # Their code has no rule of success for these.
        changes["reward.by_index"] = True
    else:
        changes["reward.at_next_state"] = True
    if task and task.family == "scene":
        changes |= {"high_actor.loss": "awr", "high_actor.alpha": 3.0}
    if task and task.family == "pointmaze":
        changes["reward.maze_radius"] = 0.5
    return changes


def _small_mlps(task: Task) -> Changes:
    if not task.is_maze:
        return _SMALL | _MANIPULATION
    return _SMALL | (_GIANT if "giant" in task.name else {})


_PLANS: dict[str, Changes] = {
    "plan": {},
    "plan-smoke": _TINY_RUN
    | {"low_level.width": 8, "low_level.blocks": 1, "model.width": 8, "search.nodes": 100},
}
PRESETS = ("cpu", "cpu-plus", "cpu-mlp", "cpu-graph", "paper", "smoke", *_PLANS)


def get_config(preset: str = "cpu", task: str = "") -> ConfigDict:
    preset, plus, variant = preset.partition("+")
    if plus and variant != "released":
        raise unknown("variant", variant, ["released"])
    if preset in _PLANS:
        if variant:
            raise InputError(f"+released changes the paper's agents, and not the preset {preset}")
        return build(PlanRunConfig(task=task or PlanRunConfig.task), _PLANS, preset)
    task = task or RunConfig.task
    # Data without an environment gets the settings of the most general tasks.
    known = find_task("cube-single-play-v0" if task == NO_TASK else task)
    paper = _table_6(known)
    cpu = mlps = paper | _small_mlps(known)
    cpu_plus = mlps | (_GRAPH_SEARCH if known.is_maze or task == NO_TASK else _RESTS)
    if known.env_id in ("pointmaze-giant-v0", "antmaze-giant-v0"):
        cpu = paper | _SMALL | _DISTANCE
        # Stitch data stands still for half of the time, so progress needs more weight there.
        cpu_plus = cpu | _PLUS | {"high_actor.alpha": 6.0 if known.style == "stitch" else 3.0}
        if known.family == "antmaze":
            cpu, cpu_plus = cpu | _ANT, cpu_plus | _ANT | _ANT_PLUS
        else:
            cpu |= _POINT
            cpu_plus |= {"batch": 512, "train.updates": 600} if known.style == "stitch" else {}
    presets = {
        "cpu": cpu,
        "cpu-plus": cpu_plus,
        "cpu-mlp": mlps,
        "cpu-graph": mlps | _GRAPH_SEARCH,
        "paper": paper,
        "smoke": paper | _nets(8, 1) | {"batch": 16} | _TINY_RUN,
    }
    defaults = RunConfig(task=task)
    released = _released(defaults.ogbench_task) if variant else {}
    return build(defaults, presets | _PLANS, preset, released)
