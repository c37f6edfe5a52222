"""The learned model of options: what follows one, and how likely it is to work in a scene."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from arl.option_search.config import OptionModelConfig
from arl.option_search.structure import OptionStructure, at_three_scales

_FREE_ABOVE = 0.5  # an error of the effect, in tolerances
EFFECT_GAIN = 10.0  # tables need larger steps than networks, and share their optimiser
SMALLEST_ERROR = 0.02
_PAIR_SIZE = 8


class Effects(nn.Module):
    """(scene [G], kind) -> the scene after it, and the mean error of each entry of that.

    An entry's new value is any function of its old one, plus a linear one of the option's other
    entries. A few examples of a kind thus predict it in all combinations of its entries.
    """

    @nn.compact
    def __call__(
        self, structure: OptionStructure, scene: Array, kind: Array
    ) -> tuple[Array, Array]:
        def table(name: str, *shape: int) -> Array:
            whole = self.param(name, nn.initializers.zeros, (*structure.kinds.shape, *shape))
            return EFFECT_GAIN * whole[kind]

        own, size = structure.kinds[kind], len(scene)
        steps = table("steps", structure.levels.shape[1])
        others = scene * (own & ~structure.is_discrete) / structure.spread
        change = jnp.sum(_interpolation(structure, scene) * steps, axis=-1)
        change += table("couplings", size) @ others
        error = SMALLEST_ERROR + jnp.exp(table("errors"))
        return scene + own * change * structure.spread, own * error


def _interpolation(structure: OptionStructure, scene: Array) -> Array:
    """[G, L] The weight of each level in an entry's value."""
    levels = structure.levels
    gaps = jnp.abs(jnp.clip(scene, levels.min(axis=1), levels.max(axis=1))[:, None] - levels)
    between = nn.relu(1 - gaps / (jnp.abs(levels[:, 1:2] - levels[:, :1]) + 1e-6))
    nearest = nn.one_hot(gaps.argmin(axis=1), levels.shape[1])
    return jnp.where(structure.is_discrete[:, None], nearest, between)


def is_free(errors: Array) -> Array:
    """Whether the agent chooses where the option ends, since the scene does not tell."""
    return errors.max(axis=-1) > _FREE_ABOVE


class Preconditions(nn.Module):
    """(scene [G], kind, target [G]) -> the log of the chance that the option can be taken.

    Each object is asked on its own. Any may forbid the option, as a lock does or a cube on top,
    and at least one must allow it, as a cube beneath the target does.
    """

    config: OptionModelConfig

    @nn.compact
    def __call__(
        self, structure: OptionStructure, scene: Array, kind: Array, target: Array
    ) -> Array:
        count, own = len(structure.objects), structure.kinds[kind]
        start, end = structure.contact(scene, kind), structure.contact(target, kind)
        places = structure.contacts(scene)
        shown = ~structure.is_carried / structure.spread
        # Of the option's own entries only a chosen target is shown to all objects. Otherwise a
        # rare combination of lights would look like a forbidden one.
        chosen = (target != scene) * shown
        option = [start, end, (chosen * target) @ structure.slots]
        option.append(at_three_scales((chosen * (target - scene)) @ structure.slots))
        pairs = self.param(
            "pairs", nn.initializers.zeros, (len(structure.kinds), count, _PAIR_SIZE)
        )
        hidden = jnp.column_stack(
            [
                jnp.tile(jnp.concatenate(option), (count, 1)),
                places,
                _nearness(places - start),
                _nearness(places - end),
                (structure.objects * shown * scene) @ structure.slots,
                structure.objects @ own,
                pairs[kind],
            ]
        )
        for _ in range(2):
            hidden = nn.relu(nn.Dense(self.config.width)(hidden))
        tolerates, allows = 3 + nn.Dense(2)(hidden).T
        return nn.log_sigmoid(tolerates).sum() + nn.log_sigmoid(allows.max())


def _nearness(gaps: Array) -> Array:
    return jnp.concatenate([jnp.tanh(2 * gaps), jnp.exp(-((4 * gaps) ** 2))], axis=-1)
