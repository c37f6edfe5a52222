"""A problem as the flat agents see it: each step picks a node, or ends the day."""

import abc
import functools
from typing import TypeVar

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.base import NO_PICK, Env, Instance, Instances, State, select
from envs.support.batching import map_batch
from goalzero.baselines.config import DirectorConfig, FlatDqnConfig, FlatMuZeroConfig
from goalzero.core.agent import Metrics
from goalzero.core.replay import Replay, at, repeat
from goalzero.core.self_play import budgets_by_day, draw_worlds
from goalzero.core.training import EpochKeys, ReplayAgent, TrainState

END_DAY = NO_PICK  # As an index it is the last, so arrays over actions are [N + 1].

Notes = dict[str, Array]  # What an agent wants to remember of a decision.
ConfigT = TypeVar("ConfigT", bound=FlatDqnConfig | FlatMuZeroConfig | DirectorConfig)


class Steps(struct.PyTreeNode):
    """A game, or a stretch of one. Arrays are [steps]; those after the last day are padding."""

    instance_key: Array
    states: State  # The state before each step.
    actions: Array
    rewards: Array
    notes: Notes


def legal_actions(env: Env, instance: Instance, state: State) -> Array:
    """[N + 1] The legal nodes, and then the end of the day, which is always legal."""
    return jnp.append(env.legal(instance, state), True)


def advance_clock(clock: State, picking: Array) -> State:
    """The day and the budget after a step, which either picks a node or ends the day."""
    day = jnp.where(picking, clock.day, clock.day + 1)
    return State(day, jnp.where(picking, clock.budget_left - 1, clock.budget_left))


def take_step(
    env: Env, instance: Instance, chance: Array, state: State, action: Array
) -> tuple[State, Array]:
    """The next state, and a dense reward: the change in what has been earned or is in hand.

    In hand is what the day would bring if it ended now, on the episode's own chance. Over a game
    these rewards add up to the return, less what a first day without picks would bring.
    """
    tomorrow, in_hand = env.end_day(instance, state, chance)
    following = select(action == END_DAY, tomorrow, env.pick(instance, state, action))
    gain = env.end_day(instance, following, chance)[1] - jnp.where(action == END_DAY, 0, in_hand)
    return following, gain


class StepAgent(ReplayAgent[ConfigT]):
    """An agent that plays step by step, and keeps the latest `low.replay_picks` steps."""

    @abc.abstractmethod
    def _explore(
        self, training: TrainState, key: Array, instances: Instance, states: State, notes: Notes
    ) -> tuple[Array, Notes]:
        """Each game's action and notes, given the notes of its previous step."""

    def _blank_notes(self) -> Notes:
        return {}

    def _most_steps(self, instance: Instance) -> int:
        return self.env.max_picks(instance) + self.env.horizon

    def empty_replay(self, key: Array, instance: Instance) -> Replay:
        length = self._most_steps(instance)
        step = (self.env.reset(instance), jnp.int32(0), jnp.float32(0), self._blank_notes())
        capacity = max(self.config.low.replay_picks // length, self.config.train.games)
        return Replay.empty(Steps(key, *repeat(step, length)), capacity)

    def collect(self, training: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        env, count = self.env, self.config.train.games
        worlds, key = draw_worlds(env, source, EpochKeys.of(training).play, count)
        keys, instances, chances = worlds

        def step(carry: tuple[State, Notes], key: Array) -> tuple[tuple, tuple]:
            actions, notes = self._explore(training, key, instances, *carry)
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
        picks = jax.vmap(count_by_day)(games.states.day, (games.actions != END_DAY).astype(float))
        return training.replace(replay=training.replay.add(games)), budgets_by_day(picks) | {
            "train/return": (idle_reward + games.rewards.sum(axis=1)).mean(),
            "train/picks": (games.actions != END_DAY).sum(axis=1).mean(),
        }

    def _sample(
        self, replay: Replay, source: Instances, key: Array, length: int
    ) -> tuple[Instance, Steps, Array]:
        """An instance, `length` steps from a random point of its game, and which are inside it."""
        game_key, step_key = jax.random.split(key)
        game = replay.sample_game(game_key)
        played = jnp.sum(game.states.day < self.env.horizon)
        indices = jax.random.randint(step_key, (), 0, played) + jnp.arange(length)
        chosen, inside = jnp.minimum(indices, played - 1), indices < played
        states, actions, rewards, notes = at(
            (game.states, game.actions, game.rewards, game.notes), chosen
        )
        stretch = Steps(game.instance_key, states, actions, rewards * inside, notes)
        return source.draw(game.instance_key), stretch, inside
