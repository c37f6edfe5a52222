"""Flat DQN: one Q-net over the nodes and the end of the day."""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import Policy
from envs.batching import map_batch
from envs.episodes import pick_greedily
from envs.instances import Instances
from goalzero import losses
from goalzero.acting import Weights
from goalzero.baselines.steps import END_DAY, StepAgent, legal_actions
from goalzero.config import LowConfig
from goalzero.networks.layers import Mlp, Torso
from goalzero.replay import at
from goalzero.training import Metrics, Phase, TrainState, end_epoch

_STATE_VALUE_UNIT = 10.0  # a state is worth many picks


class ActionValues(nn.Module):
    config: LowConfig

    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple) -> Array:
        """[N + 1] Duelling: the state's value, plus each action's advantage."""
        context, head = graph.globals[0], functools.partial(Mlp, self.config.hidden, 1)
        nodes = Torso(self.config.torso)(graph, context)
        pooled = nodes.mean(axis=0)
        advantages = jnp.append(head()(context, nodes)[:, 0], head()(context, pooled))
        return _STATE_VALUE_UNIT * head()(context, pooled) + advantages


class FlatDqn(StepAgent):
    names = ("flat-dqn",)

    def init_weights(self, key: Array, instance: Any) -> Weights:
        graph = self.env.observe(instance, self.env.reset(instance))
        return Weights(high=None, low=ActionValues(self.config.low).init(key, graph))

    def policy(self, weights: Weights) -> Policy:
        def policy(key: Array, instance: Any, state: Any) -> Array:
            def score(now: Any, _: Array) -> Array:
                values = self._values(weights.low, instance, now)
                return jnp.where(values[:END_DAY] >= values[END_DAY], values[:END_DAY], -jnp.inf)

            return pick_greedily(self.env, instance, state, state.budget_left, score)[1]

        return policy

    @property
    def phases(self) -> list[Phase]:
        return [self._play, self._train]

    def _values(self, weights: Any, instance: Any, state: Any) -> Array:
        return ActionValues(self.config.low).bind(weights)(self.env.observe(instance, state))

    def _explore(
        self, state: TrainState, key: Array, instances: Any, states: Any, notes: Any
    ) -> tuple[Array, Any]:
        epsilon = self.config.low.epsilon_in(state.epoch)

        def choose(key: Array, instance: Any, now: Any) -> Array:
            legal = legal_actions(self.env, instance, now)
            noise = jax.random.uniform(key, (legal.size + 1,))
            # Among N + 1 actions a random one would hardly ever end the day. It does so as often
            # as an even schedule would.
            ending = noise[1] < 1 / (1 + self.env.even_share(now))
            at_random = jnp.append(noise[2:], jnp.where(ending, 2.0, -1.0))
            values = self._values(state.weights.low, instance, now)
            best = jnp.where(legal, jnp.where(noise[0] < epsilon, at_random, values), -jnp.inf)
            return jnp.where(best.argmax() == legal.size - 1, END_DAY, best.argmax())

        return map_batch(choose, jax.random.split(key, len(states.day)), instances, states), notes

    def _train(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        def step_loss(weights: Any, targets: Any, key: Array) -> Array:
            instance, steps, inside = self._sample(state.replay, source, key, 2)
            now, following = at(steps.states, 0), at(steps.states, 1)
            target = losses.bellman_target(
                steps.rewards[0],
                self.config.train.discount * inside[1],
                self._values(targets, instance, following),
                legal_actions(self.env, instance, following),
            )
            value = self._values(weights, instance, now)[steps.actions[:1]]
            return losses.pick_loss(value, target[None], inside[:1])

        def loss(weights: Any, targets: Any, key: Array) -> tuple[Array, Metrics]:
            keys = jax.random.split(key, self.config.low.batch)
            value = map_batch(functools.partial(step_loss, weights, targets), keys).mean()
            return value, {"pick": value}

        return end_epoch(*self._minimise(state, "low", loss))
