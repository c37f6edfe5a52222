"""The offline agents, as an accelerator would train and play them."""

import functools

import jax
import numpy as np
import pytest

import arl.policy
from arl import AgentConfig, Dataset, OfflineAgent
from arl.config import MlpConfig
from arl.option_search import candidates as candidates
from arl.option_search import plans, policy, search
from arl.option_search.agent import PlanAgent
from experiments.trained import load_plan
from tests.arl.option_search import worlds
from tests.experiments.accelerators import (
    assert_vmap_equals_loop,
    lowered_for_accelerators,
    stand_in_state,
)
from tests.experiments.helpers import FIXTURES

NETS = dict.fromkeys(["value_net", "actor_net", "option_net"], MlpConfig(width=8, layers=1))


@pytest.mark.parametrize("agent", ["iql", "hiql1vr", "hiql2v", "hiql2vr", "arli", "arle"])
def test_updates_and_an_action(agent):
    learner = OfflineAgent(AgentConfig(agent=agent, batch=8, **NETS))
    rows = np.random.default_rng(0).random((40, 3), np.float32)

    data = Dataset.on_device(rows, rows[:, :2], np.arange(40) % 10 == 9)
    state, weights = stand_in_state(learner.init, data)

    def run(state, data):
        state, metrics = learner.step(state, data, updates=2)
        action = arl.policy._apply(learner._model(data), "act", state.weights, *rows[:2])
        return metrics | {"action": action[0]}

    assert_vmap_equals_loop(
        run, learner.starting_from(state, weights.params, state.weights.scaler), data
    )


def test_updates_of_the_agent_that_plans():
    learner = PlanAgent(worlds.SMALL, 100)
    data = worlds.experience(worlds.lamps.reached, worlds.lamps.play(episodes=4))
    state, weights = stand_in_state(learner.init, data)
    state = state.replace(weights=weights.replace(repertoire=data.repertoire))
    assert_vmap_equals_loop(lambda *both: learner.step(*both, updates=4)[1], state, data)


def test_each_program_of_planning_and_acting_is_lowered(monkeypatch):
    calls = {}

    def spy(jitted, *arguments):
        calls[jitted] = arguments
        return jitted(*arguments)

    programs = []
    for module in (candidates, plans, policy, search):
        for name, value in vars(module).items():
            if isinstance(value, jax.stages.Wrapped):
                programs.append(value)
                monkeypatch.setattr(module, name, functools.partial(spy, value))
    load_plan(FIXTURES / "arl-plan-2").pursue(np.ones(9))(np.zeros(9))
    # This plan had nothing to shorten, so that program is called here, on one trial.
    *situation, options = calls[plans._foresee.args[0]]
    plans._left_after(*situation, options[None])
    assert calls.keys() == set(programs) != set()
    for jitted, arguments in calls.items():
        lowered_for_accelerators(jitted, *arguments)
