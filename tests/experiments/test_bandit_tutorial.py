"""The commands of docs/own-problem.md, with the smallest preset and few episodes."""

import json
import re
import shlex
import shutil

import jax
import jax.numpy as jnp
import pytest

import envs
from envs.support.user_code import load_class
from experiments import evaluate, train_goalzero
from tests.experiments.helpers import ROOT, metrics, summary

SMALL = {
    "goalzero-train": ["--config.agent=rollout-search"],
    "goalzero-evaluate": ["--episodes=4", "--json"],
}


@pytest.mark.slow
def test_the_tutorials_commands_train_on_twins_and_print_the_bound(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    shutil.copy(ROOT / "envs/bandit.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    text = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/own-problem.md").read_text(), re.S))
    text = text.replace("--config=tuned --seeds=0,1,2", "--config=smoke").replace("envs/", "")
    outputs = []
    for command, *arguments in map(shlex.split, text.splitlines()):
        module = train_goalzero if command == "goalzero-train" else evaluate
        module.main(arguments + SMALL[command])
        outputs.append(capsys.readouterr().out)
    assert "Lagrangian bound on the same worlds" in outputs.pop(1)
    assert metrics(tmp_path / "runs/bandit")[-1]["loss/difference"] > 0
    assert summary(tmp_path / "runs/bandit")["weights_epoch"] == [4]
    planners, small, large, visits = map(json.loads, outputs)
    assert [*planners] == ["lagrangian", "whittle", "greedy", "random", "Lagrangian bound"]
    assert small["Lagrangian bound"]["mean"] == planners["Lagrangian bound"]["mean"]
    assert large["Lagrangian bound"]["mean"] == pytest.approx(large["lagrangian"]["mean"], rel=0.03)
    assert large["runs/bandit"]["mean"] > 5 * small["runs/bandit"]["mean"]
    assert [*visits] == ["greedy", "random"]


def test_visits_cost_their_hours():
    env = load_class(f"{ROOT}/docs/examples/visits.py:Visits", envs.Env)(num_nodes=4, budget=6)
    key = jax.random.key(0)
    clients = env.instances().draw(key).replace(hours=jnp.array([3, 2, 2, 1]))
    afterstate = env.pick_all(clients, env.reset(clients), jnp.array([0, 1, 2]))
    assert afterstate.called.tolist() == [True, True, False, False]
    tomorrow, _ = env.end_day(clients, afterstate, env.draw_chance(key, clients))
    assert tomorrow.budget_left == 1
    assert env.legal(clients, tomorrow).tolist() == [False, False, False, True]
