"""The work that `rollout-search` saves on a large instance.

A decision's time goes into passes of the networks over all N nodes: one for each pick, and one for
each rollout. Before the first decision, the default scale of returns takes N² work for each pick.
"""

import dataclasses
import math

from jax import Array

from envs import derived
from envs.base import Env, State
from goalzero.core.agent import Search
from goalzero.rollout.lots import pick_in_lots
from goalzero.rollout.search import Rollouts

_LOT_PER_COARSENESS = 8


@dataclasses.dataclass(frozen=True)
class CoarseRollouts(Rollouts):
    coarseness: int  # The number of nodes over `shortcuts_above`, rounded up. It is at least 2.

    @property
    def return_scale(self) -> float:
        env = self.env
        if type(env).return_scale is not Env.return_scale:
            return super().return_scale
        return derived.return_scale(env, env.greedy_scores, env.instances, self.coarseness)

    def picks(self, state: State, subgoal: Array, budget: Array) -> Array:
        if self.low_level.opens_by_rank or self.config.low.sees_budget:
            return super().picks(state, subgoal, budget)

        def values(now: State) -> Array:
            return self.low_level.values(self.instance, now, subgoal, budget)

        largest_lot = _LOT_PER_COARSENESS * (self.coarseness - 1)
        return pick_in_lots(self.env, self.instance, state, budget, values, largest_lot)

    def search(
        self, key: Array, state: State, prior: Array, explore: bool = False
    ) -> tuple[Search, Array]:
        """In play, fewer rollouts compare half as many plans.

        Self-play keeps all its rollouts, since the networks learn from their result.
        """
        if explore:
            return super().search(key, state, prior, explore)
        full = self.config.search
        plans = math.ceil(full.considered / 2)
        fewest = min(2 * plans, full.simulations)
        simulations = max(full.simulations // (2 * self.coarseness), fewest)
        # Each rollout counts for more, so that the prior does not outweigh them all.
        value_nats = full.value_nats * full.simulations / simulations
        coarse = dataclasses.replace(
            full, considered=plans, simulations=simulations, value_nats=value_nats
        )
        fewer = dataclasses.replace(self, config=dataclasses.replace(self.config, search=coarse))
        return Rollouts.search(fewer, key, state, prior)
