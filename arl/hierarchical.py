"""ARLi, ARLe and the three HIQL variants: one model, and a table of how they differ."""

import dataclasses
from typing import Literal

import flax.linen as nn
import jax.numpy as jnp
from jax import Array
from jax.lax import stop_gradient

from arl.losses import backup, expectile_loss, ivl_loss, regression_loss
from arl.model import Loss, Model, Params, actor_loss
from arl.networks import Mlp, clip_length, length_normalise, lowest_head, soft_normalise
from arl.sampling import Batch


@dataclasses.dataclass(frozen=True)
class Spec:
    """How a hierarchical agent differs from the others (Section 4, Appendix C)."""

    two_values: bool  # It has V_h beside V_l and Q_l, and not one V for both levels.
    # The loss that trains φ. With None there is no φ, and an option is the waypoint itself.
    option_trainer: Literal["high_value", "low_value", "low_actor"] | None
    relative: bool = False  # The low level sees g_s − s, and options are normalised softly.


SPECS = {
    "hiql1vr": Spec(two_values=False, option_trainer="high_value"),
    "hiql2v": Spec(two_values=True, option_trainer=None),
    "hiql2vr": Spec(two_values=True, option_trainer="low_value"),
    "arli": Spec(two_values=True, option_trainer="low_actor"),
    "arle": Spec(two_values=True, option_trainer="low_actor", relative=True),
}


