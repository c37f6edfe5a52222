"""GoalZero as pure functions of one seed (Algorithm 1)."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array

from envs.base import Env
from envs.instances import Instances
from goalzero.acting import Weights
from goalzero.config import AgentConfig, HighConfig, LowConfig
from goalzero.high_loss import high_loss
from goalzero.learner import Learner, make_optimiser
from goalzero.losses import n_step_returns
from goalzero.low_loss import low_loss
from goalzero.networks.low_level import PickValues
from goalzero.networks.world_model import WorldModel
from goalzero.replay import Replay
from goalzero.self_play import Metrics, blank_game, self_play
from goalzero.shaping import Shaping, summarise


class TrainState(struct.PyTreeNode):
    key: Array
    epoch: Array
    high: Learner
    low: Learner
    shaping: Shaping
    replay: Replay

    @property
    def weights(self) -> Weights:
        return Weights(self.high.weights, self.low.weights)


def init_weights(env: Env, config: AgentConfig, key: Array, instance: Any) -> Weights:
    """Untrained weights. Their shapes depend on the problem, but not on its N, T or K."""
    high_key, low_key = jax.random.split(key)
    graph = env.observe(instance, env.reset(instance))
    embedding = jnp.zeros(config.high.subgoal_size)
    return Weights(
        high=WorldModel(config).init(high_key, graph),
        low=PickValues(config.low).init(low_key, graph, embedding, jnp.int32(1)),
    )


@dataclasses.dataclass(frozen=True)
class GoalZero:
    """Training. `init` and `step` work under jit, vmap and scan; `make_policy` plays the result."""

    env: Env
    config: AgentConfig

    def init(self, key: Array, source: Instances) -> TrainState:
        """The state before the first epoch, for training on instances from `source`."""
        if jnp.issubdtype(key.dtype, jax.dtypes.prng_key):
            key = jax.random.key_data(key)  # plain integers can be stored in any format
        key, weights_key = jax.random.split(key)
        config, instance, epoch = self.config, source.draw(key), jnp.int32(0)
        weights = init_weights(self.env, config, weights_key, instance)
        unit = config.high.reward_unit * self.env.return_scale(instance)
        shaping = Shaping(
            jnp.zeros_like(summarise(self.env, instance, self.env.reset(instance))),
            jnp.float32(unit),
        )
        game = jax.eval_shape(lambda: blank_game(self.env, config, key, instance))
        return TrainState(
            key=key,
            epoch=epoch,
            high=Learner.start(weights.high, self._optimiser(config.high)),
            low=Learner.start(weights.low, self._optimiser(config.low)),
            shaping=shaping,
            replay=Replay.empty(game, config.train.replay_games),
        )

    def step(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        """One epoch: self-play, then the high level's updates, then the low level's."""
        key, play_key, high_key, low_key = jax.random.split(state.key, 4)
        games, metrics = self_play(
            self.env, self.config, state.weights, state.shaping, source, play_key, state.epoch
        )
        replay = state.replay.add(games)
        state = state.replace(key=key, replay=replay, shaping=self._refit(state.shaping, replay))
        terms: Metrics = {}
        if self.config.has_high_level:
            high, terms = self.train_high(state, source, high_key)
            state = state.replace(high=high)
        low, low_terms = self.train_low(state, source, low_key)
        metrics |= {f"loss/{name}": term for name, term in (terms | low_terms).items()}
        return state.replace(low=low, epoch=state.epoch + 1), metrics

    def train_high(
        self, state: TrainState, source: Instances, key: Array
    ) -> tuple[Learner, Metrics]:
        config = self.config

        def loss(weights: Any, targets: Any, key: Array) -> tuple[Array, Metrics]:
            return high_loss(
                self.env,
                config,
                weights,
                targets,
                state.shaping,
                state.replay,
                source,
                key,
                state.epoch,
            )

        keys = jax.random.split(key, config.high.updates)
        return state.high.minimise(
            loss, self._optimiser(config.high), config.budget.target_rate, keys
        )

    def train_low(
        self, state: TrainState, source: Instances, key: Array
    ) -> tuple[Learner, Metrics]:
        config = self.config

        def loss(weights: Any, targets: Any, key: Array) -> tuple[Array, Metrics]:
            both = state.weights.replace(low=weights)
            value = low_loss(self.env, config, both, targets, state.replay, source, key)
            return value, {"pick": value}

        keys = jax.random.split(key, config.low.updates)
        return state.low.minimise(loss, self._optimiser(config.low), config.low.target_rate, keys)

    def _refit(self, shaping: Shaping, replay: Replay) -> Shaping:
        """Fits the potential to the returns of all the games held."""
        if not (self.config.high.shaping and self.config.has_high_level):
            return shaping
        days, decisions = self.env.horizon, replay.games.decisions
        returns = jax.vmap(n_step_returns, (0, 0, 0, None, None))(
            replay.games.rewards,
            decisions.value,
            decisions.detour,
            days,
            self.config.train.discount,
        )
        held = jnp.repeat(jnp.arange(replay.capacity) < replay.added, days)
        return shaping.fit(decisions.summary.reshape(held.size, -1), returns.ravel(), held)

    def _optimiser(self, level: HighConfig | LowConfig) -> optax.GradientTransformation:
        return make_optimiser(level.optimiser, self.config.train.epochs * level.updates)
