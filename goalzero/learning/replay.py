"""Games on the device. Both levels learn from the one buffer.

A game holds its instance's key and each morning's state. The states between picks are played
again when they are sampled, so a game's size grows with T·N and not with K·N or the arcs.
"""

from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.base import NO_PICK, Env, Instance, State

Games = Any  # `Game`s, or any trees that have `rewards`, stacked on a leading axis
Tree = TypeVar("Tree")


class Choice(struct.PyTreeNode):
    """What the high level chose on one morning."""

    subgoal: Array
    budget: Array


class Lesson(Choice):
    """With the plan that a rehearsal found best, which a detour does not play."""

    best_subgoal: Array
    best_budget: Array
    best_evening: State


class Decision(Choice):
    """With what a learned model is trained on."""

    policy: Array  # [subgoals] from search
    value: Array  # from search, in the problem's units
    summary: Array  # the state's features for shaping
    detour: Array  # true if the subgoal was forced on search, to keep the model informed
    rival: Array  # another subgoal, for the order loss
    rival_duration: Array


class Game(struct.PyTreeNode):
    instance_key: Array
    mornings: State  # [T] states
    decisions: Any  # [T] of one kind of `Choice`
    durations: Array  # [T] picks made
    rewards: Array  # [T] discounted inside the day
    picks: Array  # [max_picks] over the whole game, padded with NO_PICK
    pick_rewards: Array  # [max_picks]


class Pick(struct.PyTreeNode):
    """One primitive step."""

    state: State  # before it
    node: Array
    reward: Array
    subgoal: Array
    picks_left: Array  # what its day's budget still allows, this pick included
    made: Array  # false past the game's last pick


class Replay(struct.PyTreeNode):
    """A ring buffer of games."""

    games: Games
    added: Array  # [] games ever added

    @classmethod
    def empty(cls, like: Any, capacity: int) -> "Replay":
        games = jax.tree.map(lambda leaf: jnp.zeros((capacity, *leaf.shape), leaf.dtype), like)
        return cls(games, jnp.int32(0))

    @property
    def capacity(self) -> int:
        return len(self.games.rewards)

    def add(self, games: Games) -> "Replay":
        count = len(games.rewards)
        slots = (self.added + jnp.arange(count)) % self.capacity
        stored = jax.tree.map(lambda old, new: old.at[slots].set(new), self.games, games)
        return Replay(stored, self.added + count)

    def latest(self, count: int) -> Games:
        return at(self.games, (self.added - 1 - jnp.arange(count)) % self.capacity)

    def sample_game(self, key: Array, latest: int) -> Any:
        """One of the `latest` games, uniformly."""
        held = jnp.minimum(self.added, min(latest, self.capacity))
        slot = (self.added - 1 - jax.random.randint(key, (), 0, held)) % self.capacity
        return at(self.games, slot)


def at(tree: Tree, index: object) -> Tree:
    """Indexes every leaf."""
    return jax.tree.map(lambda leaf: leaf[index], tree)


def sample_pick_index(key: Array, game: Game) -> Array:
    return jax.random.randint(key, (), 0, jnp.maximum(game.durations.sum(), 1))


def recall_pick(env: Env, instance: Instance, game: Game, index: Array) -> Pick:
    """The game's `index`-th pick, with the state in which it was made."""
    ends = jnp.cumsum(game.durations)
    day = jnp.minimum(jnp.sum(ends <= index), ends.size - 1)
    first = ends[day] - game.durations[day]
    state = jax.lax.fori_loop(
        first,
        jnp.minimum(index, ends[day]),
        lambda earlier, now: env.pick(instance, now, game.picks[earlier]),
        at(game.mornings, day),
    )
    made = index < ends[-1]
    return Pick(
        state=state,
        node=jnp.where(made, game.picks[index], NO_PICK),
        reward=jnp.where(made, game.pick_rewards[index], 0.0),
        subgoal=game.decisions.subgoal[day],
        picks_left=game.decisions.budget[day] - (index - first),
        made=made,
    )
