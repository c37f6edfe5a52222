"""Goal-conditioned IQL (Appendix C.1)."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jax.lax import stop_gradient

from arl.losses import backup, expectile_loss, regression_loss
from arl.model import Loss, Model, Params, actor_loss
from arl.networks import lowest_head
from arl.sampling import Batch


class Flat(Model):
    def networks(self) -> dict[str, tuple[nn.Module, int]]:
        actor, inputs = self._goal_actor(self.action_size)
        whole_state = self.observation_size if self.config.step_units else 0
        return {
            "value": (self._goal_value(1), 2 * self.observation_size),
            "critic": self._goal_critic(self.action_size),
            "actor": (actor, inputs + whole_state),
        }

    def target_networks(self) -> tuple[str, ...]:
        return ("critic", "value") if self.config.critic_through_value else ("critic",)

    def losses(self) -> dict[str, Loss]:
        return {"value": self.value_loss, "critic": self.critic_loss, "actor": self.actor_loss}

    def act(self, params: Params, state: Array, goal: Array) -> Array:
        return jnp.clip(self.actor(params, state, goal), -1, 1)

    def actor(self, params: Params, state: Array, goal: Array) -> Array:
        """An action also depends on the quick entries, which `step_units` makes faint."""
        whole_state = [state] if self.config.step_units else []
        return self.run(params, "actor", *self._actor_inputs(params, state, goal), *whole_state)

    def high_value(self, params: Params, state: Array, goal: Array) -> Array:
        return self.run(params, "value", *(self._in_steps(params, at) for at in (state, goal)))

    def critic(self, params: Params, state: Array, goal: Array, action: Array) -> Array:
        if self.config.critic_through_value:
            next_value = self._value_after(params, "critic", state, goal, action)
            return -1 + self.config.discount * next_value
        return self.run(params, "critic", state, goal, action)

    def value_loss(self, params: Params, target_params: Params, batch: Batch) -> Array:
        state, goal = batch.state, batch.value_goal
        target_params = stop_gradient(params) | target_params  # The step units have no copy.
        target = self.critic(target_params, state, goal, batch.action).min(axis=0)
        value = self.high_value(params, state, goal)[0]
        return expectile_loss(value, target, self.config.flat_expectile)

    def critic_loss(self, params: Params, target_params: Params, batch: Batch) -> Array:
        next_value = self.high_value(stop_gradient(params), batch.value_next, batch.value_goal)[0]
        target = backup(batch.value_success, self.config.discount, next_value)
        heads = self.critic(params, batch.state, batch.value_goal, batch.action)
        return regression_loss(heads, target)

    def actor_loss(self, params: Params, target_params: Params, batch: Batch) -> Array:
        state, goal, frozen = batch.state, batch.actor_goal, stop_gradient(params)

        def value_of(action: Array) -> Array:
            return lowest_head(self.critic(frozen, state, goal, jnp.clip(action, -1, 1)))

        def advantage() -> Array:
            return value_of(batch.action) - self.high_value(frozen, state, goal)[0]

        mean = self.actor(params, state, goal)
        return actor_loss(self.config.flat_actor, mean, batch.action, advantage, value_of)
