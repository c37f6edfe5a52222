"""Observations may come in any units. Their scales are measured once, and kept with the weights."""

from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import Env, Instances, State
from envs.episodes import open_world, pick_greedily
from envs.support.batching import map_keys
from goalzero.core.layers import Params

_SCALES = "observation_scales"
_CONSTANT = 1e-4  # An input that deviates by less than this part of its size does not vary.
_RANDOM_GAMES = 32


class Standardised(nn.Module):
    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple) -> jraph.GraphsTuple:
        one_graph = jax.tree.map(lambda leaf: leaf[None], graph)
        scales = jax.lax.stop_gradient(self.param(_SCALES, lambda _: _measure(one_graph)))
        return graph._replace(
            nodes=(graph.nodes - scales["nodes"][0]) / scales["nodes"][1],
            globals=(graph.globals - scales["globals"][0]) / scales["globals"][1],
            edges=graph.edges / scales["edges"],
        )

    def deviations(self) -> tuple[Array, Array]:
        """What the nodes' inputs and the global ones are divided by."""
        scales: Params = jax.lax.stop_gradient(self.get_variable("params", _SCALES))
        return scales["nodes"][1], scales["globals"][1]


def with_measured_scales(weights: Params, env: Env, source: Instances, key: Array) -> Params:
    """Sets the scales among the weights, if there are any, to those of random play."""
    if _SCALES not in str(jax.tree.structure(weights)):
        return weights
    measured = _measure(_random_observations(env, source, key))
    return map_scales(lambda name, _: measured[name], weights)


def map_scales(function: Callable[[str, Array], Array], weights: Params) -> Params:
    """Replaces each scale among the weights by `function(its name, its value)`."""

    def replace(path: tuple, leaf: Array) -> Array:
        return function(path[-1].key, leaf) if _SCALES in jax.tree_util.keystr(path) else leaf

    return jax.tree.map_with_path(replace, weights)


def _measure(graphs: jraph.GraphsTuple) -> dict[str, Array]:
    """The mean and deviation of each input, and the weight of a node's edges, over a batch."""

    def moments(values: Array) -> Array:
        mean, deviation = values.mean(axis=(0, 1)), values.std(axis=(0, 1))
        size = jnp.where(mean == 0, 1.0, jnp.abs(mean))
        return jnp.stack([mean, jnp.where(deviation > _CONSTANT * jnp.abs(mean), deviation, size)])

    weight = jnp.abs(graphs.edges).sum() / graphs.nodes[..., 0].size
    return {
        "nodes": moments(graphs.nodes.astype(float)),
        "globals": moments(graphs.globals.astype(float)),
        "edges": jnp.where(weight > 0, weight, 1.0).astype(float),
    }


def _random_observations(env: Env, source: Instances, key: Array) -> jraph.GraphsTuple:
    """The afterstates of games with random picks, and budgets of up to twice the even one."""

    def game(key: Array) -> jraph.GraphsTuple:
        instance, chance, key = open_world(env, source, key)

        def day(state: State, key: Array) -> tuple[State, jraph.GraphsTuple]:
            budget_key, order_key = jax.random.split(key)
            budget = jax.random.randint(budget_key, (), 0, 2 * env.even_budget(state) + 1)
            order = jax.random.uniform(order_key, env.legal(instance, state).shape)
            budget = jnp.minimum(budget, state.budget_left)
            afterstate, _ = pick_greedily(env, instance, state, budget, lambda *_: order)
            return env.end_day(instance, afterstate, chance)[0], env.observe(instance, afterstate)

        return jax.lax.scan(day, env.reset(instance), jax.random.split(key, env.horizon))[1]

    games = map_keys(game, key, _RANDOM_GAMES)
    return jax.tree.map(lambda leaf: jax.lax.collapse(leaf, 0, 2), games)
