"""The low level (Section 4.4): a subgoal-conditioned Q-network that makes a day's picks."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import Env, Instance, State
from envs.episodes import pick_greedily
from goalzero.core.config import LowConfig
from goalzero.core.layers import ALL_NODES, IMPOSSIBLE, Mlp, Torso
from goalzero.core.standardising import Standardised


class PickValues(nn.Module):
    config: LowConfig

    @nn.compact
    def __call__(
        self,
        graph: jraph.GraphsTuple,
        subgoal: Array,
        picks_left: Array,
        nodes: Array | slice = ALL_NODES,
    ) -> Array:
        """Q(s, · | z), for legal and illegal nodes alike.

        Args:
          subgoal: [Z] the subgoal's embedding.
          picks_left: [] what remains of today's budget, this pick included.
          nodes: [C] the nodes to value, if not all N.
        """
        graph = Standardised()(graph) if self.config.torso.standardise else graph
        picks_left = jnp.maximum(picks_left, 1)
        context = jnp.append(graph.globals[0], 1 / picks_left)
        context = context if self.config.sees_globals else jnp.zeros(1)
        embeddings = Torso(self.config.torso)(graph, context, nodes)
        values = Mlp(self.config.hidden, 1)(subgoal, embeddings)[:, 0]
        if self.config.look_ahead:
            # Each pick to come is worth about the same, so what they add is a rate times a count.
            rate = Mlp(self.config.hidden, 1)(jnp.append(context, jnp.log(picks_left)))[0]
            values += picks_left * rate
        return values


class EpsilonGreedy(NamedTuple):
    key: Array
    epsilon: Array


@dataclasses.dataclass(frozen=True)
class LowLevel:
    """The low level under one set of weights."""

    env: Env
    config: LowConfig
    network: nn.Module  # A `PickValues` that is bound to its weights.
    embed: Callable[[Array], Array]  # Gives a subgoal's embedding.
    opens_by_rank: bool = False  # Subgoal z starts the day with the z-th best node.

    def values(
        self, instance: Instance, state: State, subgoal: Array, picks_left: Array, *nodes: Array
    ) -> Array:
        """Q(s, · | z) of all the nodes, or of those given."""
        told = picks_left if self.config.sees_budget else jnp.int32(1)
        return self.network(self.env.observe(instance, state), self.embed(subgoal), told, *nodes)

    def picks(
        self,
        instance: Instance,
        state: State,
        subgoal: Array,
        budget: Array,
        exploration: EpsilonGreedy | None = None,
    ) -> Array:
        """[max_picks] One day's picks, each the legal node of the highest value."""
        env = self.env
        if not self.config.learned:
            return env.fixed_picks(instance, state, budget)

        def drop_best(_: Array, values: Array) -> Array:
            best = jnp.where(env.legal(instance, state), values, -jnp.inf).argmax()
            return values.at[best].set(IMPOSSIBLE)

        def greedy(now: State, picks_left: Array) -> Array:
            values = self.values(instance, now, subgoal, picks_left)
            if not self.opens_by_rank:
                return values
            dropped = jnp.where(picks_left == budget, subgoal, 0)
            return jax.lax.fori_loop(0, dropped, drop_best, values)

        def scores(now: State, picks_left: Array) -> Array:
            if exploration is None:
                return greedy(now, picks_left)
            key = jax.random.fold_in(exploration.key, picks_left)
            noise = jax.random.uniform(key, (env.legal(instance, now).size + 1,))
            at_random = noise[-1] < exploration.epsilon
            return jax.lax.cond(at_random, lambda: noise[:-1], lambda: greedy(now, picks_left))

        return pick_greedily(env, instance, state, budget, scores)[1]
