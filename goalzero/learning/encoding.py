"""The latents of many states. The encoder is most of an update, so it runs only where it counts."""

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Env, Instance, Instances, State
from envs.support.batching import map_batch
from goalzero.learning.replay import at
from goalzero.networks.world_model import WorldModel


class States(NamedTuple):
    """Some states of each of B instances."""

    places: Array  # [B] their places in `Encoding.instances`
    states: State  # [B, S]
    wanted: Array  # [B, S] whether each counts

    def part(self, which: slice) -> "States":
        return States(self.places, *at((self.states, self.wanted), jnp.s_[:, which]))

    def flat(self) -> "States":
        spread = self._replace(places=jnp.broadcast_to(self.places[:, None], self.wanted.shape))
        return jax.tree.map(lambda leaf: jax.lax.collapse(leaf, 0, 2), spread)


@dataclasses.dataclass(frozen=True)
class Encoding:
    """A method takes several batches, and gives [B, S, latent] for each from one compiled loop."""

    env: Env
    instances: Instance  # stacked

    @classmethod
    def of(cls, env: Env, source: Instances, keys: list[Array]) -> tuple["Encoding", list[Array]]:
        """Draws the instances of several batches of keys, and also gives each batch's places."""
        joined = jnp.concatenate(keys)
        places = list(jax.lax.split(jnp.arange(len(joined)), [len(each) for each in keys]))
        return cls(env, map_batch(source.draw, joined)), places

    def every(self, model: WorldModel, *batches: States) -> list[Array]:
        return _map_states(lambda place, state, _: self._encode(model, place, state), batches)

    def wanted(self, model: WorldModel, *batches: States) -> list[Array]:
        """The states that are not wanted get zeros."""

        @functools.partial(jax.checkpoint, prevent_cse=False)  # so that those store nothing
        def encode(place: Array, state: State, wanted: Array) -> Array:
            zeros = functools.partial(jnp.zeros, model.config.high.latent)
            return jax.lax.cond(wanted, lambda: self._encode(model, place, state), zeros)

        return _map_states(encode, batches)

    def with_gradient(self, model: WorldModel, batch: States, latents: Array) -> Array:
        """The `latents` that a frozen `model` gave, with its gradient for the wanted states.

        Only the backward pass encodes those states again.
        """
        return _borrow_gradient(latents, *self.wanted(model, batch))

    def _encode(self, model: WorldModel, place: Array, state: State) -> Array:
        return model.encode(self.env.observe(at(self.instances, place), state))


def _map_states(function: Callable[..., Array], batches: tuple[States, ...]) -> list[Array]:
    joined = jax.tree.map(lambda *leaves: jnp.concatenate(leaves), *map(States.flat, batches))
    parts = jax.lax.split(map_batch(function, *joined), [batch.wanted.size for batch in batches])
    return [
        part.reshape(*batch.wanted.shape, part.shape[-1])
        for part, batch in zip(parts, batches, strict=True)
    ]


@jax.custom_jvp
def _borrow_gradient(value: Array, lender: Array) -> Array:
    return value


_borrow_gradient.defjvps(None, lambda change, *_: change)
