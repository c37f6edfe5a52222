"""Learns the pace from twin games: the same world twice, under opposite changes to the pace.

This is an evolution strategy with antithetic samples. A world's luck cancels between twins, so it
can find gains far smaller than the error of a learned value.
"""

import dataclasses

import jax
import jax.numpy as jnp
from jax import Array

from goalzero.config import GoalZeroConfig

_FINAL_RATE = 0.1  # the last rate over the first


@dataclasses.dataclass(frozen=True)
class Twins:
    """One epoch's. Games 0 and 1 are twins, then 2 and 3, and so on."""

    config: GoalZeroConfig
    pace: Array
    epoch: Array
    key: Array

    def paces(self) -> Array:
        """[games, 3]"""
        return self.pace + self._noise * self._directions

    def improved(self, returns: Array) -> Array:
        """The pace after a step towards each winner, from the games' returns."""
        paired = returns.size // 2 * 2
        gaps = returns[:paired:2] - returns[1:paired:2]
        # Scaling by the gaps' own size frees the step from the problem's units.
        ascent = gaps @ self._directions[:paired:2] / jnp.sqrt(gaps.size * gaps @ gaps + 1e-12)
        rate = self.config.pace.rate * (1 + self._progress * (_FINAL_RATE - 1))
        # While the low level picks badly, the best pace would be to pick nothing.
        warm = self.epoch >= self.config.budget.warmup_epochs
        return self.pace + warm * rate * self._noise * ascent

    @property
    def _progress(self) -> Array:
        return jnp.minimum(self.epoch / self.config.train.epochs, 1)

    @property
    def _noise(self) -> Array:
        first, last = self.config.pace.noise, self.config.pace.final_noise
        return first + self._progress * (last - first)

    @property
    def _directions(self) -> Array:
        games = jnp.arange(self.config.train.games)
        drawn = jax.random.normal(self.key, (games.size, self.pace.size))
        return drawn[games // 2] * (1 - 2 * (games % 2))[:, None]
