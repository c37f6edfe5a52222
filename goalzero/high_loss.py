"""Phase 2 of Algorithm 1: the high level's loss on samples from replay."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.base import Env
from envs.batching import map_batch
from envs.instances import Instances
from goalzero import losses
from goalzero.acting import budget_logits, encode_states
from goalzero.config import AgentConfig
from goalzero.networks.world_model import WorldModel
from goalzero.replay import Decision, Replay, at, recall_pick, sample_pick_index
from goalzero.shaping import Shaping
from goalzero.training import TrainState

Terms = dict[str, Array]


class Unroll(struct.PyTreeNode):
    """Consecutive days of a game, in the model's units. Arrays are [days]."""

    instance: Any
    mornings: Any
    decisions: Decision
    durations: Array
    rewards: Array
    returns: Array
    next_values: Array  # from the next morning's search
    inside: Array  # false after the last day


def high_loss(
    env: Env,
    config: AgentConfig,
    training: TrainState,
    source: Instances,
    weights: Any,
    target_weights: Any,
    key: Array,
) -> tuple[Array, Terms]:
    """The weighted sum, and its terms by name."""
    epoch = training.epoch
    high, geometry, budget = config.high, config.geometry, config.budget
    model, target_model = WorldModel(config).bind(weights), WorldModel(config).bind(target_weights)
    entropy_bonus = (
        budget.entropy + (budget.final_entropy - budget.entropy) * epoch / config.train.epochs
    )
    actor_critic = functools.partial(budget_terms, env, model, target_model, entropy_bonus)
    if config.search.kind == "dqn":
        terms = _model_free_terms(env, model, target_model, actor_critic, training, source, key)
    else:
        terms = _model_terms(env, weights, model, actor_critic, training, source, key)
    terms = jax.tree.map(jnp.mean, terms)
    term_weights: dict[str, float | Array] = {
        "policy": 1.0,
        "value": high.value_weight,
        "reward": 1.0,
        "consistency": high.consistency_weight,
        "pull": geometry.pull_weight,
        "push": geometry.push_weight,
        "order": geometry.order_weight,
        "margin": geometry.margin_decay,
        "critic": 1.0,
        "actor": jnp.where(epoch < budget.warmup_epochs, 0.0, 1.0),
    }
    return jnp.stack([term_weights[name] * term for name, term in terms.items()]).sum(), terms


def _model_terms(
    env: Env,
    weights: Any,
    model: WorldModel,
    actor_critic: Callable[[Unroll, Array], Terms],
    training: TrainState,
    source: Instances,
    key: Array,
) -> Terms:
    config, shaping, replay = model.config, training.shaping, training.replay
    high, geometry, budget = config.high, config.geometry, config.budget
    unroll_key, pick_key, fresh_key = jax.random.split(key, 3)
    sample = functools.partial(sample_unroll, env, config, shaping, replay, source)
    unrolls = map_batch(
        lambda key: sample(key, replay.capacity, high.unroll + 1),
        jax.random.split(unroll_key, high.batch),
    )
    fresh_days = map_batch(
        lambda key: sample(key, config.train.games, 1), jax.random.split(fresh_key, budget.batch)
    )
    pick_instances, before, after = map_batch(
        functools.partial(sample_step, env, replay, source),
        jax.random.split(pick_key, geometry.pull_batch),
    )
    roots, fresh, starts, ends = _encode_together(
        env,
        model,
        (unrolls.instance, at(unrolls.mornings, jnp.s_[:, 0])),
        (fresh_days.instance, at(fresh_days.mornings, jnp.s_[:, 0])),
        (pick_instances, before),
        (pick_instances, after),
    )
    frozen = WorldModel(config).bind(jax.lax.stop_gradient(weights))
    futures = map_batch(functools.partial(_encode_futures, env, frozen), unrolls)
    return (
        jax.vmap(functools.partial(unroll_terms, env, model))(unrolls, roots, futures)
        | jax.vmap(actor_critic)(fresh_days, fresh)
        | {"pull": jax.vmap(losses.pull_loss, (0, 0, None))(starts, ends, geometry.cap)}
    )


def _model_free_terms(
    env: Env,
    model: WorldModel,
    target_model: WorldModel,
    actor_critic: Callable[[Unroll, Array], Terms],
    training: TrainState,
    source: Instances,
    key: Array,
) -> Terms:
    """Variant F: Q-learning over subgoals on the whole buffer, and the budget actor as ever."""
    config, replay = model.config, training.replay
    sample = functools.partial(sample_unroll, env, config, training.shaping, replay, source)

    def encode(model: WorldModel, days: Unroll, index: int) -> Array:
        return model.encode(env.observe(days.instance, at(days.mornings, index)))

    def q_learning(key: Array) -> Array:
        days = sample(key, replay.capacity, 2)
        following = target_model.critic(
            encode(target_model, days, 1), jnp.arange(config.high.subgoals)
        )
        target = days.rewards[0] + config.train.discount * days.inside[1] * following.max()
        value = model.critic(encode(model, days, 0), days.decisions.subgoal[0])
        return losses.value_loss(value, target)

    def actor(key: Array) -> Array:
        day = sample(key, config.train.games, 1)
        return actor_critic(day, encode(model, day, 0))["actor"]

    critic_key, actor_key = jax.random.split(key)
    return {
        "critic": map_batch(q_learning, jax.random.split(critic_key, config.high.batch)),
        "actor": map_batch(actor, jax.random.split(actor_key, config.budget.batch)),
    }


