"""Training the `plan` agent, as pure functions of one seed."""

import dataclasses
import functools
import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array

from arl.model import Metrics, Params, gradient_step
from arl.option_search.config import LowLevelConfig, OptionModelConfig, PlanConfig
from arl.option_search.discovery import OptionDataset
from arl.option_search.low_level import LowLevel, cloning_loss
from arl.option_search.option_model import Effects, Preconditions, model_losses
from arl.option_search.structure import OptionStructure
from envs.support.batching import plain_key
from envs.support.precision import matmul_precision

_WARM_UP = 0.02  # The learning rate rises during this part of the updates.


class PlanWeights(struct.PyTreeNode):
    low_level: Params
    model: Params
    structure: OptionStructure


class PlanState(struct.PyTreeNode):
    key: Array
    weights: PlanWeights
    low_level_optimiser: optax.OptState
    model_optimiser: optax.OptState


@dataclasses.dataclass(frozen=True)
class PlanAgent:
    """`init` and `step` work under jit, vmap and scan; `PlanPolicy` plays the result."""

    config: PlanConfig
    total_updates: int = 20_000  # The length of the low level's learning rate schedule.

    @matmul_precision()
    def init(self, key: Array, data: OptionDataset) -> PlanState:
        key, weights_key = jax.random.split(plain_key(key))
        weights = self.new_weights(weights_key, data.structure, data.actions.shape[1])
        low_level, model = self._optimisers()
        return PlanState(key, weights, low_level.init(weights.low_level), model.init(weights.model))

    def new_weights(self, key: Array, structure: OptionStructure, action_size: int) -> PlanWeights:
        low_key, model_key = jax.random.split(key)
        scene, kind = structure.spread, jnp.int32(0)
        network = LowLevel(self.config, action_size)
        low_level = network.init(low_key, structure, structure.centre, kind, scene)
        conditions = Preconditions(self.config.model).init(model_key, structure, scene, kind, scene)
        effects = Effects().init(model_key, structure, scene, kind)
        model = {"effects": effects["params"], "conditions": conditions["params"]}
        return PlanWeights(low_level["params"], model, structure)

    @matmul_precision()
    def step(
        self, state: PlanState, data: OptionDataset, updates: int = 1
    ) -> tuple[PlanState, Metrics]:
        """Updates the low level `updates` times, and the model once for every `model.every`."""
        config, weights = self.config, state.weights
        data = data.replace(structure=weights.structure)  # A resumed run keeps what it found.
        key, low_key, model_key = jax.random.split(state.key, 3)
        network = LowLevel(config, data.actions.shape[1])
        low_optimiser, model_optimiser = self._optimisers()
        (low_level, low_state), low_losses = _descend(
            lambda key, params: {"low_level": cloning_loss(network, params, data, key)},
            low_optimiser,
            (weights.low_level, state.low_level_optimiser),
            jax.random.split(low_key, updates),
        )
        (model, model_state), losses = _descend(
            lambda key, params: model_losses(config.model, params, data, key),
            model_optimiser,
            (weights.model, state.model_optimiser),
            jax.random.split(model_key, math.ceil(updates / config.model.every)),
        )
        weights = weights.replace(low_level=low_level, model=model)
        return PlanState(key, weights, low_state, model_state), low_losses | losses

    def _optimisers(self) -> tuple[optax.GradientTransformation, optax.GradientTransformation]:
        config, total = self.config, self.total_updates
        return _adamw(config.low_level, total), _adamw(config.model, total // config.model.every)


def _adamw(config: LowLevelConfig | OptionModelConfig, total: int) -> optax.GradientTransformation:
    def decays(params: Params) -> Params:
        """The tables of effects must be exact, so they do not decay."""
        return {name: name != "effects" for name in params}

    warm_up, rate = int(_WARM_UP * total), config.learning_rate
    schedule = optax.warmup_cosine_decay_schedule(0, rate, warm_up, total + 1, rate / 100)
    return optax.adamw(schedule, b2=0.99, weight_decay=config.weight_decay, mask=decays)


def _descend(
    losses: Callable[[Array, Params], Metrics],
    optimiser: optax.GradientTransformation,
    start: tuple[Params, optax.OptState],
    keys: Array,
) -> tuple[tuple[Params, optax.OptState], Metrics]:
    """Makes one update for each key, and also returns the mean of each loss."""

    def update(carry: tuple, key: Array) -> tuple[tuple, Metrics]:
        params, state, terms = gradient_step(functools.partial(losses, key), optimiser, *carry)
        return (params, state), terms

    end, terms = jax.lax.scan(update, start, keys)
    return end, jax.tree.map(jnp.mean, terms)
