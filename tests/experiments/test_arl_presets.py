"""What ARL's presets change, and what they leave as the paper has it."""

import dataclasses

import pytest

from envs import InputError
from envs.support.migrations.presets import presets_changed_since
from envs.support.validation import flatten, validate
from experiments.arl_runs.config import RunConfig
from experiments.configs.arl import get_config

GIANT = "pointmaze-giant-navigate-v0"
MAZES = [GIANT, "antmaze-giant-stitch-v0"]


def changes(before, after, task):
    old, new = (
        dict(flatten(dataclasses.asdict(validate(RunConfig, get_config(preset, task).to_dict()))))
        for preset in (before, after)
    )
    return {key: value for key, value in new.items() if old[key] != value}


@pytest.mark.parametrize("task", MAZES)
def test_cpu_keeps_the_papers_losses_and_goals_on_a_giant_maze(task):
    networks = {"value_net", "actor_net", "option_net", "distance", "critic_through_value"}
    scaling = {"waves", "goal_direction", "step_units", "standardise", "value_scale"}
    training = {"batch", "learning_rate", "final_rate", "target_rate", "train", "eval"}
    changed = {key.split(".")[0] for key in changes("paper", "cpu", task)}
    assert changed <= networks | scaling | training
    assert not get_config("cpu-plus", task).graph_search.enabled


@pytest.mark.parametrize(
    ("task", "own"),
    [
        (GIANT, {"reward.at_next_state": True, "reward.maze_radius": 0.5}),
        ("cube-double-play-v0", {"reward.at_next_state": True}),
        (
            "scene-play-v0",
            {"reward.by_index": True, "high_actor.loss": "awr", "high_actor.alpha": 3.0},
        ),
    ],
)
def test_released_has_the_settings_of_the_authors_code(task, own):
    everywhere = {"low_goals_use_high_discount": True, "target_option": False}
    assert changes("paper", "paper+released", task) == own | everywhere


@pytest.mark.parametrize("preset", ["cpu+releasd", "cpu+", "plan+released"])
def test_a_variant_that_does_not_apply_is_refused(preset):
    with pytest.raises(InputError, match="released"):
        get_config(preset)


@pytest.mark.parametrize(("stored", "preset"), [("cpu-mlp", "cpu"), ("cpu-graph", "cpu-plus")])
@pytest.mark.parametrize("task", [*MAZES, "cube-double-play-v0"])
def test_a_run_of_format_2_may_keep_all_its_settings(stored, preset, task):
    header = {"kind": "arl-train", "first_format": 2, "config": get_config(stored, task).to_dict()}
    assert changes(stored, preset, task).keys() <= set(presets_changed_since(header))
