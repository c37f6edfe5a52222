"""SOP's instance, and its generator."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

DEPOT = 0

_ROUNDING = 0.01  # A file's distances may be rounded by this fraction of the largest one.
_ROWS_AT_ONCE = 256  # The distance matrix is computed in pieces, and never held whole.


class CityMap(struct.PyTreeNode):
    positions: Array  # [N, 2] They are centred, in units of the largest distance between cities.
    profits: Array  # [N] The profits on the first day.
    neighbours: Array  # [N, k] Each city's nearest cities, in order.
    spacing: Array  # [N, k] The distances to those neighbours.
    lengths: Array | None = None  # [N, N] Distances from row to column, if not straight lines.

    @classmethod
    def from_positions(cls, positions: Array, profits: Array, neighbours: int) -> "CityMap":
        """Rescales positions of any unit, and links each city to its nearest ones."""
        cities = jnp.arange(len(positions))
        count = min(neighbours, cities.size - 1)

        def farthest_and_nearest(city: Array) -> tuple[Array, Array]:
            distances = distance(positions, positions[city])
            nearness = jnp.where(cities == city, -jnp.inf, -distances)
            return distances.max(), jax.lax.top_k(nearness, count)[1]

        farthest, nearest = jax.lax.map(farthest_and_nearest, cities, batch_size=_ROWS_AT_ONCE)
        centre = (positions.min(axis=0) + positions.max(axis=0)) / 2
        unit = jnp.where(farthest.max() > 0, farthest.max(), 1.0)
        positions = (positions - centre) / unit
        spacing = distance(positions[nearest], positions[:, None])
        return cls(positions, profits.at[DEPOT].set(0.0), nearest, spacing)

    @classmethod
    def from_any_units(
        cls, positions: np.ndarray, profits: np.ndarray, neighbours: int
    ) -> "CityMap":
        """Like `from_positions`, but first scales positions and profits to 1 in float64."""
        positions = positions - positions.mean(axis=0)
        scaled = (
            jnp.asarray(x / (np.abs(x).max() or 1), jnp.float32) for x in (positions, profits)
        )
        return jax.jit(cls.from_positions, static_argnums=2)(*scaled, neighbours)

    def with_lengths(self, lengths: np.ndarray) -> "CityMap":
        """The map with a file's own distances, unless those are rounded straight lines."""
        lengths = lengths / (lengths.max() or 1)
        straight = distance(self.positions[:, None], self.positions)
        if np.abs(straight - lengths).max() <= _ROUNDING:
            return self
        return self.replace(lengths=jnp.asarray(lengths))

    def legs(self, starts: Array | int, ends: Array | int) -> Array:
        if self.lengths is None:
            return distance(self.positions[starts], self.positions[ends])
        return self.lengths[starts, ends]

    def distances_from(self, city: Array | int) -> Array:
        """[N] The distance from `city` to every city."""
        if self.lengths is None:
            return distance(self.positions, self.positions[city])
        return self.lengths[city]


def depot_first(count: int, depot: int) -> np.ndarray:
    """An order of a user's places in which their depot is city 0, as the rules assume."""
    return np.append(depot, np.delete(np.arange(count), depot))


def distance(a: Array, b: Array) -> Array:
    """The Euclidean distance between points, [..., 2]."""
    return jnp.sqrt((a[..., 0] - b[..., 0]) ** 2 + (a[..., 1] - b[..., 1]) ** 2)


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class RandomMaps:
    """Draws cities uniformly in a square, with uniform profits."""

    num_nodes: int
    min_profit: float
    max_profit: float
    neighbours: int

    def draw(self, key: Array) -> CityMap:
        position_key, profit_key = jax.random.split(key)
        positions = jax.random.uniform(position_key, (self.num_nodes, 2))
        profits = jax.random.uniform(
            profit_key, (self.num_nodes,), minval=self.min_profit, maxval=self.max_profit
        )
        return CityMap.from_positions(positions, profits, self.neighbours)
