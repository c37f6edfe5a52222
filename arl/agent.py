"""Training the paper's six agents (Algorithms 1 and 2), as pure functions of one seed."""

import dataclasses
import functools
import math

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array
from jax.flatten_util import ravel_pytree

from arl.config import AgentConfig
from arl.flat import Flat
from arl.hierarchical import Hierarchical
from arl.model import Metrics, Model, Params, gradient_step
from arl.rest_to_rest.models import Encoded, EncodedFlat, RestToRest
from arl.sampling import Dataset, Rows, Scaler, SuccessRule, draw_rows, gather
from envs.support.batching import plain_key
from envs.support.precision import matmul_precision
from envs.support.validation import InputError

_BATCHES_AT_ONCE = 20  # Drawing the rows of many batches costs hardly more than those of one.
_ADAM_B2 = 0.999


class Weights(struct.PyTreeNode):
    """All that a policy needs in order to act."""

    params: Params
    scaler: Scaler
    # The user's subclass of `Model` that the weights were trained with, if any.
    model: type[Model] | None = struct.field(pytree_node=False, default=None)


class TrainState(struct.PyTreeNode):
    key: Array
    weights: Weights
    target_params: Params
    optimiser_state: optax.OptState


def model_class(config: AgentConfig, variant: type[Model] | None = None) -> type[Model]:
    """The user's `variant`, or else the class of the agent that `config` names."""
    stock, other = (Flat, Hierarchical) if config.agent == "iql" else (Hierarchical, Flat)
    if variant and issubclass(variant, other):
        raise InputError(
            f"{config.agent} is {stock.__name__}, but {variant.__name__} is {other.__name__}"
        )
    if not config.rests.enabled:
        return variant or stock
    if variant and not issubclass(variant, Encoded):
        raise InputError(f"{variant.__name__} does not read rests; use the preset cpu or cpu-graph")
    return variant or (EncodedFlat if config.agent == "iql" else RestToRest)


@dataclasses.dataclass(frozen=True)
class OfflineAgent:
    """`init` and `step` work under jit, vmap and scan. `Policy` plays the weights they make."""

    config: AgentConfig
    success_rule: SuccessRule | None = None
    total_updates: int = 1_000_000  # The length of the learning rate's schedule.
    model: type[Model] | None = None  # A user's variant of the agent that `config` names.

    @matmul_precision()
    def init(self, key: Array, dataset: Dataset) -> TrainState:
        key, params_key = jax.random.split(plain_key(key))
        model = self._model(dataset)
        scaler = dataset.scaler(self.config.standardise)
        params = model.init(params_key) | model.measure(dataset, scaler)
        return TrainState(
            key=key,
            weights=Weights(params, scaler, self.model),
            target_params={name: params[name] for name in model.target_networks()},
            optimiser_state=self._optimiser().init(params),
        )

    def starting_from(self, state: TrainState, params: Params, scaler: Scaler) -> TrainState:
        """Gives a new state the trained networks of another run, and the scaler they expect."""
        return state.replace(
            weights=state.weights.replace(params=params, scaler=scaler),
            target_params={name: params[name] for name in state.target_params},
        )

    @matmul_precision()
    def step(
        self, state: TrainState, dataset: Dataset, updates: int = 1
    ) -> tuple[TrainState, Metrics]:
        """Makes `updates` updates, and reports their mean losses and the gradients' norms."""
        batches = math.gcd(updates, _BATCHES_AT_ONCE)

        def draw_and_update(state: TrainState, _: None) -> tuple[TrainState, Metrics]:
            key, keys = jax.lax.scan(_next_key, state.key, length=batches)
            rows = jax.vmap(functools.partial(draw_rows, self.config, dataset))(keys)
            update = functools.partial(self._update, dataset)
            return jax.lax.scan(update, state.replace(key=key), rows)

        state, losses = jax.lax.scan(draw_and_update, state, length=updates // batches)
        return state, jax.tree.map(jnp.mean, losses) | _gradient_norms(state.optimiser_state)

    def _update(
        self, dataset: Dataset, state: TrainState, rows: Rows
    ) -> tuple[TrainState, Metrics]:
        """One step of Adam on the sum of all losses, and one of the target networks."""
        config, weights = self.config, state.weights
        batch = gather(config, self.success_rule, dataset, weights.scaler, rows)

        def losses(params: Params) -> Metrics:
            targets = state.target_params
            if config.target_rate == 1:  # They equal the networks, so XLA can share their passes.
                targets = {name: jax.lax.stop_gradient(params[name]) for name in targets}
            named = self._model(dataset).losses().items()
            return {name: loss(params, targets, batch) for name, loss in named}

        params, optimiser_state, metrics = gradient_step(
            losses, self._optimiser(), weights.params, state.optimiser_state
        )
        online = {name: params[name] for name in state.target_params}
        targets = optax.incremental_update(online, state.target_params, config.target_rate)
        state = TrainState(state.key, weights.replace(params=params), targets, optimiser_state)
        return state, metrics

    def _model(self, dataset: Dataset) -> Model:
        model = model_class(self.config, self.model)
        return model(self.config, dataset.observations.shape[1], dataset.actions.shape[1])

    def _optimiser(self) -> optax.GradientTransformation:
        rate, final = self.config.learning_rate, self.config.final_rate
        schedule = optax.cosine_decay_schedule(rate, float(self.total_updates), final)
        if decay := self.config.weight_decay:
            return optax.adamw(schedule, b2=_ADAM_B2, weight_decay=decay, mask=_are_kernels)
        return optax.adam(schedule, b2=_ADAM_B2)


def _are_kernels(params: Params) -> Params:
    kernel = jax.tree_util.DictKey("kernel")
    return jax.tree.map_with_path(lambda path, _: path[-1] == kernel, params)


def _next_key(key: Array, _: None) -> tuple[Array, Array]:
    following, own = jax.random.split(key)
    return following, own


def _gradient_norms(optimiser_state: optax.OptState) -> Metrics:
    """Each network's gradient norm over recent updates, read from Adam's second moment."""
    adam = optimiser_state[0]
    sums = {name: ravel_pytree(moments)[0].sum() for name, moments in adam.nu.items()}
    squares = optax.tree.bias_correction(sums, _ADAM_B2, adam.count)
    return {f"gradient/{name}": jnp.sqrt(square) for name, square in squares.items()}
