"""The learned model of options, with its losses: what an option does, and when it is possible."""

import functools
from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from arl.option_search.config import OptionModelConfig
from arl.option_search.discovery import OptionDataset
from arl.option_search.structure import OptionStructure, at_three_scales

_FREE_ABOVE = 0.5  # A kind whose effect has a larger error, in tolerances, is free.
_EFFECT_GAIN = 10.0  # The tables need larger steps than the network that shares their optimiser.
_SMALLEST_ERROR = 0.02
_PAIR_SIZE = 8  # Each pair of a kind and an object has an embedding of this size.
_HELD_OUT_EVERY = 4
_COUPLING_COST = 0.05
_POSITIVE_WEIGHT = 10.0
_OTHER_SCENES = 16  # The negative examples of an option are made from so many random scenes.
_JITTER = 0.1


class Effects(nn.Module):
    """(scene [G], kind) -> the scene after it, and the typical error of each entry.

    An entry's new value is any function of its old one, plus a linear one of the option's other
    entries. A few examples of a kind thus predict it in all combinations of its entries.
    """

    @nn.compact
    def __call__(
        self, structure: OptionStructure, scene: Array, kind: Array
    ) -> tuple[Array, Array]:
        def table(name: str, *shape: int) -> Array:
            whole = self.param(name, nn.initializers.zeros, (*structure.kinds.shape, *shape))
            return _EFFECT_GAIN * whole[kind]

        own, size = structure.kinds[kind], len(scene)
        steps = table("steps", structure.levels.shape[1])
        others = scene * (own & ~structure.is_discrete) / structure.spread
        change = jnp.sum(_interpolation(structure, scene) * steps, axis=-1)
        change += table("couplings", size) @ others
        error = _SMALLEST_ERROR + jnp.exp(table("errors"))
        return scene + own * change * structure.spread, own * error


def _interpolation(structure: OptionStructure, scene: Array) -> Array:
    """[G, L] The weight of each level in an entry's value."""
    levels = structure.levels
    gaps = jnp.abs(jnp.clip(scene, levels.min(axis=1), levels.max(axis=1))[:, None] - levels)
    between = nn.relu(1 - gaps / (jnp.abs(levels[:, 1:2] - levels[:, :1]) + 1e-6))
    nearest = nn.one_hot(gaps.argmin(axis=1), levels.shape[1])
    return jnp.where(structure.is_discrete[:, None], nearest, between)


def is_free(errors: Array) -> Array:
    """An option is free if the scene does not determine its end, so that the agent chooses it."""
    return errors.max(axis=-1) > _FREE_ABOVE


class Preconditions(nn.Module):
    """(scene [G], kind, target [G]) -> the log-probability that the option is possible.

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
        shape = (len(structure.kinds), count, _PAIR_SIZE)
        pairs = self.param("pairs", nn.initializers.zeros, shape)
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


def model_losses(
    config: OptionModelConfig, params: dict, data: OptionDataset, key: Array
) -> dict[str, Array]:
    """The effects learn by regression. The preconditions learn against negative examples."""
    structure = data.structure
    draw_key, negative_key, jitter_key = jax.random.split(key, 3)
    drawn = jax.random.randint(draw_key, (config.batch, 1 + _OTHER_SCENES), 0, len(data.kinds))
    seen, scenes = drawn[:, 0], structure.scene(data.observations[data.first])[drawn]
    kinds, after = data.kinds[seen], structure.scene(data.observations[data.last[seen]])
    own = structure.kinds[kinds]

    predict: Callable = jax.vmap(Effects().apply, (None, None, 0, 0))
    predicted, errors = predict({"params": params["effects"]}, structure, scenes[:, 0], kinds)
    misses = jnp.abs(predicted - after)
    # The error is fitted to the median miss, so that a few accidents do not count, and on options
    # that the effects never learn from, so that a rare kind is not trusted for being memorised.
    ratios = jnp.where(own, errors, 1) / (jax.lax.stop_gradient(misses) + _SMALLEST_ERROR)
    fit = jnp.where((seen % _HELD_OUT_EVERY == 0)[:, None], jnp.abs(jnp.log(ratios)), misses)
    couplings = _EFFECT_GAIN * jnp.abs(params["effects"]["couplings"][kinds]).sum(axis=-1)

    examples = jax.vmap(functools.partial(_examples, config, structure), out_axes=1)
    scenes, targets = examples(scenes, kinds, after, jax.random.split(negative_key, config.batch))
    jitter = _JITTER * ~structure.is_discrete * jax.random.normal(jitter_key, (2, *scenes.shape))
    scenes += jitter[0]
    targets = jnp.where(own & is_free(errors)[:, None], targets + jitter[1], scenes)
    classify: Callable = jax.vmap(Preconditions(config).apply, (None, None, 0, 0, 0))
    log_probabilities = jax.vmap(classify, (None, None, 0, None, 0))(
        {"params": params["conditions"]}, structure, scenes, kinds, targets
    )
    # Most negative examples are possible too. Since the positive ones weigh far more, the
    # probability falls only where the data has no such option.
    refusals = jnp.log(1e-4 - jnp.expm1(log_probabilities[1:]))
    return {
        "effects": jnp.mean(fit + _COUPLING_COST * couplings, where=own),
        "conditions": -_POSITIVE_WEIGHT * log_probabilities[0].mean() - refusals.mean(),
    }


def _examples(
    config: OptionModelConfig,
    structure: OptionStructure,
    scenes: Array,
    kind: Array,
    end: Array,
    key: Array,
) -> tuple[Array, Array]:
    """Scenes and targets, each [examples, G]: the option in `scenes[0]`, and then negatives."""
    scene, others = scenes[0], scenes[1:]
    is_bystander = ~(structure.objects @ structure.kinds[kind])
    bystander = jnp.argmax(is_bystander * jax.random.uniform(key, is_bystander.shape))
    gaps = jax.vmap(structure.contacts)(others)[:, bystander] - structure.contact(end, kind)
    nearest = others[jnp.linalg.norm(gaps, axis=-1).argmin()]
    pairs = [
        (scene, end),
        (others[0], end),
        (others[1], others[2]),  # to a place where its objects once lay, as a goal may ask
    ]
    if config.bystanders:  # The option then lacks its support, or has something in its way.
        moved = structure.objects[bystander]
        pairs += [(jnp.where(moved, other, scene), end) for other in (others[3], nearest)]
    return tuple(map(jnp.stack, zip(*pairs, strict=True)))  # type: ignore[return-value]
