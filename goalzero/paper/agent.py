"""GoalZero's training loop. Comments that start with "Line" refer to Algorithm 1 of the paper."""

import functools
from collections.abc import Callable
from typing import ClassVar

import jax
import jax.numpy as jnp
import optax
from jax import Array

from envs.base import Instance, Instances, State
from envs.support.batching import map_batch
from goalzero.core.agent import Metrics, Phase, Search, Weights
from goalzero.core.config import AgentConfig
from goalzero.core.hierarchical import HierarchicalAgent
from goalzero.core.layers import Params
from goalzero.core.learner import make_optimiser
from goalzero.core.losses import chordal_distance, entropy
from goalzero.core.replay import Decision, at
from goalzero.core.training import TrainState
from goalzero.paper import budget
from goalzero.paper.config import GoalZeroConfig
from goalzero.paper.high_loss import HighLoss, SearchDecision
from goalzero.paper.search import SearchOutput, tree_search
from goalzero.paper.world_model import BUDGET_HEADS, WorldModel


class GoalZero(HierarchicalAgent[GoalZeroConfig]):
    """The paper's agent: tree search over learned subgoals, in a learned model.

    `init` is lines 1 and 2, and `step` is one pass through lines 4 to 30. The low level and the
    loop over the days of a game (lines 11, 12 and 14) are those of every `HierarchicalAgent`.

    An epoch plays `train.games` games, and then updates each level several times. One buffer of
    games serves as both D_HL and D_LL. It is never empty, so lines 18 and 27 need no test.
    """

    config_type: ClassVar[type[AgentConfig]] = GoalZeroConfig

    def high_network(self) -> WorldModel:
        """h_θ, f_θ, g_θ, m_φ and b_ψ."""
        return WorldModel(self.config)

    @property
    def phases(self) -> list[Phase]:
        return [
            self.collect,  # Lines 4 to 16: each day it calls `explore`, and then the low level.
            self.train_high,  # Lines 17 to 25: it minimises `high_loss`.
            self.train_low,  # Lines 26 to 30: it minimises `low_loss`, which is Eq. 3.
        ]

    # Phase 1: self-play.

    def explore(
        self, training: TrainState, key: Array, instances: Instance, states: State
    ) -> tuple[SearchDecision, Metrics]:
        env, subgoals = self.env, self.config.high.subgoals
        model = self.high_network().bind(training.weights.high)
        return_unit = self._return_unit(at(instances, 0))
        # The third key is unused. Without it, a seed would no longer give its published scores.
        search_key, other_key, _, budget_key = jax.random.split(key, 4)

        # Lines 7 to 9: search from each state's latent, and sample a subgoal from the result.
        latents = map_batch(lambda *game: model.encode(env.observe(*game)), instances, states)
        days_left, progress = env.days_left(states), training.epoch / self.config.train.epochs
        search = self._tree_search(model, search_key, latents, days_left, progress=progress)

        # Line 10: sample a budget from Eq. 2, or take the even one during the warm-up.
        # The order loss (Eq. 1c) also needs the duration of another subgoal from the same state.
        # We take that subgoal's sampled budget as its duration, and do not play it.
        offsets = jax.random.randint(other_key, states.day.shape, 1, subgoals)
        pairs = jnp.stack([search.subgoal, (search.subgoal + offsets) % subgoals], axis=1)
        draw = functools.partial(budget.training_budgets, env, model, training.epoch)
        keys = jax.random.split(budget_key, len(latents))
        budgets = jax.vmap(draw)(keys, instances, states, latents, pairs)

        # Line 13: store the decision with the search's targets.
        decisions = SearchDecision(
            subgoal=search.subgoal,
            budget=budgets[:, 0],
            policy=search.policy,
            value=search.value * return_unit,
            other_subgoal=pairs[:, 1],
            other_duration=budgets[:, 1],
        )
        return decisions, _search_metrics(model, latents, search, days_left, return_unit)

    def blank_decision(self, instance: Instance) -> SearchDecision:
        """The shapes of what `explore` stores, from which the replay buffer is made."""
        zero, policy = jnp.int32(0), jnp.zeros(self.config.high.subgoals)
        return SearchDecision(zero, zero, policy, jnp.float32(0), zero, zero)

    # Phase 2: the world model and the budget head.

    def high_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        """Lines 19 to 23: one update's loss and its terms. `train_high` minimises it (line 24).

        Args:
          source: gives the instances of the replayed games.
          weights: the high level's weights, which are differentiated.
          targets: the weights of its target network.
        """
        loss = HighLoss(self.env, self.high_network(), self.losses, training, source)
        return loss(weights, targets, key)

    @property
    def high_target_rate(self) -> float:
        """Only the budget critic uses the target network."""
        return self.config.budget.target_rate

    def optimiser(self, level: str) -> optax.GradientTransformation:
        """The authors' code clips the budget heads' gradient separately from the model's."""
        if level == "high" and self.config.budget.apart:
            return make_optimiser(self.config.high, self.config.train.epochs, BUDGET_HEADS)
        return super().optimiser(level)

    # Evaluation.

    def act(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        decision = self.decide(weights, key, instance, state)
        return self.low_level(weights).picks(instance, state, decision.subgoal, decision.budget)

    def decide(self, weights: Weights, key: Array, instance: Instance, state: State) -> Decision:
        search = self.search(weights, key, instance, state)
        return Decision(search.subgoals[search.chosen], search.budgets[search.chosen])

    def search(self, weights: Weights, key: Array, instance: Instance, state: State) -> Search:
        """Today's search, without exploration. An unvisited subgoal shows the root's value."""
        env, model = self.env, self.high_network().bind(weights.high)
        search_key, budget_key = jax.random.split(key)
        latent = model.encode(env.observe(instance, state))
        batch_of_one = (latent[None], env.days_left(state)[None])
        search = at(self._tree_search(model, search_key, *batch_of_one), 0)
        return Search(
            subgoals=jnp.arange(self.config.high.subgoals),
            priors=jax.nn.softmax(model.policy_logits(latent)),
            visits=search.visits,
            values=search.q_values * self._return_unit(instance),
            budgets=budget.evaluation_budgets(env, model, budget_key, instance, state, latent),
            chosen=search.subgoal,
        )

    def even_subgoal(self) -> Array:
        """The subgoal under which the low level is played alone, with even budgets."""
        return budget.even_subgoal(self.config.budget, self.config.high.subgoals)

    @property
    def _tree_search(self) -> Callable[..., SearchOutput]:
        config, horizon = self.config, self.env.horizon
        return functools.partial(
            tree_search, config.search, discount=config.train.discount, max_depth=horizon
        )

    def _return_unit(self, instance: Instance) -> float:
        """The return that the world model counts as 1."""
        return self.config.high.reward_unit * self.env.return_scale(instance)


def _search_metrics(
    model: WorldModel, latents: Array, search: SearchOutput, days_left: Array, unit: float
) -> Metrics:
    """The two `geometry/` metrics are those of the paper's Table 15."""
    imagined = model.next_latent(latents, search.subgoal)
    imagined_value = jnp.where(days_left > 1, model.value(imagined), 0.0)
    uses = jax.nn.one_hot(search.subgoal, search.policy.shape[1]).T
    return {
        "geometry/latent_distance": chordal_distance(latents, imagined),
        "geometry/value_change": unit * jnp.abs(imagined_value - model.value(latents)),
        "policy/entropy": entropy(model.policy_logits(latents)),
        "search/entropy": jax.scipy.special.entr(search.policy).sum(axis=-1),
    } | {f"subgoal/use_{index:02}": use for index, use in enumerate(uses)}
