"""Problems in which each node is a small Markov chain of levels, and their exact planner."""

import abc
import itertools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from envs import NO_PICK, Env, InputError, Policy, State, settings
from envs.rules import Instance

LEVELS = 3
_MOST_NODES = 7  # The work of the exact planner grows sixfold with each node.


class LevelsState(State):
    levels: Array  # [N] Each node's level at the start of the day.
    picked: Array  # [N] Whether each node was picked today.


@settings
class Levels(Env[Instance, LevelsState]):
    """A pick resets a node to level 0, and each night the levels move at random."""

    yardstick = "optimal"

    @abc.abstractmethod
    def first_levels(self, instance: Instance) -> Array:
        """[N] Each node's level on the first day."""

    @abc.abstractmethod
    def transitions(self, instance: Instance) -> Array:
        """[N, LEVELS, LEVELS] Each node's matrix of transition probabilities."""

    @abc.abstractmethod
    def pickable(self, levels: Array) -> Array:
        """[N] Whether a node at each of these levels can be picked."""

    @abc.abstractmethod
    def day_reward(self, instance: Instance, levels: Array, picked: Array) -> Array:
        """[] A day's reward, given the levels at its start and the nodes picked, both [N]."""

    def reset(self, instance: Instance) -> LevelsState:
        levels = self.first_levels(instance)
        return LevelsState(
            jnp.int32(0), jnp.int32(self.budget), levels, jnp.zeros(levels.size, bool)
        )

    def draw_chance(self, key: Array, instance: Instance) -> Array:
        return jax.random.uniform(key, (self.horizon, len(self.transitions(instance))))

    def available(self, instance: Instance, state: LevelsState) -> Array:
        return self.pickable(state.levels) & ~state.picked

    def apply_pick(self, instance: Instance, state: LevelsState, node: Array) -> LevelsState:
        return state.replace(picked=state.picked.at[node].set(True))

    def apply_night(
        self, instance: Instance, state: LevelsState, chance: Array
    ) -> tuple[LevelsState, Array]:
        afterstate = jnp.where(state.picked, 0, state.levels)
        odds = self.transitions(instance)[jnp.arange(afterstate.size), afterstate]
        levels = jnp.sum(chance[state.day][:, None] >= odds.cumsum(axis=1)[:, :-1], axis=1)
        next_state = state.replace(levels=levels, picked=jnp.zeros_like(state.picked))
        return next_state, self.day_reward(instance, state.levels, state.picked)

    def planners(self) -> dict[str, Policy]:
        return {"optimal": self._optimal}

    def _optimal(self, key: Array, instance: Instance, state: LevelsState) -> Array:
        """Dynamic programming over the day, the budget left and every node's level."""
        size = state.levels.size
        if size > _MOST_NODES:
            raise InputError(f"the exact planner takes at most {_MOST_NODES} nodes, not {size}")
        states = np.array(list(itertools.product(range(LEVELS), repeat=size)))
        moves = np.array(list(itertools.product((False, True), repeat=size)))
        moves = moves[moves.sum(axis=1) <= self.budget]
        strides = LEVELS ** np.arange(size)[::-1]  # `levels @ strides` is a state's index.
        afterstates = np.where(moves, 0, states[:, None]) @ strides
        left = np.arange(self.budget + 1) - moves.sum(axis=1)[:, None]

        def reward(levels: Array, move: Array) -> Array:
            allowed = jnp.all(self.pickable(levels) | ~move)
            return jnp.where(allowed, self.day_reward(instance, levels, move), -jnp.inf)

        rewards = jax.vmap(jax.vmap(reward, (None, 0)), (0, None))(jnp.asarray(states), moves)

        def move_values(tomorrow: Array) -> Array:
            """[states, moves, budgets] Each move's value, given tomorrow's [states, budgets]."""
            expected = tomorrow.reshape(*[LEVELS] * size, -1)
            for node, odds in enumerate(self.transitions(instance)):
                moved = jnp.tensordot(odds, expected, (1, node), precision="highest")
                expected = jnp.moveaxis(moved, 0, node)
            later = expected.reshape(tomorrow.shape)[jnp.asarray(afterstates)]
            later = jnp.take_along_axis(later, left[None], axis=2)
            return jnp.where(left >= 0, rewards[..., None] + later, -jnp.inf)

        tomorrow = jax.lax.fori_loop(
            1,
            self.days_left(state),
            lambda _, later: move_values(later).max(axis=1),
            jnp.zeros((len(states), self.budget + 1)),
        )
        best = jnp.argmax(move_values(tomorrow)[state.levels @ strides, :, state.budget_left])
        move = jnp.asarray(moves)[best]
        return jnp.flatnonzero(move, size=self.max_picks(instance), fill_value=NO_PICK)
