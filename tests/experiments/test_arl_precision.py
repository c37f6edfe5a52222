"""The precision of the offline agents' matrix products, as an accelerator would get it."""

import functools
import re

import jax
import numpy as np

import arl.policy
from arl import AgentConfig, Dataset, Flat, OfflineAgent
from arl.config import MlpConfig
from arl.option_search import candidates, plans, policy, search
from arl.option_search.agent import PlanAgent
from envs.support.precision import chosen_products
from experiments.trained import load_arl, load_plan
from tests.arl.option_search import worlds
from tests.experiments.accelerators import (
    lowered_for_accelerators,
)
from tests.experiments.helpers import FIXTURES

NETS = dict.fromkeys(["value_net", "actor_net", "option_net"], MlpConfig(width=8, layers=1))


def precisions(jitted, *arguments):
    """Of the program's products, when dense layers are told to use bfloat16."""
    with chosen_products("bfloat16"):
        text = lowered_for_accelerators(jitted, *arguments)
    products = re.findall(r"stablehlo\.dot_general.*", text)
    names = {"HIGHEST, HIGHEST": "float32", "lhs_precision_type = bf16": "dense"}
    return {next((names[n] for n in names if n in line), "left to the device") for line in products}


def test_training_from_python_has_float32_products_outside_dense_layers():
    class Rotated(Flat):
        def high_value(self, params, state, goal):
            return super().high_value(params, state @ np.eye(3)[::-1], goal)

    rows = np.zeros((40, 3), np.float32)
    flat = OfflineAgent(AgentConfig(agent="iql", batch=8, **NETS), model=Rotated)
    options = worlds.experience(worlds.lamps.reached, worlds.lamps.play(episodes=4))
    for agent, data in (
        (flat, Dataset.on_device(rows, rows, np.arange(40) % 10 == 9)),
        (PlanAgent(worlds.SMALL, 100), options),
    ):
        state = jax.eval_shape(agent.init, jax.random.key(0), data)
        assert precisions(jax.jit(agent.step), state, data) == {"dense", "float32"}


def test_each_program_of_a_loaded_policy_is_lowered_with_the_stated_precision(monkeypatch):
    calls = {}

    def spy(jitted, *arguments):
        calls[jitted] = arguments
        return jitted(*arguments)

    programs = []
    for module in (arl.policy, candidates, plans, policy, search):
        for name, value in vars(module).items():
            if isinstance(value, jax.stages.Wrapped):
                programs.append(value)
                monkeypatch.setattr(module, name, functools.partial(spy, value))
    load_arl(FIXTURES / "arl-1").act([0, 0], [4, 8])
    load_plan(FIXTURES / "arl-plan-2").pursue(np.ones(9))(np.zeros(9))
    # This plan does not reach its goal, so it was not shortened.
    problem, _ = calls[plans._predict.args[0]]
    plans.shorten(problem, plans.simulate(problem, [0, 0]))
    assert calls.keys() == set(programs)
    found = [precisions(jitted, *arguments) for jitted, arguments in calls.items()]
    assert set().union(*found) == {"dense", "float32"}
