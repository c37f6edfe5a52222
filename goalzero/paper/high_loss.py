"""Phase 2 of Algorithm 1: the high level's loss on samples from replay."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.lax import stop_gradient

from envs.base import Env, Instance, Instances, State
from envs.support.batching import map_batch, map_keys
from goalzero.core import two_hot
from goalzero.core.agent import Metrics
from goalzero.core.layers import Params
from goalzero.core.losses import Losses, chordal_distance, imagine, n_step_returns
from goalzero.core.replay import Decision, Game, at, recall_pick, sample_pick_index
from goalzero.core.training import TrainState, weighted_sum
from goalzero.paper.budget import budget_logits
from goalzero.paper.world_model import BUDGET_HEADS, BudgetActorCritic, WorldModel


class SearchDecision(Decision):
    """A decision with what the world model is trained on."""

    policy: Array  # [subgoals] The search's policy.
    value: Array  # The search's value, in the problem's units.
    other_subgoal: Array  # A subgoal that was not chosen, for the order loss.
    other_duration: Array


class Days(struct.PyTreeNode):
    """Consecutive days of a game. The arrays are [days], and rewards are in the model's unit."""

    instance: Instance
    unit: Array  # [] The return that the model counts as 1.
    game: Game
    indices: Array  # Days after the last one repeat it.
    inside: Array  # False for those repeats.

    @property
    def states(self) -> State:
        return at(self.game.states, self.indices)

    @property
    def decisions(self) -> Any:
        return at(self.game.decisions, self.indices)

    @property
    def rewards(self) -> Array:
        return self.game.rewards[self.indices] / self.unit

    def returns(self, steps: int, discount: float) -> Array:
        """The n-step returns, which bootstrap on the values in the decisions."""
        returns = n_step_returns(self.game.rewards, self.game.decisions.value, steps, discount)
        return returns[self.indices] / self.unit


@dataclasses.dataclass(frozen=True)
class BudgetLoss:
    """The budget actor-critic's loss (Section 4.3, Appendix G), and how days are sampled."""

    env: Env
    network: Any  # A `BudgetActorCritic`, or a whole `WorldModel`.
    losses: Losses
    training: TrainState
    source: Instances

    @property
    def actor_weight(self) -> Array:
        """The actor does not learn in the warm-up, whose budgets are not its own."""
        return jnp.where(self.training.epoch < self.network.config.budget.warmup_epochs, 0.0, 1.0)

    def sample_days(self, key: Array, length: int, latest_games: int | None = None) -> Days:
        instance, game, first_day = self.training.replay.sample_day(key, self.source, latest_games)
        unit = jnp.float32(self.network.config.high.reward_unit * self.env.return_scale(instance))
        days, horizon = first_day + jnp.arange(length), self.env.horizon
        return Days(instance, unit, game, jnp.minimum(days, horizon - 1), days < horizon)

    def budget_terms(
        self, model: BudgetActorCritic, target: BudgetActorCritic, day: Days, latent: Array
    ) -> Metrics:
        config, budget = model.config, model.config.budget
        progress = self.training.epoch / config.train.epochs
        bonus = budget.entropy + progress * (budget.final_entropy - budget.entropy)
        state, decision = at((day.states, day.decisions), 0)
        return_ = day.returns(1, config.train.discount)[0]
        logits = budget_logits(self.env, model, day.instance, state, latent, decision.subgoal)
        advantage = return_ - target.critic(latent, decision.subgoal)
        advantage = day.unit * advantage if budget.apart else advantage
        return {
            "actor": self.losses.actor(logits, decision.budget, advantage, bonus),
            "critic": self.losses.value(model.critic(latent, decision.subgoal), return_),
        }

    def encode(self, model: BudgetActorCritic, instance: Instance, state: State) -> Array:
        return model.encode(self.env.observe(instance, state))


