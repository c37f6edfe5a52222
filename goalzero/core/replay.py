"""Games on the device. Both levels learn from the one buffer.

A game holds its instance's key and the state at the start of each day. The states between picks are
played again when they are sampled, so a game's size grows with T·N, and not with K·N or the arcs.
"""

from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.base import NO_PICK, Env, Instance, Instances, State

Games = Any  # `Game`s, or any trees that have `rewards`, stacked on a leading axis.
Tree = TypeVar("Tree")


class Decision(struct.PyTreeNode):
    """What the high level chose for one day. An agent's subclass adds what it learns from."""

    subgoal: Array
    budget: Array


class Game(struct.PyTreeNode):
    instance_key: Array
    states: State  # [T] The state at the start of each day.
    decisions: Any  # [T] The agent's kind of `Decision`.
    durations: Array  # [T] The number of picks made.
    rewards: Array  # [T] Each is discounted inside its day.
    picks: Array  # [max_picks] Those of the whole game, padded with NO_PICK.
    pick_rewards: Array  # [max_picks]


class Pick(struct.PyTreeNode):
    """One primitive step."""

    state: State  # The state before the pick.
    node: Array
    reward: Array
    subgoal: Array
    picks_left: Array  # What the day's budget still allows, this pick included.
    made: Array  # False past the game's last pick.


class Replay(struct.PyTreeNode):
    """A ring buffer of games."""

    games: Games
    added: Array  # [] The number of games ever added.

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

    def sample_game(self, key: Array, latest: int | None = None) -> Any:
        """One of the games that are held, or of the `latest` of them, uniformly."""
        held = jnp.minimum(self.added, min(latest or self.capacity, self.capacity))
        slot = (self.added - 1 - jax.random.randint(key, (), 0, held)) % self.capacity
        return at(self.games, slot)

    def sample_day(
        self, key: Array, source: Instances, latest: int | None = None
    ) -> tuple[Instance, Game, Array]:
        """A game's instance, the game, and one of its days."""
        game_key, day_key = jax.random.split(key)
        game = self.sample_game(game_key, latest)
        day = jax.random.randint(day_key, (), 0, game.durations.size)
        return source.draw(game.instance_key), game, day


def at(tree: Tree, index: object) -> Tree:
    """Indexes every leaf."""
    return jax.tree.map(lambda leaf: leaf[index], tree)


def repeat(tree: Tree, count: int) -> Tree:
    """Gives every leaf a leading axis of `count` copies."""
    return jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, (count, *jnp.shape(leaf))), tree)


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
        at(game.states, day),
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