def sample_unroll(
    env: Env,
    config: AgentConfig,
    shaping: Shaping,
    replay: Replay,
    source: Instances,
    key: Array,
    latest: int,
    length: int,
    td_steps: int | None = None,
) -> Unroll:
    """`length` days from a random morning of one of the `latest` games."""
    game_key, day_key = jax.random.split(key)
    game = replay.sample_game(game_key, latest)
    rewards = shaping.rewards_to_model(game.rewards, game.decisions.summary, config.train.discount)
    values = shaping.value_to_model(game.decisions.value, game.decisions.summary)
    returns = losses.n_step_returns(
        rewards,
        values,
        game.decisions.detour,
        td_steps or config.high.td_steps,
        config.train.discount,
    )
    days = jax.random.randint(day_key, (), 0, env.horizon) + jnp.arange(length)
    chosen = jnp.minimum(days, env.horizon - 1)
    return Unroll(
        instance=source.draw(game.instance_key),
        mornings=at(game.mornings, chosen),
        decisions=at(game.decisions, chosen),
        durations=game.durations[chosen],
        rewards=rewards[chosen],
        returns=returns[chosen],
        next_values=jnp.append(values[1:], 0.0)[chosen],
        inside=days < env.horizon,
    )


def sample_step(env: Env, replay: Replay, source: Instances, key: Array) -> tuple[Any, Any, Any]:
    """An instance, and its states before and after one pick."""
    game_key, pick_key = jax.random.split(key)
    game = replay.sample_game(game_key, replay.capacity)
    instance = source.draw(game.instance_key)
    pick = recall_pick(env, instance, game, sample_pick_index(pick_key, game))
    return instance, pick.state, env.pick(instance, pick.state, pick.node)


def unroll_terms(env: Env, model: WorldModel, unroll: Unroll, root: Array, encoded: Array) -> Terms:
    """MuZero's losses along an imagined path, and push and order at its real start.

    `root` is the first morning's latent, and `encoded` holds those of the later ones.
    """
    decisions = unroll.decisions
    latents = losses.imagine(model.next_latent, root, decisions.subgoal[:-1])

    def over_days(terms: Array) -> Array:
        return jnp.mean(terms * unroll.inside[-len(terms) :])

    reward_logits = model.reward_logits(latents, decisions.subgoal)
    pair = jnp.stack([decisions.subgoal[0], decisions.rival[0]])
    displacements = losses.chordal_distance(root, model.next_latent(root, pair))
    margins = subgoal_margins(env, model, pair)
    durations = jnp.stack([unroll.durations[0], decisions.rival_duration[0]])
    return {
        "policy": over_days(losses.policy_loss(model.policy_logits(latents), decisions.policy)),
        "value": over_days(losses.value_loss(model.value(latents), unroll.returns)),
        "reward": over_days(jax.vmap(losses.reward_loss)(reward_logits, unroll.rewards)),
        "consistency": over_days(losses.consistency_loss(latents[1:], encoded)),
        "push": losses.push_loss(displacements[0], margins[0]),
        "order": losses.order_loss(displacements + margins, durations),
        "margin": margins[0] ** 2,
    }


def subgoal_margins(env: Env, model: WorldModel, subgoals: Array) -> Array:
    geometry = model.config.geometry
    if geometry.fixed_margin:
        return jnp.full(subgoals.shape, geometry.cap * env.budget / env.horizon)
    return model.margin(subgoals)


def budget_terms(
    env: Env,
    model: WorldModel,
    target_model: WorldModel,
    entropy_bonus: Array,
    day: Unroll,
    latent: Array,
) -> Terms:
    """Appendix G, on one day."""
    state, decision = at((day.mornings, day.decisions), 0)
    return_ = day.rewards[0] + model.config.train.discount * day.next_values[0]
    logits = budget_logits(env, model, day.instance, state, latent, decision.subgoal)
    advantage = return_ - target_model.critic(latent, decision.subgoal)
    return {
        "actor": losses.actor_loss(logits, decision.budget, advantage, entropy_bonus),
        "critic": losses.value_loss(model.critic(latent, decision.subgoal), return_),
    }


def _encode_together(env: Env, model: WorldModel, *batches: tuple[Any, Any]) -> list[Array]:
    """The latents of several batches of (instances, states), so that one encoder is compiled."""
    joined = jax.tree.map(lambda *leaves: jnp.concatenate(leaves), *batches)
    ends = itertools.accumulate(len(states.day) for _, states in batches[:-1])
    return jnp.split(encode_states(env, model, *joined), list(ends))


def _encode_futures(env: Env, model: WorldModel, unroll: Unroll) -> Array:
    """[days − 1, latent] Days past the end count in no loss, so they are spared the encoder."""

    def encode(state: Any, inside: Array) -> Array:
        return jax.lax.cond(
            inside,
            lambda: model.encode(env.observe(unroll.instance, state)),
            lambda: jnp.zeros(model.config.high.latent),
        )

    return map_batch(encode, *at((unroll.mornings, unroll.inside), jnp.s_[1:]))
