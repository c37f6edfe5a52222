"""The options that the search may try, and what the learned model says of them."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from arl.option_search.agent import PlanWeights
from arl.option_search.config import OptionModelConfig, PlanConfig
from arl.option_search.option_model import Effects, Preconditions, is_free
from envs.support.precision import matmul_precision

PREDICTED, TO_GOAL, TO_PLACE = range(3)  # how an option's target is found


class CandidateOptions(struct.PyTreeNode):
    """O options: one for each kind with a predictable effect, and several for each free kind."""

    weights: PlanWeights
    kinds: Array  # [O]
    modes: Array  # [O]
    places: Array  # [O, G]
    config: OptionModelConfig = struct.field(pytree_node=False)

    @classmethod
    def of(cls, config: PlanConfig, weights: PlanWeights) -> "CandidateOptions":
        structure = jax.device_get(weights.structure)
        nothing = np.zeros_like(structure.spread)
        options = []
        for kind, free in enumerate(np.asarray(_free_kinds(weights))):
            if not free:
                options.append((kind, PREDICTED, nothing))
            # Several objects that end anywhere are a collision, which nobody chose.
            elif np.sum(structure.objects @ structure.kinds[kind]) == 1:
                options.append((kind, TO_GOAL, nothing))
                options += [(kind, TO_PLACE, p) for p in np.unique(structure.places[kind], axis=0)]
        options = options or [(0, TO_GOAL, nothing)]  # An untrained model may offer no option.
        kinds, modes, places = (jnp.asarray(np.stack(own)) for own in zip(*options, strict=True))
        return cls(jax.device_put(weights), kinds, modes, places, config.model)

    def outcome(self, scene: Array, option: Array, goal: Array | np.ndarray) -> Array:
        """[G] The scene after the option."""
        structure, kind = self.weights.structure, self.kinds[option]
        predicted, _ = _effects(self.weights, scene, kind)
        # A place that would pass for the goal leaves less room for error than the goal itself.
        is_near = jnp.linalg.norm((self.places[option] - goal) * structure.kinds[kind]) < 1
        place = jnp.where(is_near, goal, self.places[option])
        target = jnp.stack([predicted, goal, place])[self.modes[option]]
        nearest = jnp.abs(target[:, None] - structure.levels).argmin(axis=1, keepdims=True)
        level = jnp.take_along_axis(structure.levels, nearest, axis=1)[:, 0]
        target = jnp.where(structure.is_discrete, level, target)
        return jnp.where(structure.kinds[kind], target, scene)

    def probability(self, scene: Array, option: Array, outcome: Array) -> Array:
        """The probability that the option is possible, and ends within tolerance of `outcome`."""
        kind, predicted = self.kinds[option], self.modes[option] == PREDICTED
        network = Preconditions(self.config).bind({"params": self.weights.model["conditions"]})
        allowed = network(self.weights.structure, scene, kind, jnp.where(predicted, scene, outcome))
        _, errors = _effects(self.weights, scene, kind)
        exact = jnp.prod(1 - 0.5 ** (1 / (errors + 1e-6)))  # Errors are taken to be Laplacian.
        return jnp.exp(allowed) * jnp.where(predicted, exact, 1)


def _effects(weights: PlanWeights, scene: Array, kind: Array) -> tuple[Array, Array]:
    return Effects().bind({"params": weights.model["effects"]})(weights.structure, scene, kind)


@jax.jit
@matmul_precision()
def _free_kinds(weights: PlanWeights) -> Array:
    scene, kinds = weights.structure.spread, jnp.arange(len(weights.structure.kinds))
    _, errors = jax.vmap(_effects, (None, None, 0))(weights, scene, kinds)  # Any scene will do.
    return is_free(errors)
