"""Our rules on two observations, against the simulator's own test."""

import mujoco
import numpy as np
import pytest

from envs.ogbench import simulator
from envs.ogbench.success import reached
from envs.ogbench.tasks import TASKS

PAIRS = 150


def maze_pairs(task, random):
    env = simulator.make_simulator(task)
    _, info = simulator.reset(env, 0, {"task_id": 1})
    maze, goal = env.unwrapped, info["goal"]
    for _ in range(PAIRS):
        maze.set_xy(goal[:2] + random.normal(0, 0.6, 2))
        yield maze.get_ob(), goal, maze.compute_success()


def arm_pairs(task, random):
    """Puts the objects at their targets, then disturbs some of them by about their tolerance."""
    env = simulator.make_simulator(task)
    simulator.reset(env, 0, {"task_id": 1})
    arm = env.unwrapped

    def place(noise):
        for cube in range(getattr(arm, "_num_cubes", 0)):
            target = arm.data.mocap_pos[arm._cube_target_mocap_ids[cube]]
            arm.data.joint(f"object_joint_{cube}").qpos[:3] = target + random.normal(0, noise, 3)
        if task.family in ("puzzle", "scene"):
            flips = random.random(arm._num_buttons) < 15 * noise / arm._num_buttons
            arm._cur_button_states = arm._target_button_states ^ flips
        if task.family == "scene":
            for joint in ("drawer", "window"):
                target = getattr(arm, f"_target_{joint}_pos")
                arm.data.joint(f"{joint}_slide").qpos[0] = target + random.normal(0, 1.5 * noise)
        mujoco.mj_forward(arm.model, arm.data)
        successes = arm._compute_successes()
        return arm.compute_observation(), all(
            np.hstack([successes] if task.family != "scene" else successes)
        )

    goal, _ = place(0)
    for _ in range(PAIRS):
        observation, success = place(0.02)
        yield observation, goal, success


@pytest.mark.parametrize(
    "name",
    [
        "pointmaze-giant-navigate-v0",
        "antmaze-giant-navigate-v0",
        "humanoidmaze-giant-navigate-v0",
        "cube-single-play-v0",
        "cube-triple-play-v0",
        "puzzle-3x3-play-v0",
        "puzzle-4x6-play-v0",
        "scene-play-v0",
    ],
)
def test_the_rule_agrees_with_the_simulator(name):
    task = TASKS[name]
    pairs = (maze_pairs if task.is_maze else arm_pairs)(task, np.random.default_rng(0))
    observations, goals, truth = map(np.array, zip(*pairs, strict=True))
    np.testing.assert_array_equal(reached(task.family, observations, goals), truth)
    assert 10 < truth.sum() < PAIRS - 10
