"""A schedule: three numbers that spread a budget over the days, at any T and K.

They are a cut, a shift and a tilt. A shift of 0.3 skips the first 30% of the days, and one of -0.3
the last. Over the other days, a positive tilt makes the budgets grow and a negative one makes them
shrink. A cut of 0.2 caps each day at 80% of that plan, rounded up. All zeros give an even schedule.
"""

import dataclasses

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Env, State
from goalzero.rollout.config import BudgetScheduleConfig

PARAMETERS = ("cut", "shift", "tilt")

_NATS_PER_TILT = 4.0  # With this, a like change in any of the three moves about as many picks.
_LARGEST_SHIFT = 0.99
_FINAL_RATE = 0.1  # The strategy's last rate, as a part of its first.


def scheduled_budget(env: Env, schedule: Array, state: State) -> Array:
    """Today's part of the budget that is left, so that the later days absorb any departure."""
    cut, shift, tilt = schedule
    shift, days = jnp.clip(shift, -_LARGEST_SHIFT, _LARGEST_SHIFT), jnp.arange(env.horizon)
    first, last = env.horizon * jnp.maximum(shift, 0), env.horizon * (1 + jnp.minimum(shift, 0))
    inside = jnp.clip(days + 1, first, last) - jnp.clip(days, first, last)
    weights = inside * jnp.exp(_NATS_PER_TILT * tilt * days / env.horizon)
    to_come = weights.sum(where=days >= state.day)
    part = jnp.where(to_come > 0, weights[state.day] / to_come, 1.0)
    cap = jnp.ceil((1 - cut) * env.budget * weights[state.day] / weights.sum())
    cap = jnp.where(cut > 0, jnp.maximum(cap, 0), jnp.inf)
    return jnp.minimum(jnp.floor(part * state.budget_left + 0.5), cap).astype(int)


@dataclasses.dataclass(frozen=True)
class AntitheticES:
    """One epoch of the evolution strategy that learns the schedule, with antithetic samples.

    Games 0 and 1 are a pair, then 2 and 3, and so on. A pair plays one world under opposite
    perturbations. The world's luck cancels, which shows gains far below a learned value's error.
    """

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
