"""A problem as one record: its rules, what learners need of it, and what it offers the commands."""

import abc
from typing import TYPE_CHECKING, ClassVar, Self

import jax
import jax.numpy as jnp
import jraph
import numpy as np
from jax import Array

import envs.derived as derived
from envs.episodes import pick_greedily
from envs.instances import Instances
from envs.rules import NO_PICK, Instance, InstanceT, Policy, Rules, State, StateT, select
from envs.support.validation import InputError, settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["NO_PICK", "Env", "Instance", "Instances", "Policy", "State", "select", "single_graph"]


_SAMPLES = 8  # of `credit`, for a greedy pick


@settings
class Env(Rules[InstanceT, StateT]):
    """Subclass this. `Rules` says what the rules must define; docs/extending.md has an example."""

    # What learners need. All but `observe` have defaults.

    @abc.abstractmethod
    def observe(self, instance: InstanceT, state: StateT) -> jraph.GraphsTuple:
        """The state as one graph: nodes [N, F], edge weights [E], globals [1, G]."""

    def return_scale(self, instance: InstanceT) -> float:
        """About the largest return, so that dividing by it brings values into [0, 1]."""
        return derived.return_scale(self, self.greedy_scores, self.instances)

    def pick_rewards(
        self, instance: InstanceT, morning: StateT, picks: Array, chance: Array
    ) -> Array:
        """[max_picks] The part of the day's reward that each of its legal picks brought."""
        return derived.pick_rewards(self, instance, morning, picks, chance)

    def credit(self, key: Array, instance: InstanceT, state: StateT, nodes: Array) -> Array:
        """[C] For each legal node, one sample of what picking it adds if no pick follows."""
        return derived.credit(self, key, instance, state, nodes)

    def clock_features(self, state: StateT) -> Array:
        """[4] Budget and time left, in forms that mean the same at any T and K."""
        days_left = self.days_left(state)
        time_part = days_left / self.horizon
        budget_part = state.budget_left / max(self.budget, 1)
        days_of_budget_saved = (budget_part - time_part) * self.horizon
        urgency = 1 / jnp.maximum(days_left, 1)
        return jnp.stack([time_part, budget_part, jnp.arcsinh(days_of_budget_saved), urgency])

    # What a problem may offer the commands.

    yardstick: ClassVar[str] = "greedy"  # the planner whose score is drawn beside a learning curve

    def instances(self) -> Instances:
        """Where the instances to train and to test on come from."""
        raise InputError(f"{type(self).__name__} needs an instances() method")

    def planners(self) -> dict[str, Policy]:
        """The problem's own policies that need no training, by name."""
        return {}

    def greedy_scores(self, key: Array, instance: InstanceT, state: StateT) -> Array:
        """[N] How a greedy rule ranks the next pick. Minus infinity rules a node out."""
        nodes, keys = jnp.arange(self.legal(instance, state).size), jax.random.split(key, _SAMPLES)
        gains = jax.lax.map(lambda key: self.credit(key, instance, state, nodes), keys).mean(axis=0)
        return jnp.where(gains >= 0, gains, -jnp.inf)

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
        """A few words that tell this setting from others, apart from N, T and K."""
        return type(self).__name__

    def draw_instance(self, axes: "Axes", instance: InstanceT) -> np.ndarray | None:
        """Draws the instance, and returns each node's x, y and marker size as [3, N]."""
        return None


def single_graph(
    nodes: Array, senders: Array, receivers: Array, weights: Array, globals_: Array
) -> jraph.GraphsTuple:
    """Packs one observation. An edge whose receiver is N is padding."""
    return jraph.GraphsTuple(
        nodes=nodes,
        edges=weights,
        senders=senders,
        receivers=receivers,
        globals=globals_[None],
        n_node=jnp.array([nodes.shape[0]]),
        n_edge=jnp.array([senders.size]),
    )
