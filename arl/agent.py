"""The six offline agents as pure functions of one seed (Algorithms 1 and 2)."""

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
from arl.model import Model, Params
from arl.sampling import Dataset, Rows, Scaler, SuccessRule, draw_rows, gather
from envs.support.batching import plain_key
from envs.support.validation import InputError

Metrics = dict[str, Array]

_BATCHES_AT_ONCE = 20  # for one batch alone, the calls that draw it cost more than its numbers
_CANDIDATES_PER_LANDMARK = 10
_SQUARES_DECAY = 0.999  # Adam's β₂


class Weights(struct.PyTreeNode):
    """The networks' weights, and what else a policy needs in order to act."""

    params: Params
    scaler: Scaler
    landmarks: Array  # [M, D] raw dataset states for graph search; just one if that is off
    # The subclass of `Model` that they were trained with, if it is not one of ours.
    model: type[Model] | None = struct.field(pytree_node=False, default=None)


class TrainState(struct.PyTreeNode):
    key: Array
    weights: Weights
    slow_params: Params
    optimiser_state: optax.OptState


def model_class(config: AgentConfig, variant: type[Model] | None = None) -> type[Model]:
    stock, other = (Flat, Hierarchical) if config.agent == "iql" else (Hierarchical, Flat)
    if variant and issubclass(variant, other):
        raise InputError(
            f"{config.agent} is {stock.__name__}, but {variant.__name__} is {other.__name__}"
        )
    return variant or stock


@dataclasses.dataclass(frozen=True)
class OfflineAgent:
    """Training. `init` and `step` work under jit, vmap and scan; `Policy` plays the result."""

    config: AgentConfig
    success_rule: SuccessRule | None = None
    total_updates: int = 1_000_000  # the length of the learning rate's schedule
    model: type[Model] | None = None  # by default, the one that `config.agent` names

    def init(self, key: Array, dataset: Dataset) -> TrainState:
        key, params_key, landmark_key = jax.random.split(plain_key(key), 3)
        model, search = self._model(dataset), self.config.graph_search
        params, scaler = model.init(params_key), dataset.scaler(self.config.standardise)
        landmarks = spread_out_states(
            landmark_key, dataset, scaler, search.states if search.enabled else 1
        )
        return TrainState(
            key=key,
            weights=Weights(params, scaler, landmarks, self.model),
            slow_params={name: params[name] for name in model.slow_networks()},
            optimiser_state=self._optimiser().init(params),
        )

    def starting_from(self, state: TrainState, params: Params, scaler: Scaler) -> TrainState:
        """The state that `init` gave, with trained networks and the scaling that they expect."""
        weights = state.weights.replace(params=params, scaler=scaler)
        return state.replace(weights=weights, slow_params={k: params[k] for k in state.slow_params})

    def step(
        self, state: TrainState, dataset: Dataset, updates: int = 1
    ) -> tuple[TrainState, Metrics]:
        """Makes `updates` updates, and reports their mean losses and the gradients' norms."""
        stretch = math.gcd(updates, _BATCHES_AT_ONCE)

        def update_often(state: TrainState, _: None) -> tuple[TrainState, Metrics]:
            key, keys = jax.lax.scan(_split_off, state.key, length=stretch)
            rows = jax.vmap(functools.partial(draw_rows, self.config, dataset))(keys)
            update = functools.partial(self._update, dataset)
            return jax.lax.scan(update, state.replace(key=key), rows)

        state, metrics = jax.lax.scan(update_often, state, length=updates // stretch)
        return state, jax.tree.map(jnp.mean, metrics) | _gradient_norms(state.optimiser_state)

    def _update(
        self, dataset: Dataset, state: TrainState, rows: Rows
    ) -> tuple[TrainState, Metrics]:
        config, weights = self.config, state.weights
        batch = gather(config, self.success_rule, dataset, weights.scaler, rows)

        def total_loss(params: Params) -> tuple[Array, Metrics]:
            terms = {
                f"loss/{name}": loss(params, state.slow_params, batch)
                for name, loss in self._model(dataset).losses().items()
            }
            return jnp.stack(list(terms.values())).sum(), terms

        gradients, terms = jax.grad(total_loss, has_aux=True)(weights.params)
        steps, optimiser_state = self._optimiser().update(gradients, state.optimiser_state)
        params = optax.apply_updates(weights.params, steps)
        followed = {name: params[name] for name in state.slow_params}
        slow = optax.incremental_update(followed, state.slow_params, config.target_rate)
        return TrainState(state.key, weights.replace(params=params), slow, optimiser_state), terms

    def _model(self, dataset: Dataset) -> Model:
        model = model_class(self.config, self.model)
        return model(self.config, dataset.observations.shape[1], dataset.actions.shape[1])

    def _optimiser(self) -> optax.GradientTransformation:
        rate, final = self.config.learning_rate, self.config.final_rate
        schedule = optax.cosine_decay_schedule(rate, float(self.total_updates), final)
        return optax.adam(schedule, b2=_SQUARES_DECAY)


def _split_off(key: Array, _: None) -> tuple[Array, Array]:
    following, own = jax.random.split(key)
    return following, own


def _gradient_norms(optimiser_state: optax.OptState) -> Metrics:
    """Each network's root mean square over recent updates. Adam keeps it, so it costs nothing."""
    adam = optimiser_state[0]
    # One sum a network, since a kernel for each of its arrays takes long to compile.
    sums = {name: ravel_pytree(own)[0].sum() for name, own in adam.nu.items()}
    squares = optax.tree.bias_correction(sums, _SQUARES_DECAY, adam.count)
    return {f"gradient/{name}": jnp.sqrt(square) for name, square in squares.items()}


def spread_out_states(key: Array, dataset: Dataset, scaler: Scaler, count: int) -> Array:
    """[count, D] Each is the farthest from those before it, so that rare places get one too."""
    rows = jax.random.randint(
        key, (count * _CANDIDATES_PER_LANDMARK,), 0, len(dataset.observations)
    )
    candidates = dataset.observations[rows]
    scaled = scaler(candidates)

    def take_farthest(gaps: Array, _: None) -> tuple[Array, Array]:
        chosen = jnp.argmax(gaps)
        return jnp.minimum(gaps, jnp.sum((scaled - scaled[chosen]) ** 2, axis=-1)), chosen

    return candidates[jax.lax.scan(take_farthest, jnp.full(rows.size, jnp.inf), length=count)[1]]
