"""The options that the search may try, and what the learned model says of them."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from arl.option_search.agent import PlanWeights
from arl.option_search.config import OptionModelConfig, PlanConfig
from arl.option_search.option_model import Effects, Preconditions, is_free

PREDICTED, TO_GOAL, TO_PLACE = range(3)  # how an option's target is found


class CandidateOptions(struct.PyTreeNode):
    """O options. A kind whose effect is known is one; a free kind has several targets."""

    weights: PlanWeights
    kinds: Array  # [O]
    modes: Array  # [O]
    places: Array  # [O, G]
    config: OptionModelConfig = struct.field(pytree_node=False)

    @classmethod
    def of(cls, config: PlanConfig, weights: PlanWeights) -> "CandidateOptions":
        structure = jax.tree.map(np.asarray, weights.repertoire)
        nothing = np.zeros_like(structure.spread)
        _, errors = _effects_of_all(weights, nothing)
        options = []
        for kind, free in enumerate(np.asarray(is_free(errors))):
            if not free:
                options.append((kind, PREDICTED, nothing))
            # Several objects that end anywhere are a collision, which nobody chose.
            elif np.sum(structure.objects @ structure.kinds[kind]) == 1:
                options.append((kind, TO_GOAL, nothing))
                options += [(kind, TO_PLACE, p) for p in np.unique(structure.places[kind], axis=0)]
        options = options or [(0, TO_GOAL, nothing)]  # as before any training
        kinds, modes, places = (jnp.asarray(np.stack(own)) for own in zip(*options, strict=True))
        return cls(jax.device_put(weights), kinds, modes, places, config.model)

    def outcome(self, scene: Array, option: Array, goal: Array) -> Array:
        """[G] The scene after the option."""
        structure, kind = self.weights.repertoire, self.kinds[option]
        predicted, _ = _effects(self.weights, scene, kind)
        # A place that would pass for the goal leaves less room for error than the goal itself.
        is_near = jnp.linalg.norm((self.places[option] - goal) * structure.kinds[kind]) < 1
        place = jnp.where(is_near, goal, self.places[option])
        target = jnp.stack([predicted, goal, place])[self.modes[option]]
        nearest = jnp.abs(target[:, None] - structure.levels).argmin(axis=1, keepdims=True)
        level = jnp.take_along_axis(structure.levels, nearest, axis=1)[:, 0]
        return jnp.where(
            structure.kinds[kind], jnp.where(structure.is_discrete, level, target), scene
        )

    def probability(self, scene: Array, option: Array, outcome: Array) -> Array:
        """That the option can be taken here, and then ends within a tolerance of `outcome`."""
        kind, predicted = self.kinds[option], self.modes[option] == PREDICTED
        allowed = Preconditions(self.config).apply(
            {"params": self.weights.model["conditions"]},
            self.weights.repertoire,
            scene,
            kind,
            jnp.where(predicted, scene, outcome),
        )
        _, errors = _effects(self.weights, scene, kind)
        exact = jnp.prod(1 - 0.5 ** (1 / (errors + 1e-6)))  # for a Laplace law with this median
        return jnp.exp(allowed) * jnp.where(predicted, exact, 1)  # type: ignore[arg-type]


def _effects(weights: PlanWeights, scene: Array, kind: Array) -> tuple[Array, Array]:
    return Effects().apply({"params": weights.model["effects"]}, weights.repertoire, scene, kind)  # type: ignore[return-value]


@jax.jit
def _effects_of_all(weights: PlanWeights, scene: Array) -> tuple[Array, Array]:
    kinds = jnp.arange(len(weights.repertoire.kinds))
    return jax.vmap(functools.partial(_effects, weights, scene))(kinds)
