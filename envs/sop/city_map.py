"""SOP's instance, and its generator."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

DEPOT = 0

_ROUNDING = 0.01  # of the largest distance
_ROWS_AT_ONCE = 256  # of the distance matrix, which is never held whole


class CityMap(struct.PyTreeNode):
    positions: Array  # [N, 2], centred, in units of the largest distance between two cities
    profits: Array  # [N] on the first morning
    neighbours: Array  # [N, k] nearest first
    spacing: Array  # [N, k] the distances to them
    lengths: Array | None = None  # [N, N] from row to column, where they are not straight lines

    @classmethod
    def from_positions(cls, positions: Array, profits: Array, neighbours: int) -> "CityMap":
        """Rescales positions of any unit, and links each city to its nearest ones."""
        cities = jnp.arange(len(positions))
        count = min(neighbours, cities.size - 1)

        def survey(city: Array) -> tuple[Array, Array]:
            distances = distance(positions, positions[city])
            nearness = jnp.where(cities == city, -jnp.inf, -distances)
            return distances.max(), jax.lax.top_k(nearness, count)[1]

        farthest, nearest = jax.lax.map(survey, cities, batch_size=_ROWS_AT_ONCE)
        centre = (positions.min(axis=0) + positions.max(axis=0)) / 2
        unit = jnp.where(farthest.max() > 0, farthest.max(), 1.0)
        positions = (positions - centre) / unit
        spacing = distance(positions[nearest], positions[:, None])
        return cls(positions, profits.at[DEPOT].set(0.0), nearest, spacing)

    @classmethod
    def from_any_units(
        cls, positions: np.ndarray, profits: np.ndarray, neighbours: int
    ) -> "CityMap":
        """Also scales the largest profit to 1, and does so before float32 can lose digits."""
        positions = positions - positions.mean(axis=0)
        scaled = (
            jnp.asarray(x / (np.abs(x).max() or 1), jnp.float32) for x in (positions, profits)
        )
        return jax.jit(cls.from_positions, static_argnums=2)(*scaled, neighbours)

    def with_lengths(self, lengths: np.ndarray) -> "CityMap":
        """Follows a file's own distances, unless straight lines give them within a rounding."""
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
        """[N]"""
        if self.lengths is None:
            return distance(self.positions, self.positions[city])
        return self.lengths[city]


def depot_first(count: int, depot: int) -> np.ndarray:
    """An order of a user's places that makes their depot ours."""
    return np.append(depot, np.delete(np.arange(count), depot))


def distance(a: Array, b: Array) -> Array:
    """Between points [..., 2]. Written out, since XLA is slow to reduce so short an axis."""
    return jnp.sqrt((a[..., 0] - b[..., 0]) ** 2 + (a[..., 1] - b[..., 1]) ** 2)


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class RandomMaps:
    """Cities uniform in a square, with uniform profits."""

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
