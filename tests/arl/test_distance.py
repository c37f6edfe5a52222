"""The networks of the giant mazes: a value that is a distance, and what is built on it."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from arl.agent import model_class
from arl.config import DistanceConfig, WavesConfig
from arl.networks import DistanceValue
from arl.sampling import Batch
from tests.arl.test_models import ACTIONS, NET, OPTION_TRAINERS, ROWS, SIZE, configure

pytestmark = pytest.mark.usefixtures("crude_compiling")

DISTANCE, WAVES = DistanceConfig(enabled=True, net=NET, size=10), WavesConfig(count=5)


def build(agent, **fields):
    config = configure(
        agent,
        distance=DISTANCE,
        waves=WAVES,
        goal_direction=True,
        critic_through_value=True,
        step_units=True,
        **fields,
    )
    model = model_class(config)(config, SIZE, ACTIONS)
    return model, model.init(jax.random.key(0)) | {"step_units": jnp.array([1, 0.5, 0])}


def states(count):
    return jnp.float32(np.random.default_rng(0).normal(size=(count, ROWS, SIZE)))


@pytest.mark.parametrize(("value_steps", "value"), [(1, -1.875), (2, -1.5)])
def test_the_value_is_the_return_of_as_many_steps_as_the_embeddings_are_apart(value_steps, value):
    class Given(DistanceValue):
        def displacement(self, state, goal):
            return goal - state

    # The embeddings are 0.2 apart, which stands for 4 steps.
    network = Given(DISTANCE, WAVES, discount=0.5, value_steps=value_steps)
    values = network.apply({}, jnp.ones((2, 2)), jnp.array([[1.12, 1.16], [1, 1]]))
    np.testing.assert_allclose(values, [[value, 0]], atol=1e-4)


def test_the_critic_is_the_value_of_the_state_that_it_predicts():
    (model, params), (state, goal) = build("hiql2v"), states(2)
    shift = jnp.array([0.5, -1, 2])
    params["high_critic"]["Dense_1"] = {"kernel": jnp.zeros((NET.width, SIZE)), "bias": shift}
    critic = model.high_critic(params, state, goal, option=goal)
    np.testing.assert_allclose(critic, model.high_value(params, state + shift, goal), rtol=1e-5)


@pytest.mark.parametrize("agent", ["iql", "arli"])
def test_an_entry_without_step_units_guides_the_action_but_not_the_value(agent):
    (model, params), (state, goal) = build(agent), states(2)
    bent = state.at[:, 2].add(1)
    values, actions = (
        [method(params, at, goal) for at in (state, bent)]
        for method in (model.high_value, model.act)
    )
    np.testing.assert_array_equal(*values)
    assert not np.allclose(*actions)


@pytest.mark.parametrize(
    ("agent", "one_value"), [("iql", False), ("hiql1vr", False), ("arle", False), ("arli", True)]
)
def test_each_loss_trains_its_own_network_and_the_waves_stay_fixed(agent, one_value):
    model, params = build(agent, one_value=one_value)
    state, next_state, goal = states(3)
    goal = goal.at[0].set(state[0])  # A distance of 0 must have a gradient too.
    goals = ("value_goal", "low_goal", "low_waypoint", "actor_goal", "high_waypoint", "lookahead")
    batch = Batch(
        state=state,
        jittered_state=state,
        lookahead_steps=jnp.ones(ROWS),
        action=next_state[:, :ACTIONS],
        **dict.fromkeys(("next_state", "value_next"), next_state),
        **dict.fromkeys(("value_success", "low_success"), jnp.arange(ROWS) == 0),
        **dict.fromkeys(goals, goal),
        **dict.fromkeys(("next_actions", "low_waypoint_steps", "key")),
    )
    targets = {name: params[name] for name in model.target_networks()}
    for name, loss in model.losses().items():
        gradients = jax.tree.leaves_with_path(jax.grad(loss)(params, targets, batch))
        assert all(np.isfinite(gradient).all() for _, gradient in gradients)
        moved = [path for path, gradient in gradients if gradient.any()]
        trained = {name, "option"} if name == OPTION_TRAINERS[agent] else {name}
        assert {path[0].key for path in moved} == trained & params.keys()
        assert not {path[-1].key for path in moved} & {"frequencies", "phases"}
    if one_value:
        assert params.keys() == {"high_value", "high_actor", "low_actor", "option", "step_units"}
