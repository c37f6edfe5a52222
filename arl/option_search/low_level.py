"""The policy that carries out one option. It sees the body and that option's objects alone."""

import functools
from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from arl.option_search.config import PlanConfig
from arl.option_search.discovery import OptionDataset
from arl.option_search.structure import OptionStructure, at_three_scales

_LARGEST_LOG_WEIGHT = 1.5


class LowLevel(nn.Module):
    """(observation [D], kind, target scene [G]) -> the next actions [chunk, A], and the time left.

    The time left is measured in usual lengths of an option of that kind.
    """

    config: PlanConfig
    action_size: int

    @nn.compact
    def __call__(
        self, structure: OptionStructure, observation: Array, kind: Array, target: Array
    ) -> tuple[Array, Array]:
        config, zeros = self.config.low_level, nn.initializers.zeros
        hidden = nn.Dense(config.width)(self._inputs(structure, observation, kind, target))
        # Flax cannot look a scalar up in a table of one row, so the kind goes in as a batch.
        hidden += nn.Embed(len(structure.kinds), config.width, embedding_init=zeros)(kind[None])[0]
        for _ in range(config.blocks):
            inner = nn.relu(nn.Dense(config.width)(nn.LayerNorm()(hidden)))
            hidden += nn.Dense(config.width)(inner)
        last = nn.Dense(config.chunk * self.action_size + 1, kernel_init=zeros)
        outputs = last(nn.relu(nn.LayerNorm()(hidden)))
        return outputs[1:].reshape(config.chunk, self.action_size), outputs[0]

    def _inputs(
        self, structure: OptionStructure, observation: Array, kind: Array, target: Array
    ) -> Array:
        scene, body = structure.scene(observation), structure.body(observation)
        start, end = structure.contact(scene, kind), structure.contact(target, kind)
        # What the frame follows is already in `start` and `end`, and alike for all objects.
        shown = (structure.kinds[kind] & ~structure.is_carried) / structure.spread
        state = [body, structure.relative_angle(observation, kind, self.config.low_level.harmonics)]
        if not self.config.options.relative:
            return jnp.concatenate([*state, start, end, shown * scene, shown * target])
        gaps = at_three_scales(jnp.stack([start - body[structure.frame], end - start])).ravel()
        continuous = shown * ~structure.is_discrete
        return jnp.concatenate([*state, gaps, continuous * scene, shown * (target - scene)])


def cloning_loss(network: LowLevel, params: dict, data: OptionDataset, key: Array) -> Array:
    """Advantage-weighted regression on the absolute error, whose best answer is a median."""
    config, structure = network.config.low_level, data.structure
    drawn = jax.random.randint(key, (config.batch,), 0, len(data.rows))
    rows, options = data.rows[drawn], data.owners[drawn]
    last, kinds = data.last[options], data.kinds[options]
    ahead = rows[:, None] + jnp.arange(config.chunk)
    targets = structure.scene(data.observations[last])
    predict: Callable = jax.vmap(functools.partial(network.apply, {"params": params}, structure))
    actions, expected = predict(data.observations[rows], kinds, targets)
    errors = jnp.abs(actions - data.actions[ahead]).mean(axis=-1)
    errors = errors.mean(axis=1, where=ahead < last[:, None])
    advantage = expected - (last - rows) / structure.lengths[kinds]
    log_weights = jnp.minimum(config.haste * jax.lax.stop_gradient(advantage), _LARGEST_LOG_WEIGHT)
    return errors @ nn.softmax(log_weights) + jnp.mean(advantage**2)
