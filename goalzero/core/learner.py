"""One level's weights, with their optimiser and their target network."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array
from jax.flatten_util import ravel_pytree

from goalzero.core.config import UpdatesConfig
from goalzero.core.layers import Params
from goalzero.core.standardising import map_scales

# (weights, target weights, key) -> the loss, and terms to report.
Loss = Callable[[Params, Params, Array], tuple[Array, dict[str, Array]]]


def make_optimiser(
    config: UpdatesConfig, epochs: int, clipped_apart: tuple[str, ...] = ()
) -> optax.GradientTransformation:
    """The gradient of the heads in `clipped_apart` is clipped apart from the rest of it."""
    own, updates = config.optimiser, float(epochs * config.updates)
    rate = optax.cosine_decay_schedule(own.learning_rate, updates, own.final_rate)
    clip = optax.clip_by_global_norm(own.max_grad_norm)
    adam = (optax.add_decayed_weights(own.weight_decay), optax.adam(rate))
    # One kernel for a flat vector of all the weights compiles faster than one for each array.
    if not clipped_apart:
        return optax.flatten(optax.chain(clip, *adam))

    def groups(weights: Params) -> Params:
        return {"params": {name: str(name in clipped_apart) for name in weights["params"]}}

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
        """Makes one update for each key and rate.

        It also returns the means of the loss's terms, and of the gradient's norm before clipping.
        """

        def update(learner: Learner, turn: tuple[Array, Array]) -> tuple[Learner, tuple]:
            key, target_rate = turn
            gradients, terms = jax.grad(loss, has_aux=True)(
                learner.weights, learner.target_weights, key
            )
            steps, state = optimiser.update(gradients, learner.optimiser_state, learner.weights)
            # The inputs' scales are measured and not learned, so weight decay must not move them.
            steps = map_scales(lambda _, step: jnp.zeros_like(step), steps)
            weights = optax.apply_updates(learner.weights, steps)
            targets = optax.incremental_update(weights, learner.target_weights, target_rate)
            norm = optax.tree.norm(ravel_pytree(gradients)[0])
            return Learner(weights, targets, state), (terms, norm)

        learner, reports = jax.lax.scan(update, self, (keys, target_rates))
        terms, norm = jax.tree.map(jnp.mean, reports)
        return learner, terms, norm
