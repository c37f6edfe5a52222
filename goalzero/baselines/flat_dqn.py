"""Flat DQN: one Q-network over the nodes and the end of the day."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import Instance, Instances, State
from envs.episodes import pick_greedily
from envs.support.batching import map_batch
from goalzero.baselines.config import DqnConfig, FlatDqnConfig
from goalzero.baselines.steps import END_DAY, Notes, StepAgent, legal_actions
from goalzero.core import losses
from goalzero.core.agent import Metrics, Phase, Weights
from goalzero.core.layers import Mlp, Params, Torso
from goalzero.core.replay import at
from goalzero.core.training import TrainState, batch_loss

_STATE_VALUE_UNIT = 10.0  # A state is worth many picks.


class ActionValues(nn.Module):
    config: DqnConfig

    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple) -> Array:
        """[N + 1] Duelling: the state's value, plus each action's advantage."""
        context, head = graph.globals[0], functools.partial(Mlp, self.config.hidden, 1)
        nodes = Torso(self.config.torso)(graph, context)
        pooled = nodes.mean(axis=0)
        advantages = jnp.append(head()(context, nodes)[:, 0], head()(context, pooled))
        return _STATE_VALUE_UNIT * head()(context, pooled) + advantages


class FlatDqn(StepAgent[FlatDqnConfig]):
    config_type = FlatDqnConfig

    def init_weights(self, key: Array, instance: Instance) -> Weights:
        graph = self.env.observe(instance, self.env.reset(instance))
        return Weights(high=None, low=ActionValues(self.config.low).init(key, graph))

    def act(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        def score(now: State, _: Array) -> Array:
            values = self._values(weights.low, instance, now)
            return jnp.where(values[:END_DAY] >= values[END_DAY], values[:END_DAY], -jnp.inf)

        return pick_greedily(self.env, instance, state, state.budget_left, score)[1]

    @property
    def phases(self) -> list[Phase]:
        return [self.collect, self.train_low]

    def _values(self, weights: Params, instance: Instance, state: State) -> Array:
        return ActionValues(self.config.low).bind(weights)(self.env.observe(instance, state))

    def _explore(
        self, training: TrainState, key: Array, instances: Instance, states: State, notes: Notes
    ) -> tuple[Array, Notes]:
        epsilon = self.config.low.epsilon_in(training.epoch)

        def choose(key: Array, instance: Instance, now: State) -> Array:
            legal = legal_actions(self.env, instance, now)
            noise = jax.random.uniform(key, (legal.size + 1,))
            # Among N + 1 actions a random one would hardly ever end the day. It does so as often
            # as an even schedule would.
            ending = noise[1] < 1 / (1 + self.env.even_share(now))
            at_random = jnp.append(noise[2:], jnp.where(ending, 2.0, -1.0))
            values = self._values(training.weights.low, instance, now)
            best = jnp.where(legal, jnp.where(noise[0] < epsilon, at_random, values), -jnp.inf)
            return jnp.where(best.argmax() == legal.size - 1, END_DAY, best.argmax())

        return map_batch(choose, jax.random.split(key, len(states.day)), instances, states), notes

    def low_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        def terms(key: Array) -> Metrics:
            instance, steps, inside = self._sample(training.replay, source, key, 2)
            now, following = at(steps.states, 0), at(steps.states, 1)
            target = losses.bellman_target(
                steps.rewards[0],
                jnp.where(inside[1], self.config.train.discount, 0),
                self._values(targets, instance, following),
                legal_actions(self.env, instance, following),
            )
            value = self._values(weights, instance, now)[steps.actions[:1]]
            return {"pick": losses.pick_loss(value, target[None], inside[:1])}

        return batch_loss(terms, key, self.config.low.batch)
