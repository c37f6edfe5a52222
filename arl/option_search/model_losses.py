"""How the model of options learns. The data holds only options that were possible, so the
conditions learn to tell those from imagined ones."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from arl.option_search.config import OptionModelConfig
from arl.option_search.discovery import OptionDataset
from arl.option_search.option_model import (
    EFFECT_GAIN,
    SMALLEST_ERROR,
    Effects,
    Preconditions,
    is_free,
)
from arl.option_search.structure import OptionStructure

_HELD_OUT_EVERY = 4  # options
_COUPLING_COST = 0.05
_SEEN_WEIGHT = 10.0
_OTHER_SCENES = 16  # for each option that was seen
_JITTER = 0.1


def model_losses(
    config: OptionModelConfig, params: dict, data: OptionDataset, key: Array
) -> dict[str, Array]:
    structure = data.repertoire
    draw_key, imagine_key, jitter_key = jax.random.split(key, 3)
    drawn = jax.random.randint(draw_key, (config.batch, 1 + _OTHER_SCENES), 0, len(data.kinds))
    seen, scenes = drawn[:, 0], structure.scene(data.observations[data.first])[drawn]
    kinds, after = data.kinds[seen], structure.scene(data.observations[data.last[seen]])
    own = structure.kinds[kinds]

    foresee: Callable = jax.vmap(Effects().apply, (None, None, 0, 0))
    predicted, errors = foresee({"params": params["effects"]}, structure, scenes[:, 0], kinds)
    misses = jnp.abs(predicted - after)
    # The error is fitted to the median miss, so that a few accidents do not count, and on options
    # that the effects never learn from, so that a rare kind is not trusted for being memorised.
    ratios = jnp.where(own, errors, 1) / (jax.lax.stop_gradient(misses) + SMALLEST_ERROR)
    fit = jnp.where((seen % _HELD_OUT_EVERY == 0)[:, None], jnp.abs(jnp.log(ratios)), misses)
    couplings = EFFECT_GAIN * jnp.abs(params["effects"]["couplings"][kinds]).sum(axis=-1)

    scenes, targets = jax.vmap(_imagine, (None, 0, 0, 0, 0), 1)(
        structure, scenes, kinds, after, jax.random.split(imagine_key, config.batch)
    )
    jitter = _JITTER * ~structure.is_discrete * jax.random.normal(jitter_key, (2, *scenes.shape))
    scenes += jitter[0]
    targets = jnp.where(own & is_free(errors)[:, None], targets + jitter[1], scenes)
    judge: Callable = jax.vmap(Preconditions(config).apply, (None, None, 0, 0, 0))
    log_probabilities = jax.vmap(judge, (None, None, 0, None, 0))(
        {"params": params["conditions"]}, structure, scenes, kinds, targets
    )
    # Most imagined options are possible too. With seen ones weighing far more, the chance falls
    # only where the data has none.
    refusals = jnp.log(1e-4 - jnp.expm1(log_probabilities[1:]))
    return {
        "loss/effects": jnp.mean(fit + _COUPLING_COST * couplings, where=own),
        "loss/conditions": -_SEEN_WEIGHT * log_probabilities[0].mean() - refusals.mean(),
    }


def _imagine(
    structure: OptionStructure, scenes: Array, kind: Array, end: Array, key: Array
) -> tuple[Array, Array]:
    """[5, G] each: scenes and targets. First the option that was seen in `scenes[0]`."""
    scene, others = scenes[0], scenes[1:]
    is_bystander = ~(structure.objects @ structure.kinds[kind])
    bystander = jnp.argmax(is_bystander * jax.random.uniform(key, is_bystander.shape))
    gaps = jax.vmap(structure.contacts)(others)[:, bystander] - structure.contact(end, kind)
    nearest = others[jnp.linalg.norm(gaps, axis=-1).argmin()]
    pairs = [
        (scene, end),
        (others[0], end),
        (others[1], others[2]),  # to where its objects merely were once, as a goal may ask
        (jnp.where(structure.objects[bystander], others[3], scene), end),  # without its support
        (jnp.where(structure.objects[bystander], nearest, scene), end),  # with something in its way
    ]
    return tuple(map(jnp.stack, zip(*pairs, strict=True)))  # type: ignore[return-value]
