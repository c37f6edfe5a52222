"""A problem as the flat agents see it: each step picks a node, or ends the day."""

import abc
import functools

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.base import NO_PICK, Env, Instance, Instances, State, select
from envs.support.batching import map_batch
from goalzero.baselines.config import AgentConfig
from goalzero.learning.replay import Replay, Tree, at
from goalzero.learning.self_play import draw_worlds
from goalzero.learning.training import EpochKeys, Metrics, ReplayAgent, TrainState, budgets_by_day

END_DAY = NO_PICK  # as an index it is the last, so arrays over actions are [N + 1]


Notes = dict[str, Array]  # what an agent wants to remember of a decision


class Steps(struct.PyTreeNode):
    """A game, or a stretch of one. Arrays are [steps]; those after the last day are padding."""

    instance_key: Array
    states: State  # before each step
    actions: Array
    rewards: Array
    notes: Notes


def legal_actions(env: Env, instance: Instance, state: State) -> Array:
    """[N + 1]"""
    return jnp.append(env.legal(instance, state), True)


def take_step(
    env: Env, instance: Instance, chance: Array, state: State, action: Array
) -> tuple[State, Array]:
    """The next state, and a dense reward: the change in what has been earned or is in hand.

    In hand is what the day would bring if it ended now, on the episode's own chance. Over a game
    these rewards add up to the return, less what a first day without picks would bring.
    """
    morning, in_hand = env.end_day(instance, state, chance)
    following = select(action == END_DAY, morning, env.pick(instance, state, action))
    gain = env.end_day(instance, following, chance)[1] - jnp.where(action == END_DAY, 0, in_hand)
    return following, gain


class StepAgent(ReplayAgent[AgentConfig]):
    """Plays step by step, and keeps the latest `low.replay_picks` steps."""

    @abc.abstractmethod
    def _explore(
        self, state: TrainState, key: Array, instances: Instance, states: State, notes: Notes
    ) -> tuple[Array, Notes]:
        """Each game's action and notes, given the notes of its step before."""

    def _blank_notes(self) -> Notes:
        return {}

    def _most_steps(self, instance: Instance) -> int:
        return self.env.max_picks(instance) + self.env.horizon

    def _empty_replay(self, key: Array, instance: Instance) -> Replay:
        length = self._most_steps(instance)
        step = (self.env.reset(instance), jnp.int32(0), jnp.float32(0), self._blank_notes())
        capacity = max(self.config.low.replay_picks // length, self.config.train.games)
        return Replay.empty(Steps(key, *repeat(step, length)), capacity)

    def _play(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        env, count = self.env, self.config.train.games
        keys, instances, chances, key = draw_worlds(env, source, EpochKeys.of(state).play, count)

        def step(carry: tuple[State, Notes], key: Array) -> tuple[tuple, tuple]:
            actions, notes = self._explore(state, key, instances, *carry)
            states, rewards = map_batch(
                lambda *game: take_step(env, *game), instances, chances, carry[0], actions
            )
            return (states, notes), (carry[0], actions, rewards, notes)

        first = jax.vmap(env.reset)(instances)
        start = (first, repeat(self._blank_notes(), count))
        step_keys = jax.random.split(key, self._most_steps(at(instances, 0)))
        steps = jax.lax.scan(step, start, step_keys)[1]
        games = Steps(keys, *jax.tree.map(lambda leaf: leaf.swapaxes(0, 1), steps))
        idle_reward = jax.vmap(env.end_day)(instances, first, chances)[1]
        count_by_day = functools.partial(jnp.bincount, length=env.horizon)
        picks = jax.vmap(count_by_day)(games.states.day, 1.0 * (games.actions != END_DAY))
        return state.replace(replay=state.replay.add(games)), budgets_by_day(picks) | {
            "train/return": (idle_reward + games.rewards.sum(axis=1)).mean(),
            "train/picks": (games.actions != END_DAY).sum(axis=1).mean(),
        }

    def _sample(
        self, replay: Replay, source: Instances, key: Array, length: int
    ) -> tuple[Instance, Steps, Array]:
        """An instance, `length` steps from a random one of a game, and which are inside it."""
        game_key, step_key = jax.random.split(key)
        game = replay.sample_game(game_key, replay.capacity)
        played = jnp.sum(game.states.day < self.env.horizon)
        indices = jax.random.randint(step_key, (), 0, played) + jnp.arange(length)
        chosen, inside = jnp.minimum(indices, played - 1), indices < played
        states, actions, rewards, notes = at(
            (game.states, game.actions, game.rewards, game.notes), chosen
        )
        stretch = Steps(game.instance_key, states, actions, rewards * inside, notes)
        return source.draw(game.instance_key), stretch, inside


def repeat(tree: Tree, count: int) -> Tree:
    return jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, (count, *jnp.shape(leaf))), tree)
