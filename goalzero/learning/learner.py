"""One level's weights, with their optimiser and their slow copy."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array
from jax.flatten_util import ravel_pytree

from goalzero.config import OptimiserConfig
from goalzero.networks.layers import Params
from goalzero.networks.scales import SCALES
from goalzero.networks.world_model import PACE

# (weights, target weights, key) -> the loss, and terms to report.
Loss = Callable[[Params, Params, Array], tuple[Array, dict[str, Array]]]


def make_optimiser(
    config: OptimiserConfig, updates: int, apart: tuple[str, ...] = ()
) -> optax.GradientTransformation:
    """The gradients of the heads in `apart` are clipped together, and apart from the others."""
    rate = optax.cosine_decay_schedule(config.learning_rate, float(updates), config.final_rate)
    clip = optax.clip_by_global_norm(config.max_grad_norm)
    adam = (optax.add_decayed_weights(config.weight_decay), optax.adam(rate))
    # Flattened: one kernel for all the weights compiles and runs faster than one for each.
    if not apart:
        return optax.flatten(optax.chain(clip, *adam))

    def groups(weights: Params) -> Params:
        return {"params": {name: str(name in apart) for name in weights["params"]}}

    clip_each = optax.partition(dict.fromkeys(("True", "False"), optax.flatten(clip)), groups)
    return optax.chain(clip_each, optax.flatten(optax.chain(*adam)))


class Learner(struct.PyTreeNode):
    weights: Params
    target_weights: Params
    optimiser_state: optax.OptState

    @classmethod
    def start(cls, weights: Params, optimiser: optax.GradientTransformation) -> "Learner":
        return cls(weights, weights, optimiser.init(weights))

    def minimise(
        self, loss: Loss, optimiser: optax.GradientTransformation, target_rates: Array, keys: Array
    ) -> tuple["Learner", dict[str, Array], Array]:
        """One update for each key and rate. Averages the terms, and the norm before clipping."""

        def update(learner: Learner, turn: tuple[Array, Array]) -> tuple[Learner, tuple]:
            key, target_rate = turn
            gradients, terms = jax.grad(loss, has_aux=True)(
                learner.weights, learner.target_weights, key
            )
            steps, state = optimiser.update(gradients, learner.optimiser_state, learner.weights)
            weights = optax.apply_updates(learner.weights, jax.tree.map_with_path(_allowed, steps))
            targets = optax.incremental_update(weights, learner.target_weights, target_rate)
            norm = optax.tree.norm(ravel_pytree(gradients)[0])
            return Learner(weights, targets, state), (terms, norm)

        learner, reports = jax.lax.scan(update, self, (keys, target_rates))
        terms, norm = jax.tree.map(jnp.mean, reports)
        return learner, terms, norm


def _allowed(path: tuple, step: Array) -> Array:
    """The scales and the pace are not learned by gradients, so not even decay may move them."""
    return (
        jnp.zeros_like(step)
        if {SCALES, PACE} & {getattr(key, "key", None) for key in path}
        else step
    )
