"""How each agent wires the losses to its networks."""

import dataclasses
import math

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from arl import AgentConfig, Policy, Weights
from arl.agent import model_class
from arl.config import ActorConfig, MlpConfig
from arl.flat import Flat
from arl.hierarchical import Hierarchical
from arl.networks import Mlp, lowest_head
from arl.sampling import Batch, Scaler

pytestmark = pytest.mark.usefixtures("crude_compiling")

SIZE, ACTIONS, ROWS = 3, 2, 5
NET = MlpConfig(width=8, layers=1)
OPTION_TRAINERS = {
    "iql": None,
    "hiql1vr": "high_value",
    "hiql2v": None,
    "hiql2vr": "low_value",
    "arli": "low_actor",
    "arle": "low_actor",
}


def configure(agent, loss="awr", **fields):
    actors = dict.fromkeys(["flat_actor", "low_actor", "high_actor"], ActorConfig(loss=loss))
    nets = dict.fromkeys(["value_net", "actor_net", "option_net"], NET)
    return AgentConfig(agent=agent, **(actors | nets | fields))


def build(agent, loss="awr"):
    model = model_class(settings := configure(agent, loss))(settings, SIZE, ACTIONS)
    return model, model.init(jax.random.key(0))


@pytest.fixture(scope="module")
def batch():
    random = np.random.default_rng(0)
    states = {
        f.name: jnp.float32(random.normal(size=(ROWS, SIZE))) for f in dataclasses.fields(Batch)
    }
    success, action = jnp.arange(ROWS) == 0, jnp.float32(random.uniform(-1, 1, (ROWS, ACTIONS)))
    return Batch(**states | {"action": action, "value_success": success, "low_success": success})


@pytest.mark.parametrize("loss", ["awr", "ddpgbc"])
@pytest.mark.parametrize("agent", OPTION_TRAINERS)
def test_each_loss_trains_its_own_network_and_only_one_trains_phi(agent, loss, batch):
    model, params = build(agent, loss)
    target_params = {name: params[name] for name in model.target_networks()}
    for name, function in model.losses().items():
        gradients, slow_gradients = jax.grad(function, (0, 1))(params, target_params, batch)
        moved = {net for net in params if any(g.any() for g in jax.tree.leaves(gradients[net]))}
        assert moved == ({name, "option"} if name == OPTION_TRAINERS[agent] else {name})
        assert not any(gradient.any() for gradient in jax.tree.leaves(slow_gradients))
    assert ("option" in params) == (OPTION_TRAINERS[agent] is not None)


def test_hiql1vr_without_a_target_option_backs_up_through_the_current_phi(batch):
    model, params = build("hiql1vr")
    released = dataclasses.replace(model, config=configure("hiql1vr", target_option=False))
    targets = {name: params[name] for name in released.target_networks()}
    assert "option" not in targets
    chex.assert_trees_all_close(
        jax.grad(released.high_value_loss)(params, targets, batch),
        jax.grad(model.high_value_loss)(params, params, batch),
    )


@pytest.mark.parametrize("method", ["low_value", "option"])
@pytest.mark.parametrize(("agent", "invariant"), [("arle", True), ("arli", False)])
def test_only_arle_ignores_a_shift_of_state_and_waypoint(agent, invariant, method, batch):
    model, params = build(agent)
    shift = jnp.array([3.0, -2, 1])
    here, there = (
        getattr(model, method)(params, batch.state + by, batch.low_goal + by) for by in (0, shift)
    )
    assert np.allclose(here, there, atol=1e-4) == invariant


@pytest.mark.parametrize("loss", ["awr", "ddpgbc"])
def test_arle_has_finite_gradients_where_the_waypoint_is_the_state(loss, batch):
    model, params = build("arle", loss)
    still = batch.replace(low_goal=batch.state, low_waypoint=batch.state, high_waypoint=batch.state)
    for function in model.losses().values():
        chex.assert_tree_all_finite(jax.grad(function)(params, params, still))


class Sums:
    """A network is its weight times the sum of its inputs. A second head is 1 higher."""

    def run(self, params, name, *inputs):
        output = params[name] * sum(inputs)
        if name.endswith("actor"):
            return output
        return output[..., 0] + jnp.arange(self.networks()[name][0].heads)[:, None]


ONE_ROW = Batch(
    **{
        name: jnp.array([[value]], jnp.float32)
        for name, value in {
            "state": 1,
            "action": 0.5,
            "next_state": 2,
            "value_next": 2,
            "value_goal": 3,
            "low_goal": 4,
            "low_waypoint": 5,
            "actor_goal": 6,
            "high_waypoint": 9,
            "lookahead": 4,
            "jittered_state": 1,
        }.items()
    },
    lookahead_steps=jnp.array([6]),
    **dict.fromkeys(("next_actions", "low_waypoint_steps", "key")),
    value_success=jnp.array([False]),
    low_success=jnp.array([False]),
)


