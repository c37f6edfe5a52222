import dataclasses

import jax
import numpy as np
import pytest

from arl import Dataset, OfflineAgent, Policy
from arl.config import MlpConfig
from envs.ogbench import simulator
from envs.ogbench.success import reached
from envs.ogbench.tasks import TASKS
from envs.support.compiling import quick_jit
from envs.support.validation import validate
from experiments import make_dataset, train_arl
from experiments.arl_runs.config import RunConfig
from experiments.cli.config_files import load_config
from experiments.trained import load_arl
from tests.experiments.helpers import (
    assert_same_run,
    on_two_hosts,
    refusal,
    summary,
)

MAZE = "pointmaze-medium-stitch-v0"
SMOKE = ["--config=arl:smoke", f"--config.task={MAZE}", "--seeds=0,1"]
OWN = ["--config=arl:smoke", "--config.task=none", "--config.agent=iql", "--seeds=0,1"]
PAPERS_TASKS = [
    name for name in TASKS if not any(s in name for s in ("medium", "large", "single", "noisy"))
]


def save_own(path, **changes):
    random = np.random.default_rng(0)
    arrays = {
        "observations": random.normal(size=(60, 3)),
        "actions": random.uniform(-1, 1, (60, 1)),
        "terminals": np.arange(60) % 20 == 19,
    }
    np.savez(path, **arrays | changes)
    return f"--dataset={path}"


def test_collecting_training_scoring_and_drawing(tmp_path, capsys):
    make_dataset.main([f"--task={MAZE}", "--episodes=3", "--workers=1", f"--data_dir={tmp_path}"])
    train_arl.main(
        [*SMOKE, "--devices=1", f"--data_dir={tmp_path}", f"--workdir={tmp_path / 'run'}"]
    )
    assert f"arli on {MAZE} (collected data): success in percent" in capsys.readouterr().out
    result = summary(tmp_path / "run")
    assert result["score"]["per_seed"] == np.mean(result["success_by_goal"], axis=1).tolist()
    assert [-1 <= seed["value_correlation"] <= 1 for seed in result["maze"]] == [True, True]
    assert {path.stem for path in tmp_path.glob("run/*.png")} == {"curve", "values", "rollouts"}


@pytest.mark.slow
def test_ones_own_file_trains_alike_on_devices_and_hosts_and_its_policy_loads(tmp_path):
    dataset = save_own(tmp_path / "own.npz")
    for devices in (1, 2):
        train_arl.main(
            [*OWN, dataset, f"--devices={devices}", f"--workdir={tmp_path / str(devices)}"]
        )
    results = on_two_hosts(
        "experiments.train_arl", *OWN, dataset, f"--workdir={tmp_path / 'hosts'}"
    )
    assert [status for status, _ in results] == [0, 0], results
    actions = load_arl(tmp_path / "1", seed=1).act(np.eye(3), np.ones(3))
    assert actions.shape == (3, 1)
    assert not np.allclose(actions, load_arl(tmp_path / "1", seed=0).act(np.eye(3), np.ones(3)))
    for other in (tmp_path / "2", tmp_path / "hosts"):
        assert_same_run(other, tmp_path / "1", 1e-4)
        np.testing.assert_allclose(
            load_arl(other, 1).act(np.eye(3), np.ones(3)), actions, atol=1e-6
        )


def test_a_policy_that_measures_its_inputs_in_steps_loads_with_those_units(tmp_path):
    slow_and_quick = np.column_stack([np.arange(60.0), np.arange(60) % 2 * 30, np.zeros(60)])
    dataset = save_own(tmp_path / "own.npz", observations=slow_and_quick)
    train_arl.main([*OWN, dataset, "--config.step_units=true", f"--workdir={tmp_path / 'run'}"])
    slow, quick, _ = load_arl(tmp_path / "run").weights.params["step_units"]
    assert slow > 10 * quick


def paper_config(name):
    return validate(RunConfig, load_config("arl:paper", {"task": name}, ["arl"]))


@pytest.mark.slow
def test_each_of_the_papers_fifteen_tasks_has_its_config_and_its_environment():
    assert len(PAPERS_TASKS) == 15
    for name in PAPERS_TASKS:
        config, task = paper_config(name), TASKS[name]
        assert (config.value_steps, config.graph_search.enabled, config.batch) == (1, False, 1024)
        env = simulator.make_simulator(task)
        observation, info = simulator.reset(env, 0, {"task_id": 1})
        assert observation.shape == info["goal"].shape == (task.observation_size,)
        assert env.action_space.shape == (task.action_size,)
        assert not reached(task.family, observation, info["goal"])


