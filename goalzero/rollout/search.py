"""Search by one-day rollouts under the problem's own rules.

A plan is a subgoal with a budget. The low level makes each plan's picks, which lead to an
afterstate. A rollout draws the night's chance, and adds the value of the next day's state to the
day's reward. Sequential halving drops the worse plans, as at the root of Gumbel MuZero.

The chance of a rollout comes from the policy's own key, and never from the episode.
"""

import dataclasses
import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import NO_PICK, Env, Instance, State
from envs.support.batching import map_batch
from goalzero.core.agent import Search
from goalzero.core.encoder import HighNetwork
from goalzero.core.low_level import LowLevel
from goalzero.core.replay import at
from goalzero.rollout.config import RolloutConfig


class ValueNetwork(HighNetwork):
    """The value of the state at the start of a day."""

    def __call__(self, graph: jraph.GraphsTuple) -> Array:
        """The latent. This also calls the heads, so that `init` makes all the weights."""
        latent = self.encode(graph)
        self.value(latent)
        return latent


class _Standings(NamedTuple):
    """Where sequential halving stands. Each array is [plans]."""

    order: Array  # The best plan comes first.
    visits: Array
    totals: Array  # The sums of the sampled returns.


@dataclasses.dataclass(frozen=True)
class Rollouts:
    """Rollouts on one instance, under one set of weights."""

    env: Env
    config: RolloutConfig
    network: ValueNetwork  # It is bound to its weights.
    low_level: LowLevel
    instance: Instance

    @property
    def return_scale(self) -> float:
        return self.env.return_scale(self.instance)

    @property
    def unit(self) -> float:
        """The return that the value head counts as 1."""
        return self.config.high.reward_unit * self.return_scale

    def encode(self, state: State) -> Array:
        return self.network.encode(self.env.observe(self.instance, state))

    def picks(self, state: State, subgoal: Array, budget: Array) -> Array:
        return self.low_level.picks(self.instance, state, subgoal, budget)

    def afterstate(self, state: State, subgoal: Array, budget: Array) -> State:
        return self.env.pick_all(self.instance, state, self.picks(state, subgoal, budget))

    def sampled_return(self, afterstate: State, key: Array) -> Array:
        """One rollout: the day's reward plus the next state's value, in the value head's unit."""
        env, instance = self.env, self.instance
        state, reward = env.end_day(instance, afterstate, env.draw_chance(key, instance))
        value = jnp.where(env.days_left(state) > 0, self.network.value(self.encode(state)), 0.0)
        return reward / self.unit + self.config.train.discount * value

    def search(
        self, key: Array, state: State, prior: Array, explore: bool = False
    ) -> tuple[Search, Array]:
        """Compares the likeliest plans of the `prior` [subgoals, budgets], or a sample from it.

        It also returns the picks of each plan.
        """
        config = self.config.search
        noise_key, rollout_key = jax.random.split(key)
        logits = jnp.log(prior)
        if explore:
            logits += jax.random.gumbel(noise_key, prior.shape)
        count = min(config.considered, config.simulations, prior.size)
        logits, plans = jax.lax.top_k(logits.ravel(), count)
        subgoals, budgets = jnp.unravel_index(plans, prior.shape)
        budgets = jnp.minimum(budgets, state.budget_left)
        picks = self._picks_of_each(state, subgoals, budgets)
        afterstates = jax.vmap(self.env.pick_all, (None, None, 0))(self.instance, state, picks)
        order, visits, totals = self._sequential_halving(rollout_key, logits, afterstates)
        values = self.unit * totals / jnp.maximum(visits, 1)
        return Search(subgoals, prior.ravel()[plans], visits, values, budgets, order[0]), picks

    def _picks_of_each(self, state: State, subgoals: Array, budgets: Array) -> Array:
        picks_of = functools.partial(self.picks, state)
        if self.config.low.sees_budget:
            return map_batch(picks_of, subgoals, budgets)

        # The picks do not depend on the budget, so a subgoal's longest plan holds all its others.
        def longest_plan(subgoal: Array) -> Array:
            return picks_of(subgoal, jnp.max(jnp.where(subgoals == subgoal, budgets, 0)))

        picks = map_batch(longest_plan, jnp.arange(self.config.high.subgoals))[subgoals]
        return jnp.where(jnp.arange(picks.shape[1]) < budgets[:, None], picks, NO_PICK)

    def _sequential_halving(self, key: Array, logits: Array, afterstates: State) -> _Standings:
        """All the plans of a round meet the same chance, so luck cancels in their differences."""
        config, count = self.config.search, logits.size
        start = _Standings(jnp.arange(count), jnp.zeros(count, int), jnp.zeros(count))
        if count == 1:
            return start
        rounds = min((count - 1).bit_length(), config.simulations // count)
        slots = jnp.arange(config.simulations // rounds)

        def one_round(before: _Standings, index: Array) -> tuple[_Standings, None]:
            survivors = jnp.maximum(((count - 1) >> index) + 1, 2)
            survivors = jnp.minimum(survivors, jnp.sum(logits > -jnp.inf))
            # The survivors take the round's simulations in turn. An incomplete turn does not count.
            plans, turns = before.order[slots % survivors], slots // survivors
            counted = turns < slots.size // survivors
            keys = jax.vmap(jax.random.fold_in, (None, 0))(key, index * slots.size + turns)
            returns = jax.vmap(self.sampled_return)(at(afterstates, plans), keys)
            visits = before.visits.at[plans].add(counted.astype(int))
            totals = before.totals.at[plans].add(jnp.where(counted, returns, 0))
            scores = jnp.where(
                visits == visits.max(), logits + config.value_nats * totals, -jnp.inf
            )
            return _Standings(jnp.argsort(-scores), visits, totals), None

        return jax.lax.scan(one_round, start, jnp.arange(rounds))[0]
