"""The networks that every agent is made of, and the normalisations of options."""

from collections.abc import Callable

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from arl.config import DistanceConfig, MlpConfig, WavesConfig

_STEPS_A_UNIT = 20.0  # An embedding of a size that suits a network then spans hundreds of steps.
_NEAR = 3.0  # Within so many units of its goal, an actor must aim at the goal itself.


class Mlp(nn.Module):
    """Layers of Dense, GELU and LayerNorm, applied to the concatenation of the inputs."""

    config: MlpConfig
    outputs: int
    layer_norm: bool = True
    init_scale: float = 1.0  # It multiplies the variance of the last layer's first weights.

    @nn.compact
    def __call__(self, *inputs: Array) -> Array:
        hidden, norm = jnp.concatenate(inputs, axis=-1), None
        activation = nn.relu if self.config.relu else nn.gelu
        for layer in range(self.config.layers):
            hidden = activation(_dense(self.config.width, norm)(hidden))
            if self.layer_norm:
                norm = _FoldedLayerNorm(name=f"LayerNorm_{layer}").__call__
        return _dense(self.outputs, norm, self.init_scale)(hidden)


class _FoldedLayerNorm(nn.Module):
    """Computes `nn.LayerNorm()(hidden) @ kernel`, as the `dot_general` of the next dense layer.

    It centres and scales the kernel in place of the whole batch, which is faster on a CPU.
    """

    @nn.compact
    def __call__(self, hidden: Array, kernel: Array, *_: object, **__: object) -> Array:
        scale = self.param("scale", nn.initializers.ones, hidden.shape[-1:])
        bias = self.param("bias", nn.initializers.zeros, hidden.shape[-1:])
        mean, mean_square = (x.mean(axis=-1, keepdims=True) for x in (hidden, hidden * hidden))
        gain = jax.lax.rsqrt(jnp.maximum(mean_square - mean**2, 0) + 1e-6)
        scaled = scale[:, None] * kernel
        return hidden @ (scaled - scaled.mean(axis=0)) * gain + bias @ kernel


def actor_mlp(config: MlpConfig, outputs: int) -> Mlp:
    """An actor has no LayerNorm, and its outputs start near 0."""
    return Mlp(config, outputs, layer_norm=False, init_scale=1e-2)


class MixtureActor(nn.Module):
    """[..., F] -> the log-weights [..., modes] and the means [..., modes, outputs] of a mixture."""

    config: MlpConfig
    modes: int
    outputs: int

    @nn.compact
    def __call__(self, *inputs: Array) -> tuple[Array, Array]:
        flat = actor_mlp(self.config, self.modes * (1 + self.outputs))(*inputs)
        modes = flat.reshape(*flat.shape[:-1], self.modes, -1)
        # Modes that began alike would stay alike.
        centres = self.param("centres", nn.initializers.normal(1.0), (self.modes, self.outputs))
        return nn.log_softmax(modes[..., 0]), centres + modes[..., 1:]


class Values(nn.Module):
    """An ensemble of independent scalar heads: [..., F] -> [heads, ...]."""

    config: MlpConfig
    heads: int
    scale: float

    @nn.compact
    def __call__(self, *inputs: Array) -> Array:
        heads = [Mlp(self.config, 1)(*inputs)[..., 0] for _ in range(self.heads)]
        return self.scale * jnp.stack(heads)


class Waves(nn.Module):
    """A state, followed by triangle waves of fixed random projections of it.

    They let a small network tell nearby states apart, as random Fourier features do (Tancik et
    al., 2020). On a CPU, a sine costs fifty times as much as a triangle wave.
    """

    config: WavesConfig

    @nn.compact
    def __call__(self, state: Array) -> Array:
        count = self.config.count
        if count == 0:
            return state
        normal = nn.initializers.normal(self.config.frequency)
        frequencies = self.param("frequencies", normal, (state.shape[-1], count))
        phases = self.param("phases", nn.initializers.uniform(1.0), (count,))
        cycles = state @ jax.lax.stop_gradient(frequencies) + jax.lax.stop_gradient(phases)
        return jnp.concatenate([state, 4 * jnp.abs(cycles - jnp.round(cycles)) - 1], axis=-1)


class WavesActor(nn.Module):
    """An actor that also sees the waves of the state, which is the first of its inputs."""

    config: MlpConfig
    outputs: int
    waves: WavesConfig
    state_size: int

    @nn.compact
    def __call__(self, *inputs: Array) -> Array:
        state, rest = jnp.split(jnp.concatenate(inputs, axis=-1), [self.state_size], axis=-1)
        return actor_mlp(self.config, self.outputs)(Waves(self.waves)(state), rest)


class DistanceValue(nn.Module):
    """The return of d steps at a reward of −1, where d is ‖e(g) − e(s)‖: [..., 2D] -> [1, ...].

    The triangle inequality carries what is learned between near states to far ones, as in HILP
    (Park et al., 2024). The distance is symmetric, so it cannot express a one-way passage.
    """

    config: DistanceConfig
    waves: WavesConfig
    discount: float
    value_steps: int  # One reward and one discount stand for this many steps.

    def setup(self) -> None:
        encoder = Mlp(self.config.net, self.config.size, layer_norm=False)
        self.embed = nn.Sequential([Waves(self.waves), encoder])

    def displacement(self, state: Array, goal: Array) -> Array:
        return self.embed(goal) - self.embed(state)

    def __call__(self, *inputs: Array) -> Array:
        steps = _STEPS_A_UNIT * _length(self.displacement(*_halves(inputs)))[None, ..., 0]
        return -(1 - self.discount ** (steps / self.value_steps)) / (1 - self.discount)


def bearing(displacement: Array) -> Array:
    """[..., E] -> [..., E + 1] The direction of a goal in the embedding, and how near it is."""
    length = _length(displacement)
    return 2 * jnp.concatenate([displacement / length, jnp.exp(-length / _NEAR)], axis=-1)


def lowest_head(heads: Array) -> Array:
    """The minimum over [heads, ...], for where a gradient flows through it.

    The gradient of `min` is NaN if XLA computes the heads twice and rounds them differently.
    """
    return jnp.take_along_axis(heads, heads.argmin(axis=0, keepdims=True), axis=0)[0]


def length_normalise(option: Array) -> Array:
    """Projects an option onto the sphere of radius √d."""
    return option / _length(option) * option.shape[-1] ** 0.5


def soft_normalise(option: Array) -> Array:
    """Squashes an option into the ball of radius √d, linearly near 0 (Section 4.3)."""
    return length_normalise(option) * jnp.tanh(_length(option))


def clip_length(option: Array) -> Array:
    """Shortens an option that lies outside the ball of radius √d."""
    return option * jnp.minimum(1, option.shape[-1] ** 0.5 / _length(option))


def _length(vector: Array) -> Array:
    """The norm, with a finite gradient at 0, where ARLe's φ(g_s − s) starts if g_s = s."""
    return jnp.sqrt(jnp.sum(vector**2, axis=-1, keepdims=True) + 1e-12)


def _halves(inputs: tuple[Array, ...]) -> list[Array]:
    """A state and a goal, whether they come apart or, as in `Model.init`, joined."""
    return jnp.split(jnp.concatenate(inputs, axis=-1), 2, axis=-1)


def _dense(features: int, dot_general: Callable | None, init_scale: float = 1.0) -> nn.Dense:
    init = nn.initializers.variance_scaling(init_scale, "fan_avg", "uniform")
    return nn.Dense(features, kernel_init=init, dot_general=dot_general)
