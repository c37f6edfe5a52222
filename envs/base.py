"""The base class of every problem: its rules, and what agents and commands need beside them."""

import abc
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, Self

import jax
import jax.numpy as jnp
import jraph
import numpy as np
from jax import Array

import envs.derived as derived
from envs.episodes import pick_greedily
from envs.instances import Instances
from envs.rules import NO_PICK, Instance, InstanceT, Policy, Rules, State, StateT, picks_end, select
from envs.support.precision import matmul_precision
from envs.support.validation import InputError, settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["NO_PICK", "Env", "Instance", "Instances", "Policy", "State", "select", "single_graph"]

_CREDIT_SAMPLES = 8  # A greedy pick averages this many samples of `credit`.


@settings
class Env(Rules[InstanceT, StateT]):
    """A problem. A subclass defines `observe`, `instances` and the abstract methods of `Rules`.

    docs/own-problem.md has an example.
    """

    # What agents need. The defaults suit any problem, and a closed form can replace one for speed.

    @abc.abstractmethod
    def observe(self, instance: InstanceT, state: StateT) -> jraph.GraphsTuple:
        """The state as one graph: nodes [N, F], edge weights [E], globals [1, G]."""

    def return_scale(self, instance: InstanceT) -> float:
        """About the largest return, so that dividing by it brings values into [0, 1]."""
        return derived.return_scale(self, self.greedy_scores, self.instances)

    def pick_rewards(
        self, instance: InstanceT, state: StateT, picks: Array, chance: Array
    ) -> Array:
        """[max_picks] The part of a day's reward that each pick brought. `state` is before them.

        By default this is how much the pick changed what the day would earn if it ended there.
        """

        def pick(index: Array, carry: tuple[StateT, Array, Array]) -> tuple[StateT, Array, Array]:
            now, before, rewards = carry
            now = self.pick(instance, now, picks[index])
            after = self.end_day(instance, now, chance)[1]
            return now, after, rewards.at[index].set(after - before)

        start = (state, self.end_day(instance, state, chance)[1], jnp.zeros(picks.size))
        return jax.lax.fori_loop(0, picks_end(picks), pick, start)[2]

    @matmul_precision()
    def credit(self, key: Array, instance: InstanceT, state: StateT, nodes: Array) -> Array:
        """[C] For each legal node, one sample of what picking it adds if no pick follows.

        By default the rest of the episode is played with and without the pick, on the same chance.
        """
        chance = self.draw_chance(key, instance)

        def day(_: Array, carry: tuple[StateT, Array]) -> tuple[StateT, Array]:
            next_state, reward = self.end_day(instance, carry[0], chance)
            return next_state, carry[1] + reward

        def rest_of_episode(node: Array) -> Array:
            start = (self.pick(instance, state, node), jnp.float32(0))
            return jax.lax.fori_loop(state.day, self.horizon, day, start)[1]

        returns = jax.vmap(rest_of_episode)(jnp.append(nodes, NO_PICK))
        return returns[:-1] - returns[-1]

    def clock_features(self, state: StateT) -> Array:
        """[4] The time and the budget that are left, scaled to mean the same at any T and K."""
        days_left = self.days_left(state)
        time_fraction = days_left / self.horizon
        budget_fraction = state.budget_left / max(self.budget, 1)
        days_saved = (budget_fraction - time_fraction) * self.horizon
        urgency = 1 / jnp.maximum(days_left, 1)
        return jnp.stack([time_fraction, budget_fraction, jnp.arcsinh(days_saved), urgency])

    # What a problem may offer the commands.

    yardstick: ClassVar[str] = "greedy"  # This planner's score is drawn beside a learning curve.

    def instances(self) -> Instances:
        """Where the instances to train and to test on come from."""
        raise InputError(f"{type(self).__name__} needs an instances() method")

    def planners(self) -> dict[str, Policy]:
        """The problem's own policies that need no training, by name."""
        return {}

    def upper_bounds(self) -> dict[str, Callable[[InstanceT], Array]]:
        """Functions, by name, that give a return which no policy can expect to beat."""
        return {}

    def greedy_scores(self, key: Array, instance: InstanceT, state: StateT) -> Array:
        """[N] How a greedy rule ranks the next pick. Minus infinity rules a node out."""
        nodes = jnp.arange(self.legal(instance, state).size)
        keys = jax.random.split(key, _CREDIT_SAMPLES)
        gains = jax.lax.map(lambda key: self.credit(key, instance, state, nodes), keys).mean(axis=0)
        return jnp.where(gains < 0, -jnp.inf, gains)  # A NaN is kept, so that it comes to light.

    def fixed_picks(self, instance: InstanceT, state: StateT, budget: Array) -> Array:
        """[max_picks] A day's picks by a fixed rule, in place of a learned low level."""

        def scores(now: StateT, picks_left: Array) -> Array:
            return self.greedy_scores(jax.random.key(picks_left), instance, now)

        return pick_greedily(self, instance, state, budget, scores)[1]

    def resized(self, num_nodes: int, real_nodes: int) -> Self:
        """A similar problem with `num_nodes` nodes in place of `real_nodes`, to train on."""
        raise InputError(f"{type(self).__name__} has no resized(), so it trains at its own size")

    def implied_settings(self) -> dict[str, float]:
        """The values that an instance's file gives to fields which the user has not set."""
        return {}

    def node_labels(self) -> list[str] | None:
        """The user's names for the nodes, if they have any."""
        return None

    def setting_title(self) -> str:
        """The problem's name in titles, with any setting that matters besides N, T and K."""
        return type(self).__name__

    def draw_instance(self, axes: "Axes", instance: InstanceT) -> np.ndarray | None:
        """Draws the instance, and returns each node's x, y and marker size as [3, N]."""
        return None


def single_graph(
    nodes: Array, senders: Array, receivers: Array, weights: Array, globals_: Array
) -> jraph.GraphsTuple:
    """Packs one observation as a graph. An edge whose receiver is N is padding."""
    return jraph.GraphsTuple(
        nodes=nodes,
        edges=weights,
        senders=senders,
        receivers=receivers,
        globals=globals_[None],
        n_node=jnp.array([nodes.shape[0]]),
        n_edge=jnp.array([senders.size]),
    )
