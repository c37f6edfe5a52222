"""Director's goal autoencoder, manager and worker, which all work on the world model's latents."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from goalzero.baselines.config import DirectorConfig
from goalzero.core.layers import Mlp, to_unit_sphere, unit_variance


class Behaviour(nn.Module):
    """Use this network bound to its weights. A code is one-hot, [..., codes, classes]."""

    config: DirectorConfig

    def setup(self) -> None:
        hidden, director = self.config.high.hidden, self.config.director
        code_size = director.codes * director.classes
        self.goal_encoder = Mlp(hidden, code_size, start_at_zero=False)
        self.goal_decoder = Mlp(hidden, self.config.high.latent, start_at_zero=False)
        self.manager, self.manager_critic = Mlp(hidden, code_size), Mlp(hidden, 1)
        self.worker, self.worker_critic = Mlp(hidden, 1), Mlp(hidden, 1)

    def __call__(self, latent: Array, nodes: Array) -> None:
        """Calls every head, so that `init` makes all the weights."""
        goal = self.decode(self.code_logits(latent))
        self.manager_logits(latent)
        self.manager_value(latent)
        self.worker_logits(latent, goal, nodes)
        self.worker_value(latent, goal)

    def code_logits(self, latent: Array) -> Array:
        return self._as_code(self.goal_encoder(unit_variance(latent)))

    def decode(self, code: Array) -> Array:
        """The goal that a code stands for, which is a latent."""
        return to_unit_sphere(self.goal_decoder(code.reshape(*code.shape[:-2], -1)))

    def manager_logits(self, latent: Array) -> Array:
        return self._as_code(self.manager(unit_variance(latent)))

    def manager_value(self, latent: Array) -> Array:
        return self.manager_critic(unit_variance(latent))[..., 0]

    def worker_logits(self, latent: Array, goal: Array, nodes: Array) -> Array:
        """[C] From the nodes' embeddings [C, width]."""
        return self.worker(unit_variance(latent), unit_variance(goal), nodes)[..., 0]

    def worker_value(self, latent: Array, goal: Array) -> Array:
        return self.worker_critic(unit_variance(latent), unit_variance(goal))[..., 0]

    def _as_code(self, flat: Array) -> Array:
        return flat.reshape(*flat.shape[:-1], self.config.director.codes, -1)


def draw_code(key: Array, logits: Array) -> Array:
    """A sample, with the gradient of its probabilities (straight through)."""
    probabilities = jax.nn.softmax(logits)
    sample = jax.nn.one_hot(jax.random.categorical(key, logits), logits.shape[-1])
    return sample + probabilities - jax.lax.stop_gradient(probabilities)


def coding_error(behaviour: Behaviour, key: Array, latent: Array) -> Array:
    """What the autoencoder loses of a latent: its loss, and the manager's sense of novelty."""
    decoded = behaviour.decode(draw_code(key, behaviour.code_logits(latent)))
    return jnp.sum((decoded - latent) ** 2, axis=-1)
