"""AIM under another schedule: `mean-field`, `greedy` and `even-learned` follow `even_budget`."""

import jax.numpy as jnp

from envs import AimConfig, State, settings


@settings
class Early(AimConfig):
    opening: float = 0.5  # the part of the budget that day 1 spends

    def even_budget(self, state: State) -> jnp.ndarray:
        later = state.budget_left // jnp.maximum(self.days_left(state), 1)
        return jnp.where(state.day == 0, round(self.opening * self.budget), later)
