"""One level's weights, with their optimiser and their slow copy."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array

from goalzero.config import OptimiserConfig
from goalzero.networks.layers import Params
from goalzero.networks.scales import map_scales

# (weights, target weights, key) -> the loss, and terms to report.
Loss = Callable[[Params, Params, Array], tuple[Array, dict[str, Array]]]


def make_optimiser(config: OptimiserConfig, updates: int) -> optax.GradientTransformation:
    rate = optax.cosine_decay_schedule(config.learning_rate, float(updates), config.final_rate)
    # Flattened: one kernel for all the weights compiles and runs faster than one for each.
    return optax.flatten(
        optax.chain(
            optax.clip_by_global_norm(config.max_grad_norm),
            optax.add_decayed_weights(config.weight_decay),
            optax.adam(rate),
        )
    )


class Learner(struct.PyTreeNode):
    weights: Params
    target_weights: Params
    optimiser_state: optax.OptState

    @classmethod
    def start(cls, weights: Params, optimiser: optax.GradientTransformation) -> "Learner":
        return cls(weights, weights, optimiser.init(weights))

    def minimise(
        self, loss: Loss, optimiser: optax.GradientTransformation, target_rate: float, keys: Array
    ) -> tuple["Learner", dict[str, Array], Array]:
        """Makes one update for each key. Averages the terms, and the norm before clipping."""

        def update(learner: Learner, key: Array) -> tuple[Learner, tuple]:
            gradients, terms = jax.grad(loss, has_aux=True)(
                learner.weights, learner.target_weights, key
            )
            steps, state = optimiser.update(gradients, learner.optimiser_state, learner.weights)
            steps = map_scales(lambda _, step: jnp.zeros_like(step), steps)  # not even decay
            weights = optax.apply_updates(learner.weights, steps)
            targets = optax.incremental_update(weights, learner.target_weights, target_rate)
            return Learner(weights, targets, state), (terms, optax.tree.norm(gradients))

        learner, reports = jax.lax.scan(update, self, keys)
        terms, norm = jax.tree.map(jnp.mean, reports)
        return learner, terms, norm