class HighLoss(BudgetLoss):
    """The whole loss of the high level."""

    def __call__(self, weights: Params, targets: Params, key: Array) -> tuple[Array, Metrics]:
        """The weighted sum, and its terms by name."""
        config, geometry = self.network.config, self.network.config.geometry
        model, target = self.network.bind(weights), self.network.bind(targets)
        frozen = self.network.bind(stop_gradient(weights))
        actor = (
            self.network.bind(_only_budget_heads_learn(weights)) if config.budget.apart else model
        )

        def budget_terms(key: Array) -> Metrics:
            day = self.sample_days(key, 1, config.train.games)  # The actor learns on-policy.
            latent = self.encode(actor, day.instance, at(day.states, 0))
            return self.budget_terms(actor, target, day, latent)

        unroll_key, pull_key, budget_key = jax.random.split(key, 3)
        unroll_terms = functools.partial(self._unroll_terms, model, frozen)
        terms = (
            map_keys(unroll_terms, unroll_key, config.high.batch)
            | map_keys(budget_terms, budget_key, config.budget.batch)
            | map_keys(
                functools.partial(self._pull_term, model, frozen), pull_key, geometry.pull_batch
            )
        )
        terms = jax.tree.map(jnp.mean, terms)
        scales: dict[str, float | Array] = {
            "value": config.high.value_weight,
            "consistency": config.high.consistency_weight,
            # The next four terms are Eq. 5.
            "pull": geometry.pull_weight,
            "push": geometry.push_weight,
            "order": geometry.order_weight,
            "margin": geometry.margin_decay,
            "actor": self.actor_weight,
        }
        return weighted_sum(terms, scales), terms

    def _unroll_terms(self, model: WorldModel, frozen: WorldModel, key: Array) -> Metrics:
        """MuZero's losses along an imagined path, and push and order at its real start."""
        config, losses = model.config, self.losses
        days = self.sample_days(key, config.high.unroll + 1)
        decisions, returns = (
            days.decisions,
            days.returns(config.high.td_steps, config.train.discount),
        )
        root = self.encode(model, days.instance, at(days.states, 0))
        latents = imagine(model.next_latent, root, decisions.subgoal[:-1])

        def encode_later(state: State, inside: Array) -> Array:
            encode = functools.partial(self.encode, frozen, days.instance, state)
            return _only_if(inside, encode, jnp.zeros(config.high.latent))

        encoded = map_batch(encode_later, *at((days.states, days.inside), slice(1, None)))

        def over_days(terms: Array) -> Array:
            combine = jnp.mean if config.high.errors == "mean" else jnp.sum
            return combine(terms * days.inside[-len(terms) :])

        values = model.value(latents)
        reward_logits = model.reward_logits(latents, decisions.subgoal)
        value_scale, reward_scale = self._error_scales(days)
        pair = jnp.stack([decisions.subgoal[0], decisions.other_subgoal[0]])
        durations = jnp.stack([days.game.durations[days.indices[0]], decisions.other_duration[0]])
        displacements = chordal_distance(root, model.next_latent(root, pair))
        margins = subgoal_margins(self.env, model, pair)
        predicted_reward = two_hot.from_logits(reward_logits[0])
        return {
            "policy": over_days(losses.policy(model.policy_logits(latents), decisions.policy)),
            "value": value_scale * over_days(losses.value(values, returns)),
            "reward": reward_scale
            * over_days(jax.vmap(losses.reward)(reward_logits, days.rewards)),
            "consistency": over_days(losses.consistency(latents[1:], encoded)),
            "push": losses.push(displacements[0], margins[0]),
            "order": losses.order(displacements + margins, durations),
            "margin": margins[0] ** 2,
            "error/value": days.unit * jnp.abs(values[0] - returns[0]),
            "error/reward": days.unit * jnp.abs(predicted_reward - days.rewards[0]),
        }

    def _pull_term(self, model: WorldModel, frozen: WorldModel, key: Array) -> Metrics:
        """Eq. 1a, on the states before and after one replayed pick."""
        game_key, pick_key = jax.random.split(key)
        game = self.training.replay.sample_game(game_key)
        instance = self.source.draw(game.instance_key)
        pick = recall_pick(self.env, instance, game, sample_pick_index(pick_key, game))
        afterstate = self.env.pick(instance, pick.state, pick.node)
        states = jax.tree.map(lambda *both: jnp.stack(both), pick.state, afterstate)

        def loss(model: WorldModel) -> Array:
            before, after = map_batch(functools.partial(self.encode, model, instance), states)
            return self.losses.pull(before, after, model.config.geometry.cap)

        # Nearly every pick moves the latent by less than the cap, and so has no gradient.
        return {"pull": _only_if(loss(frozen) != 0, lambda: loss(model), jnp.float32(0))}

    def _error_scales(self, days: Days) -> tuple[Array | float, Array | float]:
        """The factors that put the value and reward losses in the units of `high.errors`."""
        high = self.network.config.high
        if high.errors == "mean":
            return 1.0, 1.0
        value_unit, reward_unit = self.env.return_scale(days.instance), self.env.budget
        if high.errors == "raw":
            value_unit = reward_unit = 1
        # The factor 2 undoes the half in the Huber loss. A categorical reward has no unit.
        reward = 2 * (days.unit / reward_unit) ** 2 if high.reward_bins == 1 else 1.0
        return 2 * (days.unit / value_unit) ** 2, reward


def subgoal_margins(env: Env, model: WorldModel, subgoals: Array) -> Array:
    geometry = model.config.geometry
    if geometry.fixed_margin:
        return jnp.full(subgoals.shape, geometry.cap * env.budget / env.horizon)
    return model.margin(subgoals)


def _only_if(needed: Array, compute: Callable[[], Array], otherwise: Array) -> Array:
    """Skips passes of the encoder that cannot count, since it is most of an update's time."""
    # Without the checkpoint, a skipped pass would still store zeros for the backward pass.
    return jax.checkpoint(lambda: jax.lax.cond(needed, compute, lambda: otherwise))()


def _only_budget_heads_learn(weights: Params) -> Params:
    heads = {name: weights["params"][name] for name in BUDGET_HEADS}
    return {"params": stop_gradient(weights["params"]) | heads}
