"""ARL and its baselines on OGBench. What a preset holds depends on `--config.task`."""

from ml_collections import ConfigDict

from envs.ogbench.tasks import Task, find_task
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


def _cpu(task: Task) -> Changes:
    if not task.is_maze:
        return _SMALL | _MANIPULATION
    return _SMALL | (_GIANT if "giant" in task.name else {})


_PLANS: dict[str, Changes] = {
    "plan": {},
    "plan-smoke": _TINY_RUN
    | {"low_level.width": 8, "low_level.blocks": 1, "model.width": 8, "search.nodes": 100},
}
PRESETS = ("cpu", "cpu-plus", "paper", "smoke", *_PLANS)


def get_config(preset: str = "cpu", task: str = "") -> ConfigDict:
    if preset in _PLANS:
        return build(PlanRunConfig(task=task or PlanRunConfig.task), _PLANS, preset)
    task = task or RunConfig.task
    # Data without an environment gets the settings of the most general tasks.
    known = find_task("cube-single-play-v0" if task == NO_TASK else task)
    paper = _table_6(known)
    presets = {
        "cpu": paper | _cpu(known),
        "cpu-plus": paper | _cpu(known) | _PLUS,
        "paper": paper,
        "smoke": paper | _nets(8, 1) | {"batch": 16} | _TINY_RUN,
    }
    return build(RunConfig(task=task), presets | _PLANS, preset)
