"""The agent `budget-schedule`, which `tuned` chooses for AIM and SOP."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.base import Instance, Instances, State
from envs.support.batching import map_batch
from goalzero.core.agent import Metrics, Phase, Weights
from goalzero.core.replay import Decision
from goalzero.core.self_play import Worlds
from goalzero.core.training import EpochKeys, TrainState
from goalzero.rollout.base import RolloutAgent, SearchTarget
from goalzero.rollout.config import BudgetScheduleConfig
from goalzero.rollout.schedule import PARAMETERS, AntitheticES, scheduled_budget


class ScheduleWeights(Weights):
    schedule: Array = struct.field(kw_only=True)


class ScheduleState(TrainState):
    schedule: Array

    @property
    def weights(self) -> ScheduleWeights:
        return ScheduleWeights(**vars(super().weights), schedule=self.schedule)


class BudgetSchedule(RolloutAgent[BudgetScheduleConfig]):
    """An evolution strategy learns how to spread the budget, and self-play follows that schedule.

    This suits problems in which moving a pick to another day changes the return by less than a
    learned value's error. If `search.considered` is above 1, the agent also compares the plans
    nearest to its schedule when it plays.
    """

    config_type = BudgetScheduleConfig
    weights_type = ScheduleWeights

    def init_weights(self, key: Array, instance: Instance) -> ScheduleWeights:
        weights = super().init_weights(key, instance)
        return ScheduleWeights(**vars(weights), schedule=jnp.zeros(len(PARAMETERS)))

    def init(self, key: Array, source: Instances) -> ScheduleState:
        return ScheduleState(**vars(super().init(key, source)), schedule=jnp.zeros(len(PARAMETERS)))

    def starting_from(self, training: TrainState, weights: Any) -> TrainState:
        return super().starting_from(training, weights).replace(schedule=weights.schedule)

    @property
    def phases(self) -> list[Phase]:
        return super().phases if self.config.needs_values else [self.collect, self.train_low]

    def prior(self, weights: ScheduleWeights, instance: Instance, state: State) -> Array:
        """It peaks at the schedule's budget, which the search leaves only for a large gain."""
        budgets = jnp.arange(self.env.max_picks(instance) + 1)
        most = self.most_picks(instance, state)
        gaps = budgets - jnp.minimum(scheduled_budget(self.env, weights.schedule, state), most)
        prior = jnp.where(budgets <= most, 1 / (1 + gaps**2), 0)
        # A day without picks is the same under every subgoal, so only the last one offers it.
        prior = jnp.tile(prior, (self.config.high.subgoals, 1)).at[:-1, 0].set(0)
        return prior / prior.sum()

    def training_worlds(self, source: Instances, key: Array) -> tuple[Worlds, Array]:
        return self.twin_worlds(source, key)

    def explore(
        self, training: Any, key: Array, instances: Instance, states: State
    ) -> tuple[Decision, Metrics]:
        """Each game plays its perturbed schedule, but the value is that of the agent's own."""

        def one_game(schedule: Array, instance: Instance, state: State) -> Decision:
            subgoal, played = self.even_subgoal(), scheduled_budget(self.env, schedule, state)
            if not self.config.needs_values:
                return Decision(subgoal, played)
            own = scheduled_budget(self.env, training.schedule, state)
            afterstate = self.rollouts(training.weights, instance).afterstate(state, subgoal, own)
            return SearchTarget(subgoal, played, subgoal, own, afterstate)

        return map_batch(one_game, self._strategy(training).perturbed(), instances, states), {}

    def blank_decision(self, instance: Instance) -> Decision:
        if self.config.needs_values:
            return super().blank_decision(instance)
        return Decision(jnp.int32(0), jnp.int32(0))

    def collect(self, training: Any, source: Instances) -> tuple[TrainState, Metrics]:
        games, metrics = self.play_games(training, source)
        schedule = self._strategy(training).improved(games.rewards.sum(axis=1))
        metrics |= {f"schedule/{name}": schedule[index] for index, name in enumerate(PARAMETERS)}
        return training.replace(replay=training.replay.add(games), schedule=schedule), metrics

    def _strategy(self, training: ScheduleState) -> AntitheticES:
        key = jax.random.fold_in(EpochKeys.of(training).play, 1)
        return AntitheticES(self.config, training.schedule, training.epoch, key)
