"""Learning from replay: the state of training, and an epoch's updates of each level."""

import abc
import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from envs.base import Instance, Instances
from envs.support.batching import map_keys, plain_key
from envs.support.precision import matmul_precision
from goalzero.core.agent import Agent, ConfigT, Metrics, Phase, Weights
from goalzero.core.layers import Params
from goalzero.core.learner import Learner, Loss, make_optimiser
from goalzero.core.replay import Replay
from goalzero.core.standardising import with_measured_scales


class TrainState(struct.PyTreeNode):
    """A level that an agent does not have is None."""

    key: Array
    epoch: Array
    high: Learner
    low: Learner
    replay: Replay
    variant: Any = struct.field(pytree_node=False)  # See `Weights.variant`.

    @property
    def weights(self) -> Weights:
        return Weights(self.high and self.high.weights, self.low and self.low.weights, self.variant)


class EpochKeys(NamedTuple):
    """The random keys of one epoch."""

    next_epoch: Array
    play: Array
    high: Array
    low: Array

    @classmethod
    def of(cls, training: TrainState) -> "EpochKeys":
        return cls(*jax.random.split(training.key, 4))


class ReplayAgent(Agent[ConfigT]):
    """An agent that plays games into a buffer, and then trains one or two levels on it.

    The config's sections `high` and `low` say how each level is trained.
    """

    @abc.abstractmethod
    def empty_replay(self, key: Array, instance: Instance) -> Replay: ...

    @abc.abstractmethod
    def collect(self, training: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        """The phase that plays an epoch's games, and adds them to the replay."""

    def high_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        """One update's loss and its terms, from the level's weights and its target weights."""
        raise NotImplementedError

    def low_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        """The same for the low level. An agent defines the loss of each level that it trains."""
        raise NotImplementedError

    @property
    def phases(self) -> list[Phase]:
        return [self.collect, self.train_high, self.train_low]

    @property
    def high_target_rate(self) -> float:
        """How far the high level's target network moves after each update."""
        return 1.0

    @matmul_precision()
    def init(self, key: Array, source: Instances) -> TrainState:
        key, weights_key = jax.random.split(plain_key(key))
        instance = source.draw(key)
        weights = self.init_weights(weights_key, instance)
        weights = with_measured_scales(weights, self.env, source, key)
        is_built_in = type(self).__module__.startswith("goalzero.")
        return TrainState(
            key=key,
            epoch=jnp.int32(0),
            replay=self.empty_replay(key, instance),
            variant=None if is_built_in else type(self),
            **self._learners(weights),
        )

    def starting_from(self, training: TrainState, weights: Weights) -> TrainState:
        return training.replace(**self._learners(weights))

    def optimiser(self, level: str) -> optax.GradientTransformation:
        return make_optimiser(self._settings(level), self.config.train.epochs)

    def train_high(self, training: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        """The phase that minimises `high_loss`."""
        loss = functools.partial(self.high_loss, training, source)
        rates = jnp.full(self._settings("high").updates, self.high_target_rate)
        return self._update(training, "high", loss, rates)

    def train_low(self, training: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        """The phase that minimises `low_loss`, and ends the epoch."""
        loss = functools.partial(self.low_loss, training, source)
        rates = self._settings("low").target_rates(training.epoch)
        return end_epoch(*self._update(training, "low", loss, rates))

    def _settings(self, level: str) -> Any:
        return getattr(self.config, level)

    def _update(
        self, training: TrainState, level: str, loss: Loss, target_rates: Array
    ) -> tuple[TrainState, Metrics]:
        keys = jax.random.split(getattr(EpochKeys.of(training), level), len(target_rates))
        before, optimiser = getattr(training, level), self.optimiser(level)
        learner, terms, gradient_norm = before.minimise(loss, optimiser, target_rates, keys)
        metrics = {name if "/" in name else f"loss/{name}": term for name, term in terms.items()}
        return training.replace(**{level: learner}), metrics | {f"gradient/{level}": gradient_norm}

    def _learners(self, weights: Weights) -> dict[str, Any]:
        return {
            "high": weights.high and Learner.start(weights.high, self.optimiser("high")),
            "low": weights.low and Learner.start(weights.low, self.optimiser("low")),
        }


def batch_loss(
    terms: Callable[[Array], Metrics], key: Array, batch: int, **scales: float
) -> tuple[Array, Metrics]:
    """A batch's loss and its mean terms. `terms` takes a key, and gives those of one sample."""
    mean = jax.tree.map(jnp.mean, map_keys(terms, key, batch))
    return weighted_sum(mean, scales), mean


def weighted_sum(terms: Metrics, scales: Mapping[str, ArrayLike]) -> Array:
    """A term with a slash in its name, such as `error/value`, is only reported."""
    return jnp.stack([scales.get(k, 1.0) * term for k, term in terms.items() if "/" not in k]).sum()


def end_epoch(training: TrainState, metrics: Metrics) -> tuple[TrainState, Metrics]:
    """Moves on to the next epoch. An agent's last phase calls this."""
    key = EpochKeys.of(training).next_epoch
    return training.replace(key=key, epoch=training.epoch + 1), metrics
