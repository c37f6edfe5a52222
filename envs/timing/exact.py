"""Exact planning where each node has a level that moves by its own chance each night."""

import abc
import itertools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from envs import NO_PICK, Env, InputError, Policy, State, settings
from envs.rules import Instance

LEVELS = 3
_MOST_NODES = 7  # for the exact planner, whose work grows sixfold with each node


class LevelsState(State):
    levels: Array  # [N] as they were this morning
    picked: Array  # [N] today


@settings
class Levels(Env[Instance, LevelsState]):
    """A pick puts a node at level 0 for the night. Subclasses say what a level is worth."""

    yardstick = "optimal"

    @abc.abstractmethod
    def first_levels(self, instance: Instance) -> Array:
        """[N]"""

    @abc.abstractmethod
    def transitions(self, instance: Instance) -> Array:
        """[N, LEVELS, LEVELS] The chance of each node's next level, for each of tonight's."""

    @abc.abstractmethod
    def pickable(self, levels: Array) -> Array:
        """[N]"""

    @abc.abstractmethod
    def day_reward(self, instance: Instance, levels: Array, picked: Array) -> Array:
        """[] From the morning's levels and the day's picks, both [N]."""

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
        tonight = jnp.where(state.picked, 0, state.levels)
        odds = self.transitions(instance)[jnp.arange(tonight.size), tonight]
        levels = jnp.sum(chance[state.day][:, None] >= odds.cumsum(axis=1)[:, :-1], axis=1)
        morning = state.replace(levels=levels, picked=jnp.zeros_like(state.picked))
        return morning, self.day_reward(instance, state.levels, state.picked)

    def planners(self) -> dict[str, Policy]:
        return {"optimal": self._optimal}

    def _optimal(self, key: Array, instance: Instance, state: LevelsState) -> Array:
        """Dynamic programming over the day, the budget left and every node's level."""
        size = state.levels.size
        if size > _MOST_NODES:
            raise InputError(f"the exact planner takes at most {_MOST_NODES} nodes, not {size}")
        mornings = np.array(list(itertools.product(range(LEVELS), repeat=size)))
        moves = np.array(list(itertools.product((False, True), repeat=size)))
        moves = moves[moves.sum(axis=1) <= self.budget]
        place = LEVELS ** np.arange(size)[::-1]
        evenings = np.where(moves, 0, mornings[:, None]) @ place
        left = np.arange(self.budget + 1) - moves.sum(axis=1)[:, None]

        def reward(levels: Array, move: Array) -> Array:
            allowed = jnp.all(self.pickable(levels) | ~move)
            return jnp.where(allowed, self.day_reward(instance, levels, move), -jnp.inf)

        rewards = jax.vmap(jax.vmap(reward, (None, 0)), (0, None))(jnp.asarray(mornings), moves)

        def move_values(tomorrow: Array) -> Array:
            """[mornings, moves, budgets], from tomorrow's values [mornings, budgets]."""
            expected = tomorrow.reshape(*[LEVELS] * size, -1)
            for node, odds in enumerate(self.transitions(instance)):
                moved = jnp.tensordot(odds, expected, (1, node), precision="highest")
                expected = jnp.moveaxis(moved, 0, node)
            later = expected.reshape(tomorrow.shape)[jnp.asarray(evenings)]
            later = jnp.take_along_axis(later, left[None], axis=2)
            return jnp.where(left >= 0, rewards[..., None] + later, -jnp.inf)

        tomorrow = jax.lax.fori_loop(
            1,
            self.days_left(state),
            lambda _, later: move_values(later).max(axis=1),
            jnp.zeros((len(mornings), self.budget + 1)),
        )
        best = jnp.argmax(move_values(tomorrow)[state.levels @ place, :, state.budget_left])
        move = jnp.asarray(moves)[best]
        return jnp.flatnonzero(move, size=self.max_picks(instance), fill_value=NO_PICK)
