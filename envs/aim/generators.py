"""Random directed graphs, in time and memory that grow with the arcs.

Every generator draws a Poisson number of random arcs, then drops loops and merges repeats.
That makes the pairs of nodes independent, as in the textbook models, without visiting all N².
"""

import dataclasses
import math
from typing import Literal

import jax
import jax.numpy as jnp
from jax import Array

from envs.aim.graph import Graph

GraphKind = Literal["erdos-renyi", "power-law", "community", "mixed"]

_MIXED_EXPONENTS = (2.0, 3.0)


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class RandomGraphs:
    """Graphs of one size. `envs.AimConfig` describes the fields and checks them."""

    num_nodes: int
    generator: GraphKind
    mean_degree: float
    exponent: float
    communities: int
    mixing: float

    def draw(self, key: Array) -> Graph:
        count_key, ends_key = jax.random.split(key)
        n = self.num_nodes
        # With this many uniform arcs, each pair is drawn with probability mean_degree / N.
        expected = -math.log1p(-self.mean_degree / n) * n * n
        slots = math.ceil(expected + 6 * math.sqrt(expected))
        # The arrivals of a unit-rate process before time `expected` are Poisson in number.
        # More are drawn than needed, since XLA would otherwise pad them for the sum, which is slow.
        gaps = jax.random.exponential(count_key, (slots + -slots % 16,))
        used = jnp.cumsum(gaps)[:slots] < expected
        tails, heads = self._draw_arcs(ends_key, slots)
        return _simple_graph(n, tails, heads, used)

    def _draw_arcs(self, key: Array, slots: int) -> Array:
        """[2, slots] The tails and the heads of random arcs."""
        if self.generator == "erdos-renyi":
            return self._uniform(key, slots)
        if self.generator == "power-law":
            return self._power_law(key, slots, self.exponent, 1.0)
        if self.generator == "community":
            return self._community(key, slots)
        kind_key, shape_key, key = jax.random.split(key, 3)
        steepness, correlation = jax.random.uniform(shape_key, (2,))
        exponent = jnp.interp(steepness, jnp.array([0.0, 1.0]), jnp.array(_MIXED_EXPONENTS))
        heavy = self._power_law(key, slots, exponent, correlation)
        return jnp.where(jax.random.bernoulli(kind_key), heavy, self._uniform(key, slots))

    def _uniform(self, key: Array, slots: int) -> Array:
        return jax.random.randint(key, (2, slots), 0, self.num_nodes)

    def _power_law(
        self, key: Array, slots: int, exponent: Array | float, correlation: Array | float
    ) -> Array:
        """Chung and Lu's model. A fraction `correlation` of nodes has equal in- and out-weight."""
        weight_key, same_key, ends_key = jax.random.split(key, 3)
        n = self.num_nodes
        quantiles = jax.random.uniform(weight_key, (2, n), minval=1 / n)
        same = jax.random.bernoulli(same_key, correlation, (n,))
        weights = jnp.where(same, quantiles[0], quantiles) ** (-1 / (exponent - 1))
        return jax.vmap(lambda key, weight: jax.random.choice(key, n, (slots,), p=weight))(
            jax.random.split(ends_key), weights
        )

    def _community(self, key: Array, slots: int) -> Array:
        """A stochastic block model, in which node v belongs to block v mod `communities`."""
        ends_key, member_key, leave_key = jax.random.split(key, 3)
        tails, anywhere = self._uniform(ends_key, slots)
        block = tails % self.communities
        members = (self.num_nodes - block + self.communities - 1) // self.communities
        nearby = block + self.communities * jax.random.randint(member_key, (slots,), 0, members)
        leaves = jax.random.bernoulli(leave_key, self.mixing, (slots,))
        return jnp.stack([tails, jnp.where(leaves, anywhere, nearby)])


def _simple_graph(num_nodes: int, tails: Array, heads: Array, used: Array) -> Graph:
    """Turns unused slots, loops and repeats into padding."""
    keep = used & (tails != heads)
    tails, heads = _sort_pairs(
        jnp.where(keep, tails, num_nodes), jnp.where(keep, heads, num_nodes), num_nodes + 1
    )
    first = (jnp.diff(tails, prepend=-1) != 0) | (jnp.diff(heads, prepend=-1) != 0)
    return Graph.from_arcs(
        num_nodes, jnp.where(first, tails, num_nodes), jnp.where(first, heads, num_nodes)
    )


def _sort_pairs(major: Array, minor: Array, bound: int) -> tuple[Array, ...]:
    """Packs each pair into one integer if it fits, which halves a CPU's time to draw a graph."""
    if bound**2 <= jnp.iinfo(jnp.int32).max:
        return jnp.divmod(jnp.sort(major * bound + minor), bound)
    return jax.lax.sort((major, minor), num_keys=2)
