"""What GoalZero and its baselines share: the state of training, and the shape of an epoch."""

import abc
import dataclasses
import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from envs.base import Env, Instance, Instances, Policy
from envs.support.batching import map_keys, plain_key
from envs.support.validation import InputError
from goalzero.acting.decisions import Weights
from goalzero.config import GoalZeroConfig
from goalzero.learning.learner import Learner, Loss, make_optimiser
from goalzero.learning.random_play import random_observations
from goalzero.learning.replay import Replay
from goalzero.learning.shaping import Shaping
from goalzero.networks.layers import Params
from goalzero.networks.scales import map_scales, measure

_MOST_DAYS_SHOWN = 30
_BUDGET_HEADS = ("budget_head", "critic_head")

ConfigT = TypeVar("ConfigT", bound=GoalZeroConfig)
Metrics = dict[str, Array]
AgentState = Any  # a `TrainState`, or whatever else an agent's `init` returns
Phase = Callable[[AgentState, Instances], tuple[AgentState, Metrics]]


class TrainState(struct.PyTreeNode):
    """A part that an agent does not have is None."""

    key: Array
    epoch: Array
    high: Learner
    low: Learner
    shaping: Shaping
    replay: Replay
    variant: Any = struct.field(pytree_node=False, default=None)  # as in `Weights`

    @property
    def weights(self) -> Weights:
        return Weights(self.high and self.high.weights, self.low and self.low.weights, self.variant)


class EpochKeys(NamedTuple):
    following: Array
    play: Array
    high: Array
    low: Array

    @classmethod
    def of(cls, state: TrainState) -> "EpochKeys":
        return cls(*jax.random.split(state.key, 4))


@dataclasses.dataclass(frozen=True)
class Agent(abc.ABC, Generic[ConfigT]):
    """Pure functions of one seed. `init` and `step` work under jit, vmap and scan."""

    env: Env
    config: ConfigT

    names: ClassVar[tuple[str, ...]]  # the values of `config.agent` that it plays

    def __post_init__(self) -> None:
        if self.config.agent not in self.names:
            raise InputError(
                f"{type(self).__name__} plays {' and '.join(self.names)}, not {self.config.agent}; "
                "use make_agent, or another config.agent"
            )

    @abc.abstractmethod
    def init_weights(self, key: Array, instance: Instance) -> Weights:
        """Untrained weights. A network's shapes depend on the problem, but not on N, T or K."""

    @abc.abstractmethod
    def policy(self, weights: Weights) -> Policy:
        """The agent as it is evaluated, without exploration."""

    @abc.abstractmethod
    def init(self, key: Array, source: Instances) -> AgentState:
        """The state before the first epoch, for training on instances from `source`."""

    @abc.abstractmethod
    def starting_from(self, state: AgentState, weights: Weights) -> AgentState:
        """The state that `init` gave, with these weights in place of the untrained ones."""

    @property
    @abc.abstractmethod
    def phases(self) -> list[Phase]:
        """The parts of `step`, which take less memory to compile one by one."""

    def step(self, state: AgentState, source: Instances) -> tuple[AgentState, Metrics]:
        """One epoch."""
        metrics: Metrics = {}
        for phase in self.phases:
            state, more = phase(state, source)
            metrics |= more
        return state, metrics


class ReplayAgent(Agent[ConfigT]):
    """An agent that plays games into a buffer, and then trains one or two levels on it."""

    @abc.abstractmethod
    def _empty_replay(self, key: Array, instance: Instance) -> Replay: ...

    def _first_shaping(self, instance: Instance) -> Any:
        return None

    def init(self, key: Array, source: Instances) -> TrainState:
        key, weights_key = jax.random.split(plain_key(key))
        instance = source.draw(key)
        weights = self.init_weights(weights_key, instance)
        if self.config.high.encoder.standardise or self.config.low.torso.standardise:
            measured = measure(random_observations(self.env, source, key))
            weights = map_scales(lambda name, _: measured[name], weights)
        return TrainState(
            key=key,
            epoch=jnp.int32(0),
            high=weights.high and Learner.start(weights.high, self._optimiser("high")),
            low=weights.low and Learner.start(weights.low, self._optimiser("low")),
            shaping=self._first_shaping(instance),
            replay=self._empty_replay(key, instance),
            variant=None if type(self).__module__.startswith("goalzero.") else type(self),
        )

    def starting_from(self, state: TrainState, weights: Weights) -> TrainState:
        return state.replace(
            high=weights.high and Learner.start(weights.high, self._optimiser("high")),
            low=weights.low and Learner.start(weights.low, self._optimiser("low")),
        )

    def _minimise(self, state: TrainState, level: str, loss: Loss) -> tuple[TrainState, Metrics]:
        """An epoch's updates of the `high` or the `low` level."""
        config = self.config
        keys = jax.random.split(getattr(EpochKeys.of(state), level), getattr(config, level).updates)
        rate = config.budget.target_rate if level == "high" else config.low.target_rate
        rates = jnp.full(len(keys), rate)
        if level == "low" and config.low.copy_every:
            made = state.epoch * len(keys) + jnp.arange(len(keys)) + 1
            rates = 1.0 * (made % config.low.copy_every == 0)
        before, optimiser = getattr(state, level), self._optimiser(level)
        learner, terms, gradient_norm = before.minimise(loss, optimiser, rates, keys)
        metrics = {name if "/" in name else f"loss/{name}": term for name, term in terms.items()}
        return state.replace(**{level: learner}), metrics | {f"gradient/{level}": gradient_norm}

    def _minimise_mean(
        self, state: TrainState, level: str, terms: Callable[..., Metrics], **scales: float
    ) -> tuple[TrainState, Metrics]:
        """Minimises the batch's mean of one sample's `terms(weights, targets, key)`, summed."""

        def loss(weights: Params, targets: Params, key: Array) -> tuple[Array, Metrics]:
            batch = getattr(self.config, level).batch
            each = map_keys(functools.partial(terms, weights, targets), key, batch)
            mean = jax.tree.map(jnp.mean, each)
            return weighted_sum(mean, scales), mean

        return self._minimise(state, level, loss)

    def _optimiser(self, level: str) -> optax.GradientTransformation:
        settings = getattr(self.config, level)
        apart = _BUDGET_HEADS if level == "high" and self.config.budget.apart else ()
        updates = self.config.train.epochs * settings.updates
        return make_optimiser(settings.optimiser, updates, apart)


def weighted_sum(terms: Metrics, scales: Mapping[str, ArrayLike]) -> Array:
    """A term with a slash in its name, such as `error/value`, is only reported."""
    return jnp.stack([scales.get(k, 1.0) * term for k, term in terms.items() if "/" not in k]).sum()


def budgets_by_day(picks: Array) -> Metrics:
    """The mean picks of each day, from [games, T]. A long horizon is shown in stretches of days."""
    stretch = math.ceil(picks.shape[1] / _MOST_DAYS_SHOWN)
    firsts = range(0, picks.shape[1], stretch)
    return {f"budget/day_{day + 1:02}": picks[:, day : day + stretch].mean() for day in firsts}


def end_epoch(state: TrainState, metrics: Metrics) -> tuple[TrainState, Metrics]:
    """Moves the state on to the next epoch. An agent's last phase calls this."""
    return state.replace(key=EpochKeys.of(state).following, epoch=state.epoch + 1), metrics
