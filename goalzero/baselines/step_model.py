"""The one-step world model of Flat MuZero and Director.

An action is known by its node's embedding in the real state where imagining began, so that no
weight's shape depends on N. The end of a day has a learned embedding.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import Env, Instance
from envs.support.batching import map_batch
from goalzero.baselines.config import StepModelConfig
from goalzero.baselines.steps import Steps
from goalzero.core import losses, two_hot
from goalzero.core.agent import Metrics
from goalzero.core.config import TorsoConfig
from goalzero.core.encoder import Encoder
from goalzero.core.layers import Mlp, to_unit_sphere, unit_variance
from goalzero.core.replay import at


class StepModel(nn.Module):
    """Use this network bound to its weights. Leading axes of latents and actions broadcast."""

    config: StepModelConfig
    torso: TorsoConfig  # It is the low level's, since this network has to tell nodes apart.

    def setup(self) -> None:
        self.encoder = Encoder(self.torso, self.config.latent)
        self.end_day = self.param("end_day", nn.initializers.normal(1.0), (self.torso.width,))
        self.dynamics_head = Mlp(self.config.hidden, self.config.latent, start_at_zero=False)
        self.reward_head = Mlp(self.config.hidden, self.config.reward_bins)

    def __call__(self, graph: jraph.GraphsTuple) -> tuple[Array, Array]:
        """`encode`, which also calls every head, so that `init` makes all the weights."""
        latent, actions = self.encode(graph)
        self.next_latent(latent, actions[0])
        self.reward_logits(latent, actions[0])
        return latent, actions

    def encode(self, graph: jraph.GraphsTuple) -> tuple[Array, Array]:
        """The latent, and the actions' embeddings [N + 1, width]."""
        latent, nodes = self.encoder(graph)
        return latent, jnp.vstack([nodes, self.end_day])

    def next_latent(self, latent: Array, action: Array) -> Array:
        step = self.dynamics_head(unit_variance(latent), action)
        return to_unit_sphere(latent + step / self.config.latent**0.5)

    def reward_logits(self, latent: Array, action: Array) -> Array:
        return self.reward_head(unit_variance(latent), action)


def unroll_model(
    env: Env, model: StepModel, frozen: StepModel, instance: Instance, steps: Steps, inside: Array
) -> tuple[Array, Array, Metrics]:
    """The latents along replayed steps, the actions' embeddings, and the model's two losses.

    `frozen` is the same model without a gradient, and `steps.rewards` are in the model's unit.
    """
    root, embeddings = model.encode(env.observe(instance, at(steps.states, 0)))
    actions = embeddings[steps.actions]
    latents = losses.imagine(model.next_latent, root, actions[:-1])
    encoded = map_batch(
        lambda state: frozen.encode(env.observe(instance, state))[0], at(steps.states, jnp.s_[1:])
    )
    logits = model.reward_logits(latents, actions)
    reward = jax.vmap(losses.reward_loss)(logits, steps.rewards)
    unit = model.config.reward_unit * env.return_scale(instance)
    terms = {
        "reward": jnp.mean(reward * inside),
        "consistency": jnp.mean(losses.consistency_loss(latents[1:], encoded) * inside[1:]),
        "error/reward": unit * jnp.abs(two_hot.from_logits(logits[0]) - steps.rewards[0]),
    }
    return latents, embeddings, terms
