"""The policy that carries out one option. It sees the body and that option's objects alone."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from arl.planning.config import PlanConfig
from arl.planning.discovery import Experience
from arl.planning.repertoire import Repertoire, magnified


class LowLevel(nn.Module):
    """(observation [D], kind, target scene [G]) -> the next actions [chunk, A], and the time
    that the option will still take, in its kind's usual lengths."""

    config: PlanConfig
    action_size: int

    @nn.compact
    def __call__(
        self, known: Repertoire, observation: Array, kind: Array, target: Array, noise: Array | float = 0.0
    ) -> tuple[Array, Array]:
        config = self.config.low_level
        hidden = nn.Dense(config.width)(self._inputs(known, observation, kind, target, noise))
        hidden += nn.Embed(len(known.kinds), config.width, embedding_init=nn.initializers.zeros)(
            kind
        )
        for _ in range(config.blocks):
            inner = nn.relu(nn.Dense(config.width)(nn.LayerNorm()(hidden)))
            hidden += nn.Dense(config.width)(inner)
        last = nn.Dense(config.chunk * self.action_size + 1, kernel_init=nn.initializers.zeros)
        outputs = last(nn.relu(nn.LayerNorm()(hidden)))
        return outputs[1:].reshape(config.chunk, self.action_size), outputs[0]

    def _inputs(self, known: Repertoire, observation: Array, kind: Array, target: Array, noise: Array | float) -> Array:
        scene, body = known.scene(observation), known.body(observation)
        start, end = known.contact(scene, kind), known.contact(target, kind)
        # What the frame follows is already in `start` and `end`, and alike for all objects.
        shown = (known.kinds[kind] & ~known.is_carried) / known.spread
        here, body = body[known.frame], (body + noise) * (known.jumpiness < self.config.low_level.drop)
        if not self.config.options.relative:
            return jnp.concatenate([body, start, end, shown * scene, shown * target])
        gaps = magnified(jnp.stack([start - here, end - start]))
        continuous = shown * ~known.is_discrete
        return jnp.concatenate([body, gaps.ravel(), continuous * scene, shown * (target - scene)])


def cloning_loss(network: LowLevel, params: dict, data: Experience, key: Array) -> Array:
    """The absolute error, whose best answer is a median and so ignores aimless moves."""
    config, known = network.config.low_level, data.repertoire
    key, noise_key = jax.random.split(key)
    drawn = jax.random.randint(key, (config.batch,), 0, len(data.rows))
    rows, options = data.rows[drawn], data.owners[drawn]
    last = data.last[options]
    ahead = rows[:, None] + jnp.arange(config.chunk)
    predicted, expected = jax.vmap(network.apply, (None, None, 0, 0, 0, 0))(
        {"params": params},
        known,
        data.observations[rows],
        data.kinds[options],
        known.scene(data.observations[last]),
        config.noise * known.jumpiness * jax.random.uniform(noise_key, (config.batch, len(known.jumpiness)), minval=-1.7, maxval=1.7),
    )
    errors = jnp.abs(predicted - data.actions[ahead]).mean(axis=-1)
    advantage = expected - (last - rows) / known.lengths[data.kinds[options]]
    weights = jnp.exp(jnp.minimum(config.haste * jax.lax.stop_gradient(advantage), 1.5))
    errors = errors.mean(axis=1, where=ahead < last[:, None])
    return jnp.average(errors, weights=weights) + jnp.mean(advantage**2)