class Hierarchical(Model):
    @property
    def spec(self) -> Spec:
        spec = SPECS[self.config.agent]
        if self.config.one_value and self.config.can_have_one_value:
            return dataclasses.replace(spec, two_values=False)
        return spec

    @property
    def _value_sees_option(self) -> bool:
        """HIQL1vr's value is V(s, φ(s, g)), unless it is a distance."""
        return self.spec.option_trainer == "high_value" and not self.config.distance.enabled

    @property
    def _options_from_distance(self) -> bool:
        """HIQL1vr's φ is its value's view of the goal, which for a distance is e(g) − e(s)."""
        return self.config.distance.enabled and self.spec.option_trainer == "high_value"

    def networks(self) -> dict[str, tuple[nn.Module, int]]:
        config, spec, size = self.config, self.spec, self.observation_size
        option = config.option_size if spec.option_trainer else size
        if self._options_from_distance:
            option = config.distance.size
        value_pair = size + option if self._value_sees_option else 2 * size
        low_pair = size if spec.relative else 2 * size
        networks: dict[str, tuple[nn.Module, int]] = {
            "high_value": (self._goal_value(2), value_pair),
            "high_actor": self._goal_actor(option),
            "low_actor": (self._actor(self.action_size), size + option),
        }
        if spec.option_trainer and not self._options_from_distance:
            inputs = low_pair + size if config.goal_direction else low_pair
            networks["option"] = (Mlp(config.option_net, option), inputs)
        if spec.two_values:
            inputs = size + option if spec.option_trainer == "low_value" else low_pair
            networks["low_value"] = (self._values(1), inputs)
        # With one value, a level needs a critic only for DDPG+BC.
        if spec.two_values or config.high_actor.loss == "ddpgbc":
            networks["high_critic"] = self._goal_critic(option)
        if spec.two_values or config.low_actor.loss == "ddpgbc":
            networks["low_critic"] = (self._values(2), 2 * size + self.action_size)
        return networks

    def target_networks(self) -> tuple[str, ...]:
        if self.spec.two_values:
            return ("high_value", "low_critic")
        if self._value_sees_option and self.config.target_option:
            return ("high_value", "option")
        return ("high_value",)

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
        option = self._as_option(self.high_actor(params, state, goal))
        return jnp.clip(self.run(params, "low_actor", state, option), -1, 1)

    def follow(self, params: Params, state: Array, waypoint: Array) -> Array:
        option = self.option(params, state, waypoint)
        return jnp.clip(self.run(params, "low_actor", state, option), -1, 1)

    # The networks, with the inputs that each agent gives them.

    def option(self, params: Params, state: Array, waypoint: Array) -> Array:
        """φ̂(s, g_s), the normalised option that leads from a state to a waypoint."""
        if self.spec.option_trainer is None:
            return waypoint
        if self._options_from_distance:
            return length_normalise(self._displacement(params, state, waypoint))
        state, waypoint = self._in_steps(params, state), self._in_steps(params, waypoint)
        direction = [length_normalise(waypoint - state)] if self.config.goal_direction else []
        if self.spec.relative:
            return soft_normalise(self.run(params, "option", waypoint - state, *direction))
        return length_normalise(self.run(params, "option", state, waypoint, *direction))

    def high_value(self, params: Params, state: Array, goal: Array) -> Array:
        seen = self._in_steps(params, goal)
        if self._value_sees_option:
            seen = self.option(params, state, goal)
        return self.run(params, "high_value", self._in_steps(params, state), seen)

    def high_actor(self, params: Params, state: Array, goal: Array) -> Array:
        return self.run(params, "high_actor", *self._actor_inputs(params, state, goal))

    def high_critic(self, params: Params, state: Array, goal: Array, option: Array) -> Array:
        if self.config.critic_through_value:
            return self._value_after(params, "high_critic", state, goal, option)
        return self.run(params, "high_critic", state, goal, option)

    def high_advantage(self, params: Params, state: Array, waypoint: Array, goal: Array) -> Array:
        if not self.spec.two_values:
            return super().high_advantage(params, state, waypoint, goal)
        critic = self.high_critic(params, state, goal, self.option(params, state, waypoint))
        return critic.min(axis=0) - self.high_value(params, state, goal).mean(axis=0)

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
        """Normalises the high-level actor's output as φ̂'s outputs are normalised."""
        if self.spec.option_trainer is None:
            return output
        if not self.spec.relative:
            return length_normalise(output)
        return clip_length(output) if self.config.clip_options else soft_normalise(output)

    # The losses. Gradients flow through `params`, and never through `frozen` or `target_params`.

    def high_value_loss(self, params: Params, target_params: Params, batch: Batch) -> Array:
        """Eq. 5: V_h learns by implicit V-learning."""
        state, goal = batch.state, batch.value_goal
        target_params = stop_gradient(params) | target_params  # φ may have no target copy.
        next_values = self.high_value(target_params, batch.value_next, goal)
        return ivl_loss(
            self.high_value(params, state, goal),
            self.high_value(target_params, state, goal),
            backup(batch.value_success, self.config.high_discount, next_values),
            self.config.expectile,
        )

    def high_critic_loss(self, params: Params, target_params: Params, batch: Batch) -> Array:
        """Appendix C: Q_h(s, g, φ̂(s, g_s)) regresses to V_h(g_s, g)."""
        frozen, goal = stop_gradient(params), batch.actor_goal
        option = self.option(frozen, batch.state, batch.high_waypoint)
        target = self.high_value(frozen, batch.high_waypoint, goal).mean(axis=0)
        return regression_loss(self.high_critic(params, batch.state, goal, option), target)

    def high_actor_loss(self, params: Params, target_params: Params, batch: Batch) -> Array:
        """Eq. 6: the high-level actor learns by AWR, or by DDPG+BC (Eq. 10)."""
        frozen, state, goal = stop_gradient(params), batch.jittered_state, batch.actor_goal
        option = self.option(frozen, state, batch.high_waypoint)

        def advantage() -> Array:
            if not self.config.lookahead:
                return self.high_advantage(frozen, batch.state, batch.high_waypoint, goal)
            before, after = (self.steps(frozen, at, goal) for at in (batch.state, batch.lookahead))
            return (before - after) / jnp.maximum(batch.lookahead_steps, 1)

        def value_of(output: Array) -> Array:
            return lowest_head(self.high_critic(frozen, state, goal, self._as_option(output)))

        mean = self.high_actor(params, state, goal)
        return actor_loss(self.config.high_actor, mean, option, advantage, value_of)

    def low_value_loss(self, params: Params, target_params: Params, batch: Batch) -> Array:
        """Eq. 2: V_l regresses to an expectile of Q_l."""
        critic = self.low_critic(target_params, batch.state, batch.low_goal, batch.action)
        value = self.low_value(params, batch.state, batch.low_goal)
        return expectile_loss(value, critic.min(axis=0), self.config.expectile)

    def low_critic_loss(self, params: Params, target_params: Params, batch: Batch) -> Array:
        """Eq. 3: Q_l regresses to a backup of V_l. With one value, it regresses to V(s′, g_s)."""
        target = self.low_value(stop_gradient(params), batch.next_state, batch.low_goal)
        if self.spec.two_values:
            target = backup(batch.low_success, self.config.low_discount, target)
        heads = self.low_critic(params, batch.state, batch.low_goal, batch.action)
        return regression_loss(heads, target)

    def low_actor_loss(self, params: Params, target_params: Params, batch: Batch) -> Array:
        """Eq. 4: the low-level actor learns by AWR, or by DDPG+BC (Eq. 10)."""
        frozen, state, waypoint = stop_gradient(params), batch.state, batch.low_waypoint

        def value_of(action: Array) -> Array:
            return lowest_head(self.low_critic(frozen, state, waypoint, jnp.clip(action, -1, 1)))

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
