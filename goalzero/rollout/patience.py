"""The low level's loss when subgoals differ in patience.

The first subgoal values a pick by its credit: what it adds if no other pick follows. The last one
also counts what the pick takes from later picks and days, as the value head sees it. So one sells
the best item now, and the other keeps it for a better price. Any others lie between the two.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import NO_PICK, State
from goalzero.core.low_targets import draw_candidates
from goalzero.core.replay import Game, at
from goalzero.rollout.search import Rollouts


def patience_loss(
    online: Rollouts,
    target: Rollouts,
    pick_loss: Callable[..., Array],
    game: Game,
    day: Array,
    keys: Array,
    adds_rest_of_day: bool,
) -> Array:
    """The error of every subgoal's values of a few promising nodes, at one moment of the day.

    With `adds_rest_of_day`, a patient value also counts the day's later picks. It then finds picks
    that only pay together, but values alike all those that are worth making today.
    """
    env, instance, config = online.env, online.instance, online.config
    moment_key, candidate_key, rollout_key = keys
    state = _random_moment(online, game, day, moment_key)
    legal, values = env.legal(instance, state), _values(target, state)
    advantages = values - values.max(axis=1, where=legal, initial=-1e9, keepdims=True)
    nodes = draw_candidates(target.low_level, candidate_key, advantages.max(axis=0), legal)

    # The last afterstate has no new pick, and is the baseline. All meet the same chance.
    afterstates = jax.vmap(env.pick, (None, None, 0))(instance, state, jnp.append(nodes, NO_PICK))
    keys = jax.random.split(rollout_key, config.low.credit_samples)
    each_return = jax.vmap(jax.vmap(target.sampled_return, (None, 0)), (0, None))
    returns = each_return(afterstates, keys).mean(axis=1) * target.unit
    credits = jax.vmap(lambda key: env.credit(key, instance, state, nodes))(keys).mean(axis=0)

    def rest_of_day(afterstate: State) -> Array:
        """The value of the day's other picks is at least 0, since the day can always end."""
        return _values(target, afterstate)[-1].max(where=env.legal(instance, afterstate), initial=0)

    # Dividing by an average pick's return keeps the targets near 1 in any problem's units.
    pick_unit = target.return_scale / env.max_picks(instance)
    patient = (returns[:-1] - returns[-1]) / pick_unit
    if adds_rest_of_day:
        patient += jax.vmap(rest_of_day)(at(afterstates, slice(-1)))
    patience = jnp.linspace(0, 1, config.high.subgoals)[:, None]
    targets = (1 - patience) * credits / pick_unit + patience * patient
    each_loss = jax.vmap(pick_loss, (0, 0, None, None))
    predicted = _values(online, state, nodes)
    return each_loss(predicted, targets, legal[nodes], config.low.level_weight).mean()


def _random_moment(rollouts: Rollouts, game: Game, day: Array, key: Array) -> State:
    """The state after a random number of that day's picks."""
    made = jax.random.randint(key, (), 0, game.durations[day] + 1)
    picks = jnp.roll(game.picks, game.durations[day] - jnp.cumsum(game.durations)[day])
    picks = jnp.where(jnp.arange(picks.size) < made, picks, NO_PICK)
    return rollouts.env.pick_all(rollouts.instance, at(game.states, day), picks)


def _values(rollouts: Rollouts, state: State, *nodes: Array) -> Array:
    """[subgoals, nodes]"""

    def under(subgoal: Array) -> Array:
        return rollouts.low_level.values(rollouts.instance, state, subgoal, jnp.int32(1), *nodes)

    return jax.vmap(under)(jnp.arange(rollouts.config.high.subgoals))
