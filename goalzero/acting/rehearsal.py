"""Search that rehearses a day under the problem's own rules (`search.kind=rehearsal`).

A *plan* is a subgoal with a budget. The low level makes each plan's picks, nights are drawn to
follow them, and the value head judges the mornings after. Plans are dropped by sequential halving,
as at the root of Gumbel MuZero. The nights come from the policy's own key, never from the episode.
"""

import dataclasses
import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import NO_PICK, Env, Instance, State
from envs.support.batching import map_batch
from goalzero.acting.decisions import LowLevel, Search, budget_logits, execute
from goalzero.acting.pace import paced_budget
from goalzero.networks.world_model import WorldModel


@dataclasses.dataclass(frozen=True)
class Rehearsal:
    env: Env
    model: WorldModel  # bound to its weights
    low_level: Callable[[Array], LowLevel]  # takes a subgoal
    instance: Instance

    @property
    def unit(self) -> float:
        """Of the value head."""
        return self.model.config.high.reward_unit * self.env.return_scale(self.instance)

    def search(self, key: Array, state: State, explore: bool = False) -> tuple[Search, Array]:
        """The plans that were considered, and each one's picks."""
        config = self.model.config
        noise_key, nights_key = jax.random.split(key)
        chances = self._near_pace(state) if config.learns_pace else self.plan_chances(state)
        logits = jnp.log(chances) + explore * jax.random.gumbel(noise_key, chances.shape)
        count = min(config.rehearsal.considered, config.search.simulations, chances.size)
        logits, plans = jax.lax.top_k(logits.ravel(), count)
        subgoals, budgets = jnp.unravel_index(plans, chances.shape)
        budgets = jnp.minimum(budgets, state.budget_left)
        picks = self._picks_of_each(state, subgoals, budgets)
        evenings = jax.vmap(self.env.pick_all, (None, None, 0))(self.instance, state, picks)
        chosen, nights, totals = self._halve(nights_key, logits, evenings)
        values = self.unit * totals / jnp.maximum(nights, 1)
        return Search(subgoals, chances.ravel()[plans], nights, values, budgets, chosen), picks

    def plan_logits(self, state: State, latent: Array) -> tuple[Array, Array]:
        """The prior over subgoals, and over each one's budgets, [subgoals, max_picks + 1]."""

        def budgets_of(subgoal: Array) -> Array:
            return budget_logits(self.env, self.model, self.instance, state, latent, subgoal)

        subgoals = jnp.arange(self.model.config.subgoals)
        return self.model.policy_logits(latent), jax.vmap(budgets_of)(subgoals)

    def plan_chances(self, state: State) -> Array:
        """[subgoals, max_picks + 1] The prior. A fixed part of it keeps every plan within reach."""
        subgoal, budget = self.plan_logits(state, self.encode(state))
        learned = jax.nn.softmax(subgoal)[:, None] * jax.nn.softmax(budget)
        sizes, mix = jnp.arange(budget.shape[1]), self.model.config.search.uniform_mix
        most = self._most_picks(state)
        # It favours budgets near the even one, and both extremes.
        gaps = jnp.where((sizes == 0) | (sizes == most), 2, sizes - self.env.even_budget(state))
        fixed = (sizes <= most) / (1 + gaps**2)
        chances = (1 - mix) * learned + mix * fixed / (fixed.sum() * subgoal.size) + 1e-30
        chances *= sizes <= most
        # A day without picks is the same under every subgoal, so only the last one offers it.
        return chances.at[:, 0].set(0).at[-1, 0].set(chances[:, 0].sum())

    def encode(self, state: State) -> Array:
        return self.model.encode(self.env.observe(self.instance, state))

    def night(self, evening: State, key: Array) -> Array:
        """The day's reward and the next morning's value, on one draw of chance, in `unit`s."""
        env = self.env
        morning, reward = env.end_day(self.instance, evening, env.draw_chance(key, self.instance))
        value = jnp.where(env.days_left(morning) > 0, self.model.value(self.encode(morning)), 0.0)
        return reward / self.unit + self.model.config.train.discount * value

    def picks(
        self,
        state: State,
        subgoal: Array,
        budget: Array,
        exploration: tuple[Array, Array] | None = None,
    ) -> Array:
        """[max_picks] One plan's."""
        opening = subgoal if self.model.config.varies_opening else None
        low_level = self.low_level(subgoal)
        return execute(self.env, low_level, self.instance, state, budget, exploration, opening)

    def _most_picks(self, state: State) -> Array:
        return jnp.minimum(self.env.most_picks_today(self.instance, state), state.budget_left)

    def _near_pace(self, state: State) -> Array:
        """Like `plan_chances`. Search leaves the pace only for a gain that outweighs this prior."""
        sizes, most = jnp.arange(self.env.max_picks(self.instance) + 1), self._most_picks(state)
        gaps = sizes - jnp.minimum(paced_budget(self.env, self.model.pace, state), most)
        chances = jnp.tile((sizes <= most) / (1 + gaps**2), (self.model.config.subgoals, 1))
        chances = chances.at[:-1, 0].set(0)
        return chances / chances.sum()

    def _picks_of_each(self, state: State, subgoals: Array, budgets: Array) -> Array:
        if self.model.config.tells_budget:
            return map_batch(functools.partial(self.picks, state), subgoals, budgets)

        def picks_of(subgoal: Array) -> Array:
            most = jnp.max(jnp.where(subgoals == subgoal, budgets, 0))
            return self.picks(state, subgoal, most)

        picks = map_batch(picks_of, jnp.arange(self.model.config.subgoals))[subgoals]
        return jnp.where(jnp.arange(picks.shape[1]) < budgets[:, None], picks, NO_PICK)

    def _halve(self, key: Array, logits: Array, evenings: State) -> tuple[Array, Array, Array]:
        """The best plan, and each one's number of nights and the total of their returns.

        All the plans that are left meet the same nights, so luck cancels in their differences.
        """
        config, count = self.model.config, logits.size
        simulations, nats = config.search.simulations, config.rehearsal.value_nats
        nights, totals = jnp.zeros(count, int), jnp.zeros(count)
        if count == 1:
            return jnp.int32(0), nights, totals
        rounds = min((count - 1).bit_length(), simulations // count)
        slots = jnp.arange(simulations // rounds)

        def one_round(carry: tuple[Array, Array, Array], index: Array) -> tuple[tuple, None]:
            order, nights, totals = carry
            size = jnp.minimum(
                jnp.maximum(((count - 1) >> index) + 1, 2), jnp.sum(logits > -jnp.inf)
            )
            plans, turns = order[slots % size], slots // size
            counted = turns < slots.size // size
            keys = jax.vmap(jax.random.fold_in, (None, 0))(key, index * slots.size + turns)
            returns = jax.vmap(self.night)(jax.tree.map(lambda leaf: leaf[plans], evenings), keys)
            nights, totals = nights.at[plans].add(counted), totals.at[plans].add(counted * returns)
            scores = jnp.where(nights == nights.max(), logits + nats * totals, -jnp.inf)
            return (jnp.argsort(-scores), nights, totals), None

        start = (jnp.arange(count), nights, totals)
        order, nights, totals = jax.lax.scan(one_round, start, jnp.arange(rounds))[0]
        return order[0], nights, totals
