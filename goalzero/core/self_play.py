"""Phase 1 of Algorithm 1: a batch of games, played with exploration."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import NO_PICK, Env, Instance, Instances, State
from envs.support.batching import map_batch
from goalzero.core.agent import Metrics
from goalzero.core.low_level import EpsilonGreedy, LowLevel
from goalzero.core.replay import Decision, Game, repeat

_MOST_DAYS_SHOWN = 30


class Worlds(NamedTuple):
    """A batch of instances, each with the hidden chance of one episode."""

    instance_keys: Array
    instances: Instance
    chances: Array


def draw_worlds(env: Env, source: Instances, key: Array, count: int) -> tuple[Worlds, Array]:
    """New worlds, and a key to play them with."""
    instance_key, chance_key, play_key = jax.random.split(key, 3)
    instance_keys = jax.random.split(instance_key, count)
    instances = jax.vmap(source.draw)(instance_keys)
    chances = jax.vmap(env.draw_chance)(jax.random.split(chance_key, count), instances)
    return Worlds(instance_keys, instances, chances), play_key


def self_play(
    decide: Callable[[Array, Instance, State], tuple[Decision, Metrics]],
    low_level: LowLevel,
    worlds: Worlds,
    key: Array,
    *,
    epsilon: Array,
    discount: float,
) -> tuple[Game, Metrics]:
    """Plays a game in each world. The games run in step, so a day's searches are one batch.

    `decide` takes a key and all the games' instances and states, and gives their decisions.
    """
    instance_keys, instances, chances = worlds
    env, count = low_level.env, len(instance_keys)

    def play_day(
        key: Array, instance: Instance, chance: Array, state: State, decision: Decision
    ) -> tuple[State, Array, Array, Array]:
        exploration = EpsilonGreedy(key, epsilon)
        picks = low_level.picks(instance, state, decision.subgoal, decision.budget, exploration)
        next_state, reward = env.end_day(instance, env.pick_all(instance, state, picks), chance)
        return next_state, picks, env.pick_rewards(instance, state, picks, chance), reward

    def day(states: State, key: Array) -> tuple[State, tuple]:
        decide_key, pick_key = jax.random.split(key)
        decisions, metrics = decide(decide_key, instances, states)
        keys = jax.random.split(pick_key, count)
        next_states, *outcome = map_batch(play_day, keys, instances, chances, states, decisions)
        return next_states, (states, decisions, *outcome, metrics)

    start = jax.vmap(env.reset)(instances)
    _, (*days, metrics) = jax.lax.scan(day, start, jax.random.split(key, env.horizon))
    record = functools.partial(record_game, discount)
    games = jax.vmap(record, in_axes=(0, 1, 1, 1, 1, 1))(instance_keys, *days)
    metrics = jax.tree.map(jnp.mean, metrics) | budgets_by_day(games.durations)
    return games, metrics | {
        "train/return": days[-1].sum(axis=0).mean(),
        "train/picks": games.durations.sum(axis=1).mean(),
        "train/epsilon": epsilon,
    }


def record_game(
    discount: float,
    instance_key: Array,
    states: State,
    decisions: Decision,
    picks: Array,
    own_rewards: Array,
    rewards: Array,
) -> Game:
    """Packs one game.

    Args:
      picks: [T, max_picks] each day's picks.
      own_rewards: [T, max_picks] the part of the day's reward that each pick brought.
      rewards: [T] each day's whole reward.
    """
    room = picks.shape[1]
    made, order = picks != NO_PICK, jnp.arange(room)
    durations = made.sum(axis=1)
    ends = jnp.cumsum(durations)
    slots = jnp.where(made, (ends - durations)[:, None] + order, room)
    # What no pick of the day brought, such as the spread from older seeds, goes to the latest pick.
    unclaimed = rewards - own_rewards.sum(axis=1)
    latest = jnp.where(ends > 0, ends - 1, room)
    pick_rewards = jnp.zeros(room).at[slots].set(own_rewards, mode="drop")
    day_rewards = own_rewards @ discount**order + unclaimed * discount ** jnp.maximum(
        durations - 1, 0
    )
    return Game(
        instance_key=instance_key,
        states=states,
        decisions=decisions,
        durations=durations,
        rewards=day_rewards,
        picks=jnp.full(room, NO_PICK).at[slots].set(picks, mode="drop"),
        pick_rewards=pick_rewards.at[latest].add(unclaimed, mode="drop"),
    )


def blank_game(env: Env, key: Array, instance: Instance, decision: Decision) -> Game:
    """A game without picks, of the shapes that `self_play` gives."""
    picks = jnp.full(env.max_picks(instance), NO_PICK)
    day = (env.reset(instance), decision, picks, jnp.zeros(picks.shape), jnp.float32(0))
    return record_game(1.0, key, *repeat(day, env.horizon))


def budgets_by_day(picks: Array) -> Metrics:
    """The mean picks of each day, from [games, T]. A long horizon is shown in stretches of days."""
    stretch = math.ceil(picks.shape[1] / _MOST_DAYS_SHOWN)
    firsts = range(0, picks.shape[1], stretch)
    return {f"budget/day_{day + 1:02}": picks[:, day : day + stretch].mean() for day in firsts}