def losses_on_one_row(kind, agent):
    actor = ActorConfig(alpha=0.1)
    actors = dict.fromkeys(["flat_actor", "low_actor", "high_actor"], actor)
    config = configure(agent, discount=0.5, waypoint_steps=4, **actors)
    model = type("Linear", (Sums, kind), {})(config, 1, 1)
    params, target_params = (dict.fromkeys(model.networks(), weight) for weight in (1.0, 2.0))
    return {
        name: float(loss(params, target_params, ONE_ROW)) for name, loss in model.losses().items()
    }


def test_the_hierarchical_losses_by_hand():
    assert losses_on_one_row(Hierarchical, "hiql2v") == pytest.approx(
        {
            # V = (4, 5); the backups -1 + (10, 11) / 2 lie below the target's V = (8, 9).
            "high_value": 0.3 * ((4 - 4) ** 2 + (4.5 - 5) ** 2),
            "high_critic": (16 - 15.5) ** 2 + (17 - 15.5) ** 2,
            "high_actor": math.exp(0.1 * (16 - 7.5)) * 0.5 * (7 - 9) ** 2,
            "low_value": 0.7 * (11 - 5) ** 2,
            "low_critic": (5.5 - 3.5) ** 2 + (6.5 - 3.5) ** 2,  # -1 + 0.75 * 6
            "low_actor": math.exp(0.1 * (6.5 - 6)) * 0.5 * (6 - 0.5) ** 2,
        },
        rel=1e-5,
    )


def test_with_lookahead_the_high_advantage_is_the_progress_a_step_from_the_true_state():
    class Line(Sums, Hierarchical):
        def high_value(self, params, state, goal):
            return -(1 - 0.9 ** jnp.abs(goal - state).T) / (1 - 0.9)

    config = configure("hiql2v", discount=0.9, lookahead=6, high_actor=ActorConfig(alpha=2))
    batch, params = ONE_ROW.replace(jittered_state=jnp.array([[2.0]])), {"high_actor": 1.0}
    # The way to 6 shrinks from 5 to 2 in six steps. The actor answers 2 + 6, and should answer 9.
    expected = math.exp(2 * 3 / 6) * 0.5 * (8 - 9) ** 2
    assert Line(config, 1, 1).high_actor_loss(params, params, batch) == pytest.approx(
        expected, 1e-5
    )


def test_the_flat_losses_by_hand():
    assert losses_on_one_row(Flat, "iql") == pytest.approx(
        {
            "value": 0.9 * (9 - 4) ** 2,
            "critic": (4.5 - 1.5) ** 2 + (5.5 - 1.5) ** 2,  # -1 + 0.5 * 5
            "actor": math.exp(0.1 * (7.5 - 7)) * 0.5 * (7 - 0.5) ** 2,
        },
        rel=1e-5,
    )


def test_a_value_network_equals_plain_dense_gelu_and_layer_norm():
    class Plain(nn.Module):
        @nn.compact
        def __call__(self, hidden):
            for _ in range(2):
                hidden = nn.LayerNorm()(nn.gelu(nn.Dense(5)(hidden)))
            return nn.Dense(3)(hidden)

    rows, random = np.float32([[1, -2], [0.5, 0]]), np.random.default_rng(0)
    shapes = jax.eval_shape(Plain().init, jax.random.key(0), rows)
    weights = jax.tree.map(lambda leaf: np.float32(random.normal(size=leaf.shape)), shapes)

    def loss_and_gradient(network):
        return jax.jit(jax.value_and_grad(lambda w: jnp.sin(network.apply(w, rows)).sum()))(weights)

    ours, plain = map(loss_and_gradient, (Mlp(MlpConfig(width=5, layers=2), 3), Plain()))
    chex.assert_trees_all_close(ours, plain, rtol=1e-4, atol=1e-4)


def test_the_lowest_head_alone_gets_a_gradient():
    heads = jnp.array([[1.0, 5, 2], [3, 4, 2]])
    assert lowest_head(heads).tolist() == [1, 4, 2]
    assert jax.grad(lambda x: lowest_head(x).sum())(heads).tolist() == [[1, 0, 1], [0, 1, 0]]


def test_a_policy_turns_values_back_into_steps():
    class Given(Hierarchical):
        def high_value(self, params, state, goal):
            return jnp.stack([goal[..., 0], goal[..., 0] + 1])

    weights = Weights({}, Scaler(np.zeros(1), np.ones(1)), Given)
    policy = Policy(AgentConfig(discount=0.9, value_steps=5), weights, ACTIONS)
    values = np.array([3, 0, -1, -1.9, -2.71, -99])[:, None]
    *steps, beyond_reach = policy.steps([0], values)
    np.testing.assert_allclose(steps, [0, 0, 5, 10, 15], atol=1e-4)
    assert 100 < beyond_reach < np.inf
