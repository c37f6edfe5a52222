"""The control `even-learned`: GoalZero's low level under even budgets, with no high level."""

import jax
import optax
from jax import Array

from envs.base import Instance, State
from goalzero.baselines.config import EvenLearnedConfig
from goalzero.core.agent import Metrics, Phase, Weights
from goalzero.core.encoder import Subgoals
from goalzero.core.hierarchical import HierarchicalAgent
from goalzero.core.replay import Decision
from goalzero.core.training import TrainState
from goalzero.paper.budget import even_subgoal


class EvenLearned(HierarchicalAgent[EvenLearnedConfig]):
    config_type = EvenLearnedConfig

    def high_network(self) -> Subgoals:
        return Subgoals(self.config)

    @property
    def phases(self) -> list[Phase]:
        return [self.collect, self.train_low]

    def optimiser(self, level: str) -> optax.GradientTransformation:
        """The subgoals' embeddings stay as they were drawn."""
        return optax.set_to_zero() if level == "high" else super().optimiser(level)

    def even_subgoal(self) -> Array:
        return even_subgoal(self.config.budget, self.config.high.subgoals)

    def act(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        return self.act_evenly(weights, key, instance, state)

    def explore(
        self, training: TrainState, key: Array, instances: Instance, states: State
    ) -> tuple[Decision, Metrics]:
        subgoal = self.even_subgoal()
        return jax.vmap(lambda state: Decision(subgoal, self.env.even_budget(state)))(states), {}
