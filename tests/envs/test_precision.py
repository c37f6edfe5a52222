"""Called from Python, every public path multiplies in float32, except in dense layers."""

import functools
import re

import flax.linen as nn
import jax
import jax.numpy as jnp
import pytest

import envs
from envs.derived import spend_evenly
from envs.market import Market
from envs.timing.orchard import Orchard
from envs.timing.repairs import Repairs

KEY, ITEMS = jax.random.key(0), jnp.ones(3)


def through_a_product(values):
    return values @ jnp.eye(values.size)


@envs.settings
class Multiplying(Market):
    """A user's problem with a matrix product in each of its rules."""

    num_nodes: int = 3

    def instances(self):
        return envs.Drawn(lambda key: through_a_product(jax.random.uniform(key, (3,))))

    def apply_pick(self, instance, state, node):
        return super().apply_pick(through_a_product(instance), state, node)

    def apply_night(self, instance, state, chance):
        state, reward = super().apply_night(instance, state, chance)
        return state, reward + instance @ instance


ENV = Multiplying()
STATE, CHANCE = ENV.reset(ITEMS), jnp.zeros((ENV.horizon, 2), int)


def policy(key, instance, state):
    return through_a_product(instance).argsort()


def precisions(function):
    """The precision of each matrix product in the traced program."""
    found = re.findall(
        r"dot_general\[.*?precision=\(?([\w.]+)", str(jax.make_jaxpr(function)()), re.S
    )
    return {name.removeprefix("Precision.") for name in found}


def plan_optimally(env):
    instance = env.instances().draw(KEY)
    return env.planners()["optimal"](KEY, instance, env.reset(instance))


PATHS = {
    "play": lambda: envs.play(ENV, policy, ITEMS, CHANCE, KEY),
    "play_world": lambda: envs.play_world(ENV, policy, ENV.instances(), KEY),
    "pick_greedily": lambda: envs.pick_greedily(
        ENV, ITEMS, STATE, 2, lambda *_: through_a_product(ITEMS)
    ),
    "Pool.generate": lambda: envs.Pool.generate(KEY, ENV.instances(), 2),
    "pick_all": lambda: ENV.pick_all(ITEMS, STATE, jnp.arange(2)),
    "end_day": lambda: ENV.end_day(ITEMS, STATE, CHANCE),
    "pick_rewards": lambda: ENV.pick_rewards(ITEMS, STATE, jnp.arange(2), CHANCE),
    "credit": lambda: ENV.credit(KEY, ITEMS, STATE, jnp.arange(2)),
    "greedy": lambda: spend_evenly(ENV, ENV.greedy_scores)(KEY, ITEMS, STATE),
    "market": functools.partial(plan_optimally, Market(num_nodes=3)),
    "repairs": functools.partial(plan_optimally, Repairs(machines=2)),
    "orchard": functools.partial(plan_optimally, Orchard(trees=2)),
}


@pytest.mark.parametrize("path", PATHS)
def test_products_are_in_float32(path, monkeypatch):
    monkeypatch.setattr("envs.instances.quick_jit", jax.jit)  # That one cannot be traced.
    assert precisions(PATHS[path]) == {"HIGHEST"}


def test_a_policys_dense_layer_keeps_the_devices_precision():
    weights = {"params": {"kernel": jnp.eye(3), "bias": ITEMS}}

    def network(key, instance, state):
        return nn.Dense(3).apply(weights, instance).argsort()

    played = precisions(lambda: envs.play(Market(num_nodes=3), network, ITEMS, CHANCE, KEY))
    assert played
    assert "HIGHEST" not in played
