"""GoalZero as pure functions of one seed (Algorithm 1)."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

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


class _EpochKeys(NamedTuple):
    following: Array
    play: Array
    high: Array
    low: Array

    @classmethod
    def of(cls, state: TrainState) -> "_EpochKeys":
        return cls(*jax.random.split(state.key, 4))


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
        """One epoch."""
        metrics: Metrics = {}
        for phase in self.phases:
            state, more = phase(state, source)
            metrics |= more
        return state, metrics

    @property
    def phases(self) -> list[Callable[[TrainState, Instances], tuple[TrainState, Metrics]]]:
        """The parts of `step`, which take less memory to compile one by one."""
        return [self._play, *[self._train_high] * self.config.has_high_level, self._train_low]

    def _play(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        key = _EpochKeys.of(state).play
        games, metrics = self_play(
            self.env, self.config, state.weights, state.shaping, source, key, state.epoch
        )
        replay = state.replay.add(games)
        return state.replace(replay=replay, shaping=self._refit(state.shaping, replay)), metrics

    def _train_high(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        env, config, shaping, replay = self.env, self.config, state.shaping, state.replay

        def loss(weights: Any, targets: Any, key: Array) -> tuple[Array, Metrics]:
            return high_loss(
                env, config, weights, targets, shaping, replay, source, key, state.epoch
            )

        keys = jax.random.split(_EpochKeys.of(state).high, config.high.updates)
        optimiser = self._optimiser(config.high)
        high, terms = state.high.minimise(loss, optimiser, config.budget.target_rate, keys)
        return state.replace(high=high), {f"loss/{name}": term for name, term in terms.items()}

    def _train_low(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        """Also ends the epoch."""
        config, epoch_keys = self.config, _EpochKeys.of(state)

        def loss(weights: Any, targets: Any, key: Array) -> tuple[Array, Metrics]:
            both = state.weights.replace(low=weights)
            value = low_loss(self.env, config, both, targets, state.replay, source, key)
            return value, {"loss/pick": value}

        keys, optimiser = (
            jax.random.split(epoch_keys.low, config.low.updates),
            self._optimiser(config.low),
        )
        low, terms = state.low.minimise(loss, optimiser, config.low.target_rate, keys)
        return state.replace(key=epoch_keys.following, low=low, epoch=state.epoch + 1), terms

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
