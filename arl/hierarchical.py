"""ARLi, ARLe and the three HIQL variants: one implementation, which a `Spec` steers."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jax.lax import stop_gradient

from arl.losses import backup, expectile_loss, ivl_loss, regression_loss
from arl.model import Loss, Model, Params, actor_loss
from arl.networks import Mlp, clip_length, length_normalise, soft_normalise
from arl.sampling import Batch
from arl.specs import SPECS, Spec


class Hierarchical(Model):
    @property
    def spec(self) -> Spec:
        return SPECS[self.config.agent]

    def networks(self) -> dict[str, tuple[nn.Module, int]]:
        config, spec, size = self.config, self.spec, self.observation_size
        option = config.option_size if spec.option_trainer else size
        low_pair = size if spec.relative else 2 * size
        networks: dict[str, tuple[nn.Module, int]] = {
            "high_value": (self._values(2), 2 * size if spec.two_values else size + option),
            "high_actor": (self._actor(option), 2 * size),
            "low_actor": (self._actor(self.action_size), size + option),
        }
        if spec.option_trainer:
            networks["option"] = (Mlp(config.option_net, option), low_pair)
        if spec.two_values:
            inputs = size + option if spec.option_trainer == "low_value" else low_pair
            networks["low_value"] = (self._values(1), inputs)
        # With one value, a level needs a critic only for DDPG+BC.
        if spec.two_values or config.high_actor.loss == "ddpgbc":
            networks["high_critic"] = (self._values(2), 2 * size + option)
        if spec.two_values or config.low_actor.loss == "ddpgbc":
            networks["low_critic"] = (self._values(2), 2 * size + self.action_size)
        return networks

    def slow_networks(self) -> tuple[str, ...]:
        return ("high_value", "low_critic" if self.spec.two_values else "option")

    def losses(self) -> dict[str, Loss]:
        every = {
            "high_value": self.high_value_loss,
            "high_critic": self.high_critic_loss,
            "high_actor": self.high_actor_loss,
            "low_value": self.low_value_loss,
            "low_critic": self.low_critic_loss,
            "low_actor": self.low_actor_loss,
        }
        return {name: loss for name, loss in every.items() if name in self.networks()}

    def act(self, params: Params, state: Array, goal: Array) -> Array:
        option = self._as_option(self.run(params, "high_actor", state, goal))
        return jnp.clip(self.run(params, "low_actor", state, option), -1, 1)

    # The networks, with the inputs that each agent gives them.

    def option(self, params: Params, state: Array, waypoint: Array) -> Array:
        """φ̂(s, g_s)"""
        if self.spec.option_trainer is None:
            return waypoint
        if self.spec.relative:
            return soft_normalise(self.run(params, "option", waypoint - state))
        return length_normalise(self.run(params, "option", state, waypoint))

    def high_value(self, params: Params, state: Array, goal: Array) -> Array:
        seen = goal if self.spec.two_values else self.option(params, state, goal)
        return self.run(params, "high_value", state, seen)

    def low_value(self, params: Params, state: Array, waypoint: Array) -> Array:
        if not self.spec.two_values:
            return super().low_value(params, state, waypoint)
        if self.spec.relative:
            return self.run(params, "low_value", waypoint - state)[0]
        through_option = self.spec.option_trainer == "low_value"
        seen = self.option(params, state, waypoint) if through_option else waypoint
        return self.run(params, "low_value", state, seen)[0]

    def low_critic(self, params: Params, state: Array, waypoint: Array, action: Array) -> Array:
        seen = waypoint - state if self.spec.relative else waypoint
        return self.run(params, "low_critic", state, seen, action)

    def _as_option(self, output: Array) -> Array:
        """Brings the high level's output to where φ̂'s outputs lie."""
        if self.spec.option_trainer is None:
            return output
        if not self.spec.relative:
            return length_normalise(output)
        return clip_length(output) if self.config.clip_options else soft_normalise(output)

    # The losses. Only `params` carries gradient; `frozen` and `slow` do not.

    def high_value_loss(self, params: Params, slow: Params, batch: Batch) -> Array:
        """Eq. 5."""
        state, goal = batch.state, batch.value_goal
        next_values = self.high_value(slow, batch.value_next, goal)
        return ivl_loss(
            self.high_value(params, state, goal),
            self.high_value(slow, state, goal),
            backup(batch.value_success, self.config.discount, next_values),
            self.config.expectile,
        )

    def high_critic_loss(self, params: Params, slow: Params, batch: Batch) -> Array:
        """Appendix C: Q_h(s, g, φ̂(s, g_s)) regresses to V_h(g_s, g)."""
        frozen, goal = stop_gradient(params), batch.actor_goal
        option = self.option(frozen, batch.state, batch.high_waypoint)
        target = self.high_value(frozen, batch.high_waypoint, goal).mean(axis=0)
        return regression_loss(self.run(params, "high_critic", batch.state, goal, option), target)

    def high_actor_loss(self, params: Params, slow: Params, batch: Batch) -> Array:
        """Eq. 6, or its DDPG+BC form."""
        frozen, state, goal = stop_gradient(params), batch.state, batch.actor_goal
        option = self.option(frozen, state, batch.high_waypoint)

        def critic(option: Array) -> Array:
            return self.run(frozen, "high_critic", state, goal, option).min(axis=0)

        def advantage() -> Array:
            if self.spec.two_values:
                after = critic(option)
            else:
                after = self.high_value(frozen, batch.high_waypoint, goal).mean(axis=0)
            return after - self.high_value(frozen, state, goal).mean(axis=0)

        mean = self.run(params, "high_actor", state, goal)
        return actor_loss(
            self.config.high_actor,
            mean,
            option,
            advantage,
            lambda own: critic(self._as_option(own)),
        )

    def low_value_loss(self, params: Params, slow: Params, batch: Batch) -> Array:
        """Eq. 2."""
        target = self.low_critic(slow, batch.state, batch.low_goal, batch.action).min(axis=0)
        value = self.low_value(params, batch.state, batch.low_goal)
        return expectile_loss(value, target, self.config.expectile)

    def low_critic_loss(self, params: Params, slow: Params, batch: Batch) -> Array:
        """Eq. 3. With one value, Q_l regresses to V(s′, g_s), as Q_h does."""
        target = self.low_value(stop_gradient(params), batch.next_state, batch.low_goal)
        if self.spec.two_values:
            target = backup(batch.low_success, self.config.low_discount, target)
        return regression_loss(
            self.low_critic(params, batch.state, batch.low_goal, batch.action), target
        )

    def low_actor_loss(self, params: Params, slow: Params, batch: Batch) -> Array:
        """Eq. 4, or its DDPG+BC form."""
        frozen, state, waypoint = stop_gradient(params), batch.state, batch.low_waypoint

        def value_of(action: Array) -> Array:
            return self.low_critic(frozen, state, waypoint, jnp.clip(action, -1, 1)).min(axis=0)

        def advantage() -> Array:
            if self.spec.two_values:
                after = value_of(batch.action)
            else:
                after = self.low_value(frozen, batch.next_state, waypoint)
            return after - self.low_value(frozen, state, waypoint)

        trains_option = self.spec.option_trainer == "low_actor"
        option = self.option(params if trains_option else frozen, state, waypoint)
        mean = self.run(params, "low_actor", state, option)
        return actor_loss(self.config.low_actor, mean, batch.action, advantage, value_of)
