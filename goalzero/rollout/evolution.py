"""An evolution strategy with antithetic samples, which learns the budget schedule.

The two games of a pair play the same world under opposite perturbations. The world's luck cancels
between them, so the strategy finds gains far smaller than the error of a learned value.
"""

import dataclasses

import jax
import jax.numpy as jnp
from jax import Array

from goalzero.rollout.config import BudgetScheduleConfig

_FINAL_RATE = 0.1  # The last rate, as a part of the first.


@dataclasses.dataclass(frozen=True)
class AntitheticES:
    """One epoch of the strategy. Games 0 and 1 are a pair, then 2 and 3, and so on."""

    config: BudgetScheduleConfig
    schedule: Array
    epoch: Array
    key: Array

    def perturbed(self) -> Array:
        """[games, 3] The schedule that each game plays."""
        return self.schedule + self._noise * self._directions

    def improved(self, returns: Array) -> Array:
        """The schedule after a step towards the winner of each pair, from the games' returns."""
        config, paired = self.config.schedule, returns.size // 2 * 2
        gaps = returns[:paired:2] - returns[1:paired:2]
        # Scaling by the gaps' own size frees the step from the problem's units.
        ascent = gaps @ self._directions[:paired:2] / jnp.sqrt(gaps.size * gaps @ gaps + 1e-12)
        rate = config.rate * (1 + self._progress * (_FINAL_RATE - 1))
        rate = jnp.where(self.epoch < config.warmup_epochs, 0, rate)
        return self.schedule + rate * self._noise * ascent

    @property
    def _progress(self) -> Array:
        return jnp.minimum(self.epoch / self.config.train.epochs, 1)

    @property
    def _noise(self) -> Array:
        first, last = self.config.schedule.noise, self.config.schedule.final_noise
        return first + self._progress * (last - first)

    @property
    def _directions(self) -> Array:
        games = jnp.arange(self.config.train.games)
        drawn = jax.random.normal(self.key, (games.size, self.schedule.size))
        return drawn[games // 2] * jnp.where(games % 2 == 0, 1, -1)[:, None]
