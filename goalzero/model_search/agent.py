"""The agent `model-search`. Its epoch has the three phases of GoalZero's Algorithm 1."""

import functools

import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import NO_PICK, Instance, Instances, State
from goalzero.core.agent import Metrics, Search, Weights
from goalzero.core.hierarchical import HierarchicalAgent
from goalzero.core.layers import Params
from goalzero.core.losses import entropy
from goalzero.core.low_targets import draw_candidates
from goalzero.core.replay import Decision, at
from goalzero.core.training import TrainState, weighted_sum
from goalzero.model_search.config import ModelSearchConfig
from goalzero.model_search.losses import dynamics_terms, pick_targets
from goalzero.model_search.model import Model, ModelNetwork, Observed, observe, plan_of
from goalzero.model_search.search import Compared, tree_search


class PlanDecision(Decision):
    """The plan that self-play took, with what the prior and the value learn from."""

    policy: Array  # [subgoals * (max_picks + 1)] The prior's target.
    best_afterstate: Observed  # Where the model says that the best plan leads.
    best_reward: Array  # What the model says that it earns today.


class ModelSearch(HierarchicalAgent[ModelSearchConfig]):
    """Searches over subgoals and budgets in a model that it learns from its own games."""

    config_type = ModelSearchConfig

    def high_network(self) -> ModelNetwork:
        return ModelNetwork(self.config)

    def model(self, weights: Weights, max_picks: int, graph: jraph.GraphsTuple) -> Model:
        high, low = self.high_network().bind(weights.high), self.low_network().bind(weights.low)
        return Model(high, low, graph, self.env.horizon, max_picks)

    def even_subgoal(self) -> Array:
        """The most patient subgoal."""
        return jnp.int32(self.config.high.subgoals - 1)

    # Playing.

    def act(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        search = self._search_one(weights, key, instance, state)
        subgoal, budget = at((search.subgoals, search.budgets), search.chosen)
        return self.low_level(weights).picks(instance, state, subgoal, budget)

    def search(self, weights: Weights, key: Array, instance: Instance, state: State) -> Search:
        search = self._search_one(weights, key, instance, state)
        return search.replace(values=search.values * self._return_unit(instance))

    def _search_one(self, weights: Weights, key: Array, instance: Instance, state: State) -> Search:
        batch_of_one = jax.tree.map(lambda leaf: jnp.asarray(leaf)[None], (instance, state))
        found = at(self._search(weights, key, *batch_of_one, explore=False), 0)
        subgoals, budgets = plan_of(found.plans, self.env.max_picks(instance))
        # The prior settles what the values cannot tell apart, as in Gumbel MuZero.
        log_priors = jnp.log(found.priors + 1e-30)
        chosen = jnp.argmax(log_priors + self.config.search.value_nats * found.values)
        values = jnp.where(found.visits > 0, found.values, 0.0)
        return Search(subgoals, found.priors, found.visits, values, budgets, chosen)

    def _search(
        self, weights: Weights, key: Array, instances: Instance, states: State, *, explore: bool
    ) -> Compared:
        graphs, roots = jax.vmap(functools.partial(observe, self.env))(instances, states)
        model_of = functools.partial(self.model, weights, self.env.max_picks(at(instances, 0)))
        return tree_search(self.config.search, model_of, key, graphs, roots, explore=explore)

    # Phase 1: self-play.

    def explore(
        self, training: TrainState, key: Array, instances: Instance, states: State
    ) -> tuple[PlanDecision, Metrics]:
        search_key, play_key = jax.random.split(key)
        found = self._search(training.weights, search_key, instances, states, explore=True)
        keys = jax.random.split(play_key, states.day.size)
        decisions = jax.vmap(self._decide)(keys, instances, found)
        uses = jax.nn.one_hot(decisions.subgoal, self.config.high.subgoals).T
        return decisions, {f"subgoal/use_{index:02}": use for index, use in enumerate(uses)}

    def _decide(self, key: Array, instance: Instance, found: Compared) -> PlanDecision:
        """An exploratory day plays any of the better half of the plans."""
        config, (coin, luck) = self.config.search, jax.random.uniform(key, (2,))
        order = jnp.argsort(-found.values)
        rank = jnp.int32(luck * (jnp.sum(found.visits > 0) // 2 + 1))
        played = found.plans[order[jnp.where(coin < config.exploration, rank, 0)]]
        policy = self.blank_decision(instance).policy
        target = jax.nn.softmax(self.config.high.target_nats * found.values)
        return PlanDecision(
            *plan_of(played, self.env.max_picks(instance)),
            policy.at[found.plans].set(target),
            *at((found.afterstates, found.rewards), order[0]),
        )

    def blank_decision(self, instance: Instance) -> PlanDecision:
        plans = self.config.high.subgoals * (self.env.max_picks(instance) + 1)
        _, state = observe(self.env, instance, self.env.reset(instance))
        return PlanDecision(jnp.int32(0), jnp.int32(0), jnp.zeros(plans), state, jnp.float32(0))

    # Phase 2: the dynamics learn from real games, and the prior and the value from the search.

    @property
    def high_target_rate(self) -> float:
        return self.config.high.target_rate

    def high_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        config = self.config.high
        online, target = (training.weights.replace(high=each) for each in (weights, targets))

        def game_terms(key: Array) -> Metrics:
            instance, game, _ = training.replay.sample_day(key, source)
            model, _ = self._imagine(online, instance, at(game.states, 0))
            return dynamics_terms(self.env, instance, model, game, self._return_unit(instance))

        def day_terms(key: Array) -> Metrics:
            day_key, night_key = jax.random.split(key)
            instance, game, day = training.replay.sample_day(day_key, source)
            real, decision = at((game.states, game.decisions), day)
            model, state = self._imagine(online, instance, real)
            # These nights are new, since those that chose the plan would overrate it.
            later = self._imagine(target, instance, real)[0].afterstate_value(
                night_key, decision.best_afterstate, config.target_nights
            )
            value, return_ = model.value(state), decision.best_reward + later
            logits = model.plan_logits(state)
            return {
                "policy": self.losses.policy(logits, decision.policy),
                "value": self.losses.value(value, return_),
                "policy/entropy": entropy(logits),
                "error/value": self._return_unit(instance) * jnp.abs(value - return_),
            }

        game_key, day_key = jax.random.split(key)
        terms = jax.vmap(game_terms)(jax.random.split(game_key, self.config.model.games))
        terms |= jax.vmap(day_terms)(jax.random.split(day_key, config.batch))
        terms = jax.tree.map(jnp.mean, terms)
        return weighted_sum(terms, {"value": config.value_weight}), terms

    # Phase 3: the low level learns from picks that the model imagines.

    def low_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        config, subgoals = self.config.low, jnp.arange(self.config.high.subgoals)
        frozen = training.weights.replace(high=training.high.target_weights, low=targets)

        def values(model: Model, state: Observed, *nodes: Array) -> Array:
            return jax.vmap(lambda subgoal: model.pick_values(state, subgoal, *nodes))(subgoals)

        def loss(key: Array) -> Array:
            moment_key, candidate_key, night_key = jax.random.split(key, 3)
            instance, real = self._sample_moment(training, source, moment_key)
            target, state = self._imagine(frozen, instance, real)
            online, _ = self._imagine(frozen.replace(low=weights), instance, real)
            legal, known = target.legal(state), values(target, state)
            advantages = known - known.max(axis=1, where=legal, initial=-1e9, keepdims=True)
            nodes = draw_candidates(
                self.low_level(frozen), candidate_key, advantages.max(axis=0), legal
            )
            wanted = pick_targets(target, night_key, state, nodes)
            each_loss = jax.vmap(self.losses.pick, (0, 0, None, None))
            predicted = values(online, state, nodes)
            return each_loss(predicted, wanted, legal[nodes], config.level_weight).mean()

        mean = jax.vmap(loss)(jax.random.split(key, config.batch)).mean()
        return mean, {"pick": mean}

    def _sample_moment(
        self, training: TrainState, source: Instances, key: Array
    ) -> tuple[Instance, State]:
        """A replayed state, after a random number of its day's picks."""
        day_key, count_key = jax.random.split(key)
        instance, game, day = training.replay.sample_day(day_key, source)
        first = jnp.cumsum(game.durations)[day] - game.durations[day]
        made = jax.random.randint(count_key, (), 0, game.durations[day] + 1)
        picks = jnp.where(jnp.arange(game.picks.size) < made, jnp.roll(game.picks, -first), NO_PICK)
        return instance, self.env.pick_all(instance, at(game.states, day), picks)

    def _imagine(
        self, weights: Weights, instance: Instance, state: State
    ) -> tuple[Model, Observed]:
        """The model of this instance, and the real state as a place to start imagining from."""
        graph, observed = observe(self.env, instance, state)
        return self.model(weights, self.env.max_picks(instance), graph), observed

    def _return_unit(self, instance: Instance) -> float:
        """The return that the networks count as 1."""
        return self.config.high.reward_unit * self.env.return_scale(instance)
