"""The latents of many states. The encoder is most of an update, so it runs only where it counts."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Env, Instance, State
from envs.support.batching import map_batch
from goalzero.networks.world_model import WorldModel


class States(NamedTuple):
    instances: Instance  # [B]
    states: State  # [B, S]
    wanted: Array  # [B, S]


def encode_wanted(env: Env, model: WorldModel, batch: States) -> Array:
    """[B, S, latent] The others are zero."""
    return _map_states(functools.partial(_encode, env, model), batch)


def with_gradient(env: Env, model: WorldModel, batch: States, latents: Array) -> Array:
    """The `latents` that a frozen `model` gave, with its gradient for the wanted states.

    Only the backward pass encodes those states again.
    """
    encode = jax.checkpoint(functools.partial(_encode, env, model), prevent_cse=False)
    return _borrow_gradient(latents, _map_states(encode, batch))


def _encode(env: Env, model: WorldModel, instance: Instance, state: State, wanted: Array) -> Array:
    return jax.lax.cond(
        wanted,
        lambda: model.encode(env.observe(instance, state)),
        lambda: jnp.zeros(model.config.high.latent),
    )


def _map_states(function: Callable[..., Array], batch: States) -> Array:
    def of_instance(instance: Instance, states: State, wanted: Array) -> Array:
        return map_batch(functools.partial(function, instance), states, wanted)

    return map_batch(of_instance, *batch)


@jax.custom_jvp
def _borrow_gradient(value: Array, lender: Array) -> Array:
    return value


_borrow_gradient.defjvps(None, lambda change, *_: change)
