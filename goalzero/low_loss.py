"""Phase 3 of Algorithm 1: the low level's loss on samples from replay."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Env, select
from envs.batching import map_batch
from envs.instances import Instances
from goalzero import losses
from goalzero.acting import Weights, embed
from goalzero.config import AgentConfig
from goalzero.networks.low_level import PickValues
from goalzero.replay import Game, Pick, Replay, recall_pick, sample_pick_index

# A pick -> [N] the target network's values in the state before it.
TargetValues = Callable[[Pick], Array]
# The nodes to train on, their targets, and which of them count. Each is [C].
Targets = tuple[Array, Array, Array]


def low_loss(
    env: Env,
    config: AgentConfig,
    weights: Weights,
    target_weights: Any,
    replay: Replay,
    source: Instances,
    key: Array,
) -> Array:
    """Eq. 3 over a batch of picks. Only `weights.low` is meant to be differentiated."""
    low = config.low

    def values(params: Any, instance: Any, pick: Pick, *nodes: Array) -> Array:
        graph = env.observe(instance, pick.state)
        embedding = embed(config, weights, pick.subgoal)
        return PickValues(low).bind(params)(graph, embedding, pick.picks_left, *nodes)

    def sample(key: Array) -> tuple[Any, Pick, Targets]:
        game_key, pick_key, target_key = jax.random.split(key, 3)
        game = replay.sample_game(game_key, max(low.replay_picks // replay.games.picks.shape[1], 1))
        instance = source.draw(game.instance_key)
        index = sample_pick_index(pick_key, game)
        pick = recall_pick(env, instance, game, index)

        def target_values(pick: Pick) -> Array:
            return values(target_weights, instance, pick)

        if low.target == "credit":
            targets = credit_targets(env, config, target_values, instance, pick, target_key)
        elif config.agent == "ws-option":
            targets = marginal_targets(env, config, target_values, instance, pick, target_key)
        else:
            targets = bellman_targets(env, config, target_values, instance, game, index, pick)
        return instance, pick, targets

    def loss(instance: Any, pick: Pick, targets: Targets) -> Array:
        nodes, wanted, valid = targets
        predicted = values(weights.low, instance, pick, nodes)
        return losses.pick_loss(predicted, wanted, valid & pick.made, low.level_weight)

    return map_batch(loss, *map_batch(sample, jax.random.split(key, low.batch))).mean()


def bellman_targets(
    env: Env,
    config: AgentConfig,
    target_values: TargetValues,
    instance: Any,
    game: Game,
    index: Array,
    pick: Pick,
) -> Targets:
    """Eq. 4. A day's last pick bootstraps from the game's next, under that day's subgoal."""
    following = recall_pick(env, instance, game, index + 1)
    target = losses.bellman_target(
        pick.reward,
        config.train.discount * following.made,
        target_values(following),
        env.legal(instance, following.state),
    )
    return pick.node[None], target[None], jnp.ones(1, bool)


def marginal_targets(
    env: Env,
    config: AgentConfig,
    target_values: TargetValues,
    instance: Any,
    pick: Pick,
    key: Array,
) -> Targets:
    """WS-option's: what the pick adds to the day's reward, and then the day's other picks."""
    state, picks_left = env.pick(instance, pick.state, pick.node), pick.picks_left - 1
    chance = env.draw_chance(key, instance)
    target = losses.bellman_target(
        env.end_day(instance, state, chance)[1] - env.end_day(instance, pick.state, chance)[1],
        config.train.discount * (picks_left > 0),
        target_values(pick.replace(state=state, picks_left=picks_left)),
        env.legal(instance, state),
    )
    return pick.node[None], target[None], jnp.ones(1, bool)


def credit_targets(
    env: Env,
    config: AgentConfig,
    target_values: TargetValues,
    instance: Any,
    pick: Pick,
    key: Array,
) -> Targets:
    """Counterfactual credit for several promising nodes, whichever of them was picked."""
    low = config.low
    candidate_key, credit_key, chance_key = jax.random.split(key, 3)
    legal = env.legal(instance, pick.state)
    noise = low.candidate_noise * jax.random.gumbel(candidate_key, legal.shape)
    promise = jnp.where(legal, target_values(pick) + noise, -jnp.inf)
    _, nodes = jax.lax.top_k(promise, min(low.candidates, legal.size))
    credit_keys = jax.random.split(credit_key, low.credit_samples)
    targets = map_batch(lambda key: env.credit(key, instance, pick.state, nodes), credit_keys).mean(
        0
    )

    def with_look_ahead(node: Array, credit: Array) -> Array:
        state, picks_left = env.pick(instance, pick.state, node), pick.picks_left - 1
        discount = jnp.where(picks_left > 0, config.train.discount, low.night_discount)
        if low.night_discount:
            morning, _ = env.end_day(instance, state, chance)
            # Credit counts from what a day without picks brings, so that part is added here.
            credit += jnp.where(
                picks_left > 0, 0, discount * env.end_day(instance, morning, chance)[1]
            )
            share = jnp.round(env.even_share(morning)).astype(picks_left.dtype)
            state = select(picks_left > 0, state, morning)
            picks_left = jnp.where(picks_left > 0, picks_left, share)
        after = pick.replace(state=state, picks_left=picks_left)
        return losses.bellman_target(
            credit, discount, target_values(after), env.legal(instance, state)
        )

    if low.look_ahead:
        chance = env.draw_chance(chance_key, instance)
        targets = map_batch(with_look_ahead, nodes, targets)
    return nodes, targets, legal[nodes]
