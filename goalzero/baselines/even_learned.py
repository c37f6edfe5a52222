"""The control `even-learned`: GoalZero's low level under even budgets, with no high level."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
import optax
from jax import Array

from envs.base import Instance, State
from goalzero.baselines.config import EvenLearnedConfig, SubgoalsConfig
from goalzero.core.agent import Metrics, Phase, Weights
from goalzero.core.encoder import embedding_table
from goalzero.core.hierarchical import HierarchicalAgent
from goalzero.core.replay import Decision
from goalzero.core.training import TrainState
from goalzero.paper.budget import even_subgoal


class Subgoals(nn.Module):
    """The subgoals' embeddings, which stay as they were drawn."""

    config: SubgoalsConfig

    def setup(self) -> None:
        self.embeddings = embedding_table(self, self.config.subgoals, self.config.subgoal_size)

    def __call__(self, graph: jraph.GraphsTuple) -> Array:
        return self.embeddings

    def embed(self, subgoal: Array) -> Array:
        return jnp.asarray(self.embeddings)[subgoal]


class EvenLearned(HierarchicalAgent[EvenLearnedConfig]):
    config_type = EvenLearnedConfig

    def high_network(self) -> Subgoals:
        return Subgoals(self.config.high)

    @property
    def phases(self) -> list[Phase]:
        return [self.collect, self.train_low]

    def optimiser(self, level: str) -> optax.GradientTransformation:
        return optax.set_to_zero() if level == "high" else super().optimiser(level)

    def even_subgoal(self) -> Array:
        return even_subgoal(self.config.budget, self.config.high.subgoals)

    def decide(self, weights: Weights, key: Array, instance: Instance, state: State) -> Decision:
        return self.even_decision(state)

    def explore(
        self, training: TrainState, key: Array, instances: Instance, states: State
    ) -> tuple[Decision, Metrics]:
        return jax.vmap(self.even_decision)(states), {}
