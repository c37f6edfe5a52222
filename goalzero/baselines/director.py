"""Director (Hafner et al., 2022), with a stride of one day and even budgets."""

import functools

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Instance, Instances, State
from envs.episodes import pick_greedily
from envs.support.batching import map_batch
from goalzero.baselines.config import DirectorConfig
from goalzero.baselines.director_networks import Behaviour, coding_error, draw_code
from goalzero.baselines.imagination import Start, behaviour_terms, dream
from goalzero.baselines.step_model import StepModel, unroll_model
from goalzero.baselines.steps import END_DAY, Notes, StepAgent
from goalzero.core import losses
from goalzero.core.agent import Metrics, Weights
from goalzero.core.layers import Params
from goalzero.core.replay import at
from goalzero.core.training import TrainState, batch_loss


class Director(StepAgent[DirectorConfig]):
    """Its `high` weights are the world model, and its `low` ones the behaviour."""

    config_type = DirectorConfig

    def init_weights(self, key: Array, instance: Instance) -> Weights:
        model_key, behaviour_key = jax.random.split(key)
        graph = self.env.observe(instance, self.env.reset(instance))
        encoded, model = self._model.init_with_output(model_key, graph)
        return Weights(high=model, low=Behaviour(self.config).init(behaviour_key, *encoded))

    def act(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        behaviour = Behaviour(self.config).bind(weights.low)
        logits = behaviour.manager_logits(self._encode(weights, instance, state)[0])
        goal = behaviour.decode(jax.nn.one_hot(logits.argmax(axis=-1), logits.shape[-1]))

        def score(now: State, _: Array) -> Array:
            latent, nodes = self._encode(weights, instance, now)
            return behaviour.worker_logits(latent, goal, nodes)

        return pick_greedily(self.env, instance, state, self.env.even_budget(state), score)[1]

    @property
    def _model(self) -> StepModel:
        return StepModel(self.config.high, self.config.low.torso)

    def _encode(self, weights: Weights, instance: Instance, state: State) -> tuple[Array, Array]:
        latent, actions = self._model.bind(weights.high).encode(self.env.observe(instance, state))
        return latent, actions[:END_DAY]

    def _blank_notes(self) -> Notes:
        """`picks_left` counts what today still allows. When it is 0, the step ends the day."""
        return {"goal": jnp.zeros(self.config.high.latent), "picks_left": jnp.int32(0)}

    def _explore(
        self, training: TrainState, key: Array, instances: Instance, states: State, notes: Notes
    ) -> tuple[Array, Notes]:
        env, behaviour = self.env, Behaviour(self.config).bind(training.weights.low)
        epsilon = self.config.low.epsilon_in(training.epoch)

        def choose(
            key: Array, instance: Instance, now: State, before: Notes
        ) -> tuple[Array, Notes]:
            code_key, coin_key, node_key = jax.random.split(key, 3)
            latent, nodes = self._encode(training.weights, instance, now)
            new_day, legal = before["picks_left"] == 0, env.legal(instance, now)
            new_goal = behaviour.decode(draw_code(code_key, behaviour.manager_logits(latent)))
            goal = jnp.where(new_day, new_goal, before["goal"])
            picks_left = jnp.where(new_day, env.even_budget(now), before["picks_left"] - 1)
            picks_left = jnp.minimum(picks_left, env.most_picks_today(instance, now))
            logits = behaviour.worker_logits(latent, goal, nodes)
            logits = jnp.where(jax.random.bernoulli(coin_key, epsilon), 0, logits)
            node = jax.random.categorical(node_key, jnp.where(legal, logits, -jnp.inf))
            action = jnp.where(picks_left > 0, node, END_DAY)
            return action, {"goal": goal, "picks_left": picks_left}

        return map_batch(choose, jax.random.split(key, len(states.day)), instances, states, notes)

    def high_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        high = self.config.high
        model, frozen = map(self._model.bind, (weights, jax.lax.stop_gradient(weights)))

        def terms(key: Array) -> Metrics:
            instance, steps, inside = self._sample(training.replay, source, key, high.unroll + 1)
            unit = high.reward_unit * self.env.return_scale(instance)
            steps = steps.replace(rewards=steps.rewards / unit)
            return unroll_model(self.env, model, frozen, instance, steps, inside)[2]

        return batch_loss(terms, key, high.batch, consistency=high.consistency_weight)

    def low_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        config, director = self.config, self.config.director
        model = self._model.bind(training.weights.high)
        behaviour, target = Behaviour(config).bind(weights), Behaviour(config).bind(targets)
        frozen = Behaviour(config).bind(jax.lax.stop_gradient(weights))

        def terms(key: Array) -> Metrics:
            start_key, dream_key, novelty_key, code_key = jax.random.split(key, 4)
            start = self._sample_start(training, source, start_key)
            one_dream = functools.partial(dream, self.env, model, frozen, start)
            dreams = jax.vmap(one_dream)(jax.random.split(dream_key, director.rollouts))
            from_uniform = -losses.entropy(behaviour.code_logits(start.latent)).sum()
            return behaviour_terms(behaviour, target, start, dreams, novelty_key) | {
                "goal_autoencoder": coding_error(behaviour, code_key, start.latent)
                + director.code_weight * from_uniform
            }

        return batch_loss(terms, key, config.low.batch)

    def _sample_start(self, training: TrainState, source: Instances, key: Array) -> Start:
        """A replayed state, with a random few of its legal nodes."""
        step_key, node_key = jax.random.split(key)
        instance, steps, _ = self._sample(training.replay, source, step_key, 1)
        now = at(steps.states, 0)
        latent, nodes = self._encode(training.weights, instance, now)
        legal = self.env.legal(instance, now)
        draws = jnp.where(legal, 1, 0) + jax.random.uniform(node_key, legal.shape)
        few = jax.lax.top_k(draws, min(self.config.director.candidates, legal.size))[1]
        clock = State(now.day, now.budget_left)
        return Start(latent, clock, steps.notes["picks_left"][0], nodes[few], legal[few])
