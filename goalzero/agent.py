"""GoalZero as pure functions of one seed (Algorithm 1)."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import Instance, Instances, Policy, State
from envs.instances import Pool, Remembered
from envs.support.batching import map_batch, vmaps
from goalzero.acting.decisions import (
    LowLevel,
    Search,
    Weights,
    deliberate,
    even_choice,
    execute,
)
from goalzero.acting.rehearsal import Rehearsal
from goalzero.config import GoalZeroConfig
from goalzero.learning.high_loss import HighLoss
from goalzero.learning.losses import Losses, n_step_returns
from goalzero.learning.low_loss import (
    Targets,
    TargetValues,
    bellman_targets,
    credit_targets,
    low_loss,
)
from goalzero.learning.rehearsed import RehearsedLoss, even_lesson, explore, paced_lesson
from goalzero.learning.replay import Choice, Lesson, Pick, Replay
from goalzero.learning.self_play import blank_game, decide_exploring, even_decision, self_play
from goalzero.learning.shaping import Shaping, summarise
from goalzero.learning.training import (
    EpochKeys,
    Metrics,
    Phase,
    ReplayAgent,
    TrainState,
    end_epoch,
    weighted_sum,
)
from goalzero.learning.twins import Twins
from goalzero.networks.layers import Params
from goalzero.networks.low_level import PickValues
from goalzero.networks.world_model import PACE, WorldModel


class GoalZero(ReplayAgent[GoalZeroConfig]):
    """The paper's agent. Its ablations and its control, `even-learned`, are configs.

    A variant is a subclass. It may set `losses`, and override `high_network`, `low_network`,
    `high_loss` and `low_loss`.
    """

    names: ClassVar[tuple[str, ...]] = ("goalzero", "even-learned")
    losses: ClassVar[Losses] = Losses()

    def init_weights(self, key: Array, instance: Instance) -> Weights:
        high_key, low_key = jax.random.split(key)
        graph = self.env.observe(instance, self.env.reset(instance))
        embedding = jnp.zeros(self.config.high.subgoal_size)
        return Weights(
            high=self.high_network().init(high_key, graph),
            low=self.low_network().init(low_key, graph, embedding, jnp.int32(1)),
        )

    def policy(self, weights: Weights) -> Policy:
        def policy(key: Array, instance: Instance, state: State) -> Array:
            if self.config.rehearses and self._has_high_level:
                search, picks = self._rehearsal(weights, instance).search(key, state)
                return picks[search.chosen]
            subgoal, budget = self._decide(weights, key, instance, state)
            return self._execute(weights, instance, state, subgoal, budget)

        return policy

    def search(self, weights: Weights, key: Array, instance: Instance, state: State) -> Search:
        """One morning's search, without exploration."""
        if self.config.rehearses:
            return self._rehearsal(weights, instance).search(key, state)[0]
        return deliberate(self.env, self.high_network().bind(weights.high), key, instance, state)

    @property
    def phases(self) -> list[Phase]:
        needs_values = self._has_high_level or self.config.rehearses
        return [self._play, *[self._train_high] * needs_values, self._train_low]

    # The high level.

    def high_network(self) -> Any:
        return WorldModel(self.config)

    def high_loss(
        self, state: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        """One update's loss and its terms, from the level's weights and their slow copy."""
        if self.config.rehearses:
            live, slow = (state.weights.replace(high=each) for each in (weights, targets))
            sample = self._rehearsed_loss(state, source, live, slow).high
            terms = _batch_mean(sample, key, self.config.high.batch)
            return weighted_sum(terms, {"value": self.config.high.value_weight}), terms
        loss = HighLoss(self.env, self.high_network(), self.losses, state, source)
        return loss(weights, targets, key)

    @property
    def _has_high_level(self) -> bool:
        return self.config.agent != "even-learned"

    def _decide(
        self, weights: Weights, key: Array, instance: Instance, state: State
    ) -> tuple[Array, Array]:
        if not self._has_high_level:
            return even_choice(self.env, self.config, state)
        search = self.search(weights, key, instance, state)
        return search.subgoals[search.chosen], search.budgets[search.chosen]

    def _decide_exploring(
        self, state: TrainState, key: Array, instances: Instance, mornings: State
    ) -> tuple[Choice, Metrics]:
        if self.config.rehearses:
            decide: Callable[..., tuple[Lesson, Metrics]]
            decide = explore if self._has_high_level else even_lesson
            noises = jax.random.split(key, self.config.train.games)
            if self.config.learns_pace:
                decide, noises = paced_lesson, self._twins(state).paces()
            return map_batch(
                lambda instance, *rest: decide(self._rehearsal(state.weights, instance), *rest),
                instances,
                noises,
                mornings,
            )
        if not self._has_high_level:
            return jax.vmap(functools.partial(even_decision, self.env, self.config))(mornings), {}
        model = self.high_network().bind(state.weights.high)
        return decide_exploring(self.env, model, state, key, instances, mornings)

    # The low level.

    def low_network(self) -> nn.Module:
        return PickValues(self.config.low)

    def low_level(self, weights: Weights, subgoal: Array) -> LowLevel:
        network, embedding = self.low_network(), self._embed(weights, subgoal)

        def values(graph: jraph.GraphsTuple, picks_left: Array, *nodes: Array) -> Array:
            told = picks_left if self.config.tells_budget else jnp.int32(1)
            return network.bind(weights.low)(graph, embedding, told, *nodes)

        return values

    def low_loss(
        self, state: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        if self.config.learns_patience:
            slow_weights = state.weights.replace(high=state.high.target_weights, low=targets)
            live_weights = slow_weights.replace(low=weights)
            sample = self._rehearsed_loss(state, source, live_weights, slow_weights).low
            terms = _batch_mean(sample, key, self.config.low.batch)
            return terms["pick"], terms
        live = functools.partial(self.low_level, state.weights.replace(low=weights))
        slow = functools.partial(self.low_level, state.weights.replace(low=targets))
        loss = low_loss(
            self.env,
            self.config,
            live,
            slow,
            self._targets,
            self.losses.pick,
            state.replay,
            source,
            key,
        )
        return loss, {"pick": loss}

    def _execute(
        self,
        weights: Weights,
        instance: Instance,
        state: State,
        subgoal: Array,
        budget: Array,
        exploration: tuple[Array, Array] | None = None,
    ) -> Array:
        if not self.config.low.learned:
            return self.env.fixed_picks(instance, state, budget)
        if self.config.rehearses:
            return self._rehearsal(weights, instance).picks(state, subgoal, budget, exploration)
        low_level = self.low_level(weights, subgoal)
        return execute(
            self.env, low_level, instance, state, budget, exploration, config=self.config.low
        )

    def _embed(self, weights: Weights, subgoal: Array) -> Array:
        """Openings all share one low level."""
        told = jnp.zeros_like(subgoal) if self.config.varies_opening else subgoal
        return self.high_network().bind(weights.high).embed(told)

    def _targets(
        self, values: TargetValues, instance: Instance, pick: Pick, following: Pick, key: Array
    ) -> Targets:
        if self.config.low.target == "credit":
            return credit_targets(self.env, self.config, values, instance, pick, key)
        return bellman_targets(self.env, self.config, values, instance, pick, following)

    # Rehearsals.

    def _rehearsal(self, weights: Weights, instance: Instance) -> Rehearsal:
        model = self.high_network().bind(weights.high)
        return Rehearsal(self.env, model, functools.partial(self.low_level, weights), instance)

    def _rehearsed_loss(
        self, state: TrainState, source: Instances, live: Weights, slow: Weights
    ) -> RehearsedLoss:
        under = [functools.partial(self._rehearsal, weights) for weights in (live, slow)]
        return RehearsedLoss(under[0], under[1], self.losses, state.replay, source)

    def _twins(self, state: TrainState) -> Twins:
        key = jax.random.fold_in(EpochKeys.of(state).play, 1)
        return Twins(self.config, state.high.weights["params"][PACE], state.epoch, key)

    # The phases.

    def _play(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        key, decide_all = EpochKeys.of(state).play, functools.partial(self._decide_exploring, state)
        make_picks = functools.partial(self._execute, state.weights)
        games, metrics = self_play(
            self.env, self.config, make_picks, decide_all, source, key, state.epoch
        )
        replay = state.replay.add(games)
        if self.config.learns_pace:
            pace = self._twins(state).improved(games.rewards.sum(axis=1))
            weights = {"params": state.high.weights["params"] | {PACE: pace}}
            state = state.replace(high=state.high.replace(weights=weights))
            metrics |= dict(zip(("pace/cut", "pace/shift", "pace/tilt"), pace, strict=True))
        elif self.config.agent == "goalzero":
            used = jax.nn.one_hot(games.decisions.subgoal, self.config.subgoals).mean((0, 1))
            metrics |= {f"subgoal/use_{index:02}": part for index, part in enumerate(used)}
        return state.replace(replay=replay, shaping=self._refit(state.shaping, replay)), metrics

    def _train_high(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        # A variant's own loss gets the very source that it was given.
        stock = type(self).high_loss is GoalZero.high_loss and not self.config.rehearses
        if stock and not isinstance(source, Pool) and not vmaps():
            # In every update, the budget actor samples the epoch's own games many times.
            keys = state.replay.latest(self.config.train.games).instance_key
            source = Remembered.of(source, keys)
        return self._minimise(state, "high", functools.partial(self.high_loss, state, source))

    def _train_low(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        if not self.config.low.learned:
            return end_epoch(state, {})
        loss = functools.partial(self.low_loss, state, source)
        return end_epoch(*self._minimise(state, "low", loss))

    def _empty_replay(self, key: Array, instance: Instance) -> Replay:
        game = jax.eval_shape(
            lambda: blank_game(self.env, key, instance, self._blank_decision(instance))
        )
        return Replay.empty(game, self.config.train.replay_games)

    def _blank_decision(self, instance: Instance) -> Choice:
        state = self.env.reset(instance)
        if self.config.rehearses:
            zero = jnp.int32(0)
            return Lesson(zero, zero, zero, zero, state)
        decision = even_decision(self.env, self.config, state)
        if not self._has_high_level:
            return decision
        summary = summarise(self.env, instance, state)
        return decision.replace(summary=summary, policy=jnp.zeros(self.config.high.subgoals))

    def _first_shaping(self, instance: Instance) -> Shaping:
        summary = summarise(self.env, instance, self.env.reset(instance))
        unit = self.config.high.reward_unit * self.env.return_scale(instance)
        return Shaping(jnp.zeros_like(summary), jnp.float32(unit))

    def _refit(self, shaping: Shaping, replay: Replay) -> Shaping:
        """Fits the potential to the returns of all the games held."""
        if self.config.rehearses or not (self.config.high.shaping and self._has_high_level):
            return shaping
        days, decisions = self.env.horizon, replay.games.decisions
        each = jax.vmap(n_step_returns, (0, 0, 0, None, None))
        discount = self.config.train.discount
        returns = each(replay.games.rewards, decisions.value, decisions.detour, days, discount)
        held = jnp.repeat(jnp.arange(replay.capacity) < replay.added, days)
        return shaping.fit(decisions.summary.reshape(held.size, -1), returns.ravel(), held)


def _batch_mean(sample: Callable[[Array], Metrics], key: Array, batch: int) -> Metrics:
    return jax.tree.map(jnp.mean, jax.vmap(sample)(jax.random.split(key, batch)))
