"""A day's picks, with several taken from each pass of the network where that changes little.

A pass over N nodes for each of many picks would make a large instance slow. So the picks of one
pass, called a lot, follow its ranking. The next lot is twice as large if the new pass agrees with
that ranking, and half as large if not. Where each pick changes what is best next, as on a route,
lots stay at one pick.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import NO_PICK, Env, Instance, State


class _Day(NamedTuple):
    state: State
    picks: Array  # [max_picks]
    made: Array  # [] The number of picks so far.


class _Pass(NamedTuple):
    day: _Day
    passes: Array  # [] The number of passes so far.
    lot: Array  # [] The size of the latest lot.
    runners_up: Array  # [largest_lot] The nodes that ranked next after that lot.


def pick_in_lots(
    env: Env,
    instance: Instance,
    state: State,
    budget: Array,
    values: Callable[[State], Array],
    largest_lot: int,
) -> Array:
    """[max_picks] The legal nodes of the highest `values`, which makes one pass and gives [N]."""
    nodes = env.legal(instance, state).size

    def unfinished(latest: _Pass) -> Array:
        # Counting the passes ends the day even if NaN values keep ranking an illegal node first.
        has_budget = (latest.day.made < budget) & (latest.passes < budget)
        return has_budget & env.legal(instance, latest.day.state).any()

    def one_pass(latest: _Pass) -> _Pass:
        now = latest.day.state
        scores = jnp.where(env.legal(instance, now), values(now), -jnp.inf)
        ranking = jax.lax.top_k(scores, min(2 * largest_lot, nodes))[1]
        agrees = jnp.any(latest.runners_up == ranking[0], where=slots < latest.lot)
        lot = jnp.clip(jnp.where(agrees, 2 * latest.lot, latest.lot // 2), 1, largest_lot)

        def pick(rank: Array, day: _Day) -> _Day:
            node = ranking[rank]
            # An earlier pick of the lot may have ruled this one out.
            allowed = env.legal(instance, day.state)[node]
            picks = day.picks.at[day.made].set(jnp.where(allowed, node, NO_PICK))
            return _Day(env.pick(instance, day.state, node), picks, day.made + allowed)

        day = jax.lax.fori_loop(0, jnp.minimum(lot, budget - latest.day.made), pick, latest.day)
        return _Pass(day, latest.passes + 1, lot, ranking[lot + slots])

    slots, zero = jnp.arange(largest_lot), jnp.int32(0)
    morning = _Day(state, jnp.full(env.max_picks(instance), NO_PICK), zero)
    start = _Pass(morning, zero, zero, jnp.full(largest_lot, NO_PICK))
    return jax.lax.while_loop(unfinished, one_pass, start).day.picks