@pytest.mark.slow
# The configs differ in their numbers, and in the high level's loss, which these two cover.
@pytest.mark.parametrize("name", ["humanoidmaze-giant-stitch-v0", "scene-play-v0"])
def test_a_paper_config_updates_and_steps_its_environment(name):
    config = paper_config(name)
    narrow = dict.fromkeys(("value_net", "actor_net", "option_net"), MlpConfig(width=4, layers=1))
    config, task = dataclasses.replace(config, batch=4, **narrow), TASKS[name]
    env = simulator.make_simulator(task)
    observation, info = simulator.reset(env, 0, {"task_id": 1})
    actions = np.random.default_rng(0).uniform(-1, 1, (4, task.action_size)).astype(np.float32)
    observations = np.float32([env.step(action)[0] for action in actions])
    dataset = Dataset.on_device(observations, actions, np.arange(4) == 3)
    agent = OfflineAgent(config, lambda *pair: reached(task.family, *pair))
    # Compiling takes all of this test's time, so the weights come from NumPy.
    random = np.random.default_rng(1)
    state = jax.tree.map(
        lambda leaf: random.uniform(0.1, 1, leaf.shape).astype(leaf.dtype),
        jax.eval_shape(agent.init, jax.random.key(0), dataset),
    )
    step = quick_jit(agent.step)
    after, losses = step(state, dataset)
    assert np.isfinite(list(losses.values())).all()
    assert not np.array_equal(*(jax.tree.leaves(s.weights.params)[0] for s in (state, after)))
    action = Policy(config, after.weights, task.action_size).act(observation, info["goal"])
    assert env.action_space.contains(action)
    assert np.isfinite(env.step(action)[0]).all()


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("cpu", "agent=iql option_size=5"),
        ("cpu", "agent=iql high_actor.alpha=3.0"),
        ("cpu", "agent=arli flat_expectile=0.8"),
        ("cpu", "agent=arli clip_options=true"),
        ("cpu", "agent=hiql2v option_net.width=8"),
        ("cpu", "agent=hiql1vr low_value_goals.geometric=false"),
        ("cpu", "graph_search.states=10"),
        ("cpu", "task=scene-play-v0 reward.maze_radius=0.5"),
        ("plan", "search.enabled=false search.nodes=10"),
    ],
)
def test_a_field_that_has_no_effect_is_refused(tmp_path, capsys, preset, changes):
    run = [f"--config=arl:{preset}", *(f"--config.{change}" for change in changes.split())]
    line = refusal(train_arl.main, capsys, *run, f"--workdir={tmp_path / 'run'}")
    assert f"{run[-1].split('=')[0]} would have no effect" in line
    assert not (tmp_path / "run").exists()
    train_arl.main([*run[:-1], "--print_config"])  # The preset's own value is not the user's.


def test_a_config_file_may_set_only_what_its_agent_reads(tmp_path, capsys):
    (tmp_path / "mine.py").write_text(
        "from experiments.configs import arl\n"
        "def get_config():\n"
        "    config = arl.get_config('cpu')\n"
        "    config.option_size = 5\n"
        "    return config\n"
    )
    run = [f"--config={tmp_path / 'mine.py'}", "--print_config"]
    train_arl.main(run)
    assert "--config.option_size=5" in capsys.readouterr().out
    line = refusal(train_arl.main, capsys, *run, "--config.agent=iql")
    assert "option_size would have no effect" in line


def test_bad_data_is_one_line_that_says_what_to_do(tmp_path, capsys):
    def line(*arguments):
        return refusal(train_arl.main, capsys, *arguments, f"--workdir={tmp_path / 'run'}")

    path = tmp_path / "own.npz"
    assert "collect one with: arl-dataset" in line(*SMOKE, f"--data_dir={tmp_path}")
    assert "drop that episode" in line(*OWN, save_own(path, actions=np.full((60, 1), np.nan)))
    assert "save them as" in line(*OWN, save_own(path, actions=np.zeros((59, 1))))
    assert "set --config.task" in line(*SMOKE, save_own(path))
    path.write_bytes(path.read_bytes()[:500])
    assert "is cut short" in line(*OWN, f"--dataset={path}")
    assert not (tmp_path / "run").exists()


def test_humanoid_data_cannot_be_collected(tmp_path, capsys):
    task = "humanoidmaze-giant-stitch-v0"
    line = refusal(make_dataset.main, capsys, f"--task={task}", f"--data_dir={tmp_path}")
    assert "expert" in line
    assert "--download" in line
