"""The rules of a budgeted multi-day problem.

Three things are kept apart:

- the *instance* (a graph, a map), which is fixed and public;
- the *state*, which changes and is public;
- the *chance* of an episode, which is hidden. Only the end of a day reads it.

A policy is handed the first two, so it cannot see the third. Every method is a pure function of
one episode: add batch axes with `jax.vmap`. N is the number of nodes, T the number of days and K
the budget. The state after a day's picks and before its chance is called the afterstate.
"""

import abc
from collections.abc import Callable
from typing import Any, ClassVar, Generic, TypeVar

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.support.precision import matmul_precision
from envs.support.validation import Count, Horizon, settings

NO_PICK = -1


class State(struct.PyTreeNode):
    """What the states of all problems share."""

    day: Array  # [] It counts from 0, and equals the horizon once the episode is over.
    budget_left: Array  # []


InstanceT = TypeVar("InstanceT")
StateT = TypeVar("StateT", bound=State)

Instance = Any  # Each problem defines its own pytree, such as a graph or a map.
# (key, instance, state) -> today's picks in order, [max_picks], padded with NO_PICK.
Policy = Callable[[Array, Instance, Any], Array]


@settings
class Rules(abc.ABC, Generic[InstanceT, StateT]):
    """A problem of `horizon` days and `budget` picks."""

    # A node can be picked for as long as `available` says so. Promising that no node is picked
    # twice in an episode makes arrays shorter, and lets the baselines' models rule repeats out.
    picks_each_node_once: ClassVar[bool] = False

    horizon: Horizon = 10
    budget: Count = 70

    # What each problem defines.

    @abc.abstractmethod
    def reset(self, instance: InstanceT) -> StateT:
        """The state at the start of the first day."""

    @abc.abstractmethod
    def draw_chance(self, key: Array, instance: InstanceT) -> Array:
        """Draws every random outcome of one episode in advance."""

    @abc.abstractmethod
    def available(self, instance: InstanceT, state: StateT) -> Array:
        """[N] The nodes that could be picked if budget and days remained."""

    @abc.abstractmethod
    def apply_pick(self, instance: InstanceT, state: StateT, node: Array) -> StateT:
        """The state after a legal pick. Callers use `pick`, which also spends the budget."""

    @abc.abstractmethod
    def apply_night(
        self, instance: InstanceT, state: StateT, chance: Array
    ) -> tuple[StateT, Array]:
        """The next state and the day's reward. Callers use `end_day`, which also moves the day."""

    # Shared by all problems.

    def max_picks(self, instance: InstanceT) -> int:
        """The length of an array of picks. It is at least 1, and fits all picks of an episode."""
        nodes = jax.eval_shape(lambda: self.available(instance, self.reset(instance))).size
        most = min(self.budget, nodes) if self.picks_each_node_once else self.budget
        return max(most, 1)

    def most_picks_today(self, instance: InstanceT, state: StateT) -> Array:
        """A bound on the picks that the rules still allow today."""
        legal = self.legal(instance, state)
        if self.picks_each_node_once:
            return legal.sum()
        return jnp.where(legal.any(), state.budget_left, 0)

    def days_left(self, state: StateT) -> Array:
        """The number of days that are left, today included."""
        return self.horizon - state.day

    def even_share(self, state: StateT) -> Array:
        """The remaining budget divided by the remaining days."""
        return state.budget_left / jnp.maximum(self.days_left(state), 1)

    def even_budget(self, state: StateT) -> Array:
        """Today's number of picks when the budget is spent evenly: `even_share`, rounded up."""
        return -(-state.budget_left // jnp.maximum(self.days_left(state), 1))

    def legal(self, instance: InstanceT, state: StateT) -> Array:
        """[N] The legal picks. Ending the day is always legal."""
        return (
            self.available(instance, state) & (state.budget_left > 0) & (state.day < self.horizon)
        )

    @matmul_precision()
    def pick(self, instance: InstanceT, state: StateT, node: Array) -> StateT:
        """Picks a node. An illegal pick changes nothing."""
        legal = self.legal(instance, state)
        allowed = (node >= 0) & (node < legal.size) & legal[node]
        picked = self.apply_pick(instance, state, node).replace(budget_left=state.budget_left - 1)
        return select(allowed, picked, state)

    def pick_all(self, instance: InstanceT, state: StateT, picks: Array) -> StateT:
        """Makes the picks in order, skipping NO_PICK."""
        end = picks_end(picks)
        return jax.lax.fori_loop(0, end, lambda i, now: self.pick(instance, now, picks[i]), state)

    @matmul_precision()
    def end_day(self, instance: InstanceT, state: StateT, chance: Array) -> tuple[StateT, Array]:
        """The next day's state and today's reward. After the last day nothing changes."""
        next_state, reward = self.apply_night(instance, state, chance)
        running = state.day < self.horizon
        next_state = select(running, next_state.replace(day=state.day + 1), state)
        return next_state, jnp.where(running, reward, 0.0)


def picks_end(picks: Array) -> Array:
    """The index after the last entry that is not NO_PICK."""
    return jnp.max(jnp.where(picks != NO_PICK, jnp.arange(picks.size) + 1, 0))


def select(condition: Array, if_true: StateT, if_false: StateT) -> StateT:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), if_true, if_false)
