"""Phase 3 of Algorithm 1: the low level's loss on samples from replay."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Env, Instance, Instances, select
from envs.support.batching import map_batch
from goalzero.acting.decisions import LowLevel, legal_values
from goalzero.config import GoalZeroConfig
from goalzero.learning import losses
from goalzero.learning.replay import Pick, Replay, recall_pick, sample_pick_index

# A pick -> [N] the target network's values of the legal nodes, in the state before it.
TargetValues = Callable[[Pick], Array]
# The nodes to train on, their targets, and which of them count. Each is [C].
Targets = tuple[Array, Array, Array]


def low_loss(
    env: Env,
    config: GoalZeroConfig,
    low_level: Callable[[Array], LowLevel],
    target_level: Callable[[Array], LowLevel],
    make_targets: Callable[..., Targets],
    pick_loss: Callable[..., Array],
    replay: Replay,
    source: Instances,
    key: Array,
) -> Array:
    """Eq. 3 over a batch of picks. Each of the two levels takes a subgoal."""
    low = config.low

    def sample(key: Array) -> tuple[Instance, Pick, Targets]:
        game_key, pick_key, target_key = jax.random.split(key, 3)
        game = replay.sample_game(game_key, max(low.replay_picks // replay.games.picks.shape[1], 1))
        instance = source.draw(game.instance_key)
        index = sample_pick_index(pick_key, game)
        pick, following = (recall_pick(env, instance, game, i) for i in (index, index + 1))

        def target_values(pick: Pick) -> Array:
            graph = env.observe(instance, pick.state)
            of_nodes = functools.partial(target_level(pick.subgoal), graph, pick.picks_left)
            return legal_values(low, of_nodes, env.legal(instance, pick.state))

        return instance, pick, make_targets(target_values, instance, pick, following, target_key)

    def loss(instance: Instance, pick: Pick, targets: Targets) -> Array:
        nodes, wanted, valid = targets
        values = low_level(pick.subgoal)(env.observe(instance, pick.state), pick.picks_left, nodes)
        return pick_loss(values, wanted, valid & pick.made, low.level_weight)

    return map_batch(loss, *map_batch(sample, jax.random.split(key, low.batch))).mean()


def bellman_targets(
    env: Env,
    config: GoalZeroConfig,
    values: TargetValues,
    instance: Instance,
    pick: Pick,
    following: Pick,
) -> Targets:
    """Eq. 4. A day's last pick bootstraps from the game's next pick."""
    if config.low.keep_subgoal:
        following = following.replace(subgoal=pick.subgoal)
    target = losses.bellman_target(
        pick.reward,
        config.train.discount * following.made,
        values(following),
        env.legal(instance, following.state),
    )
    return pick.node[None], target[None], jnp.ones(1, bool)


def credit_targets(
    env: Env,
    config: GoalZeroConfig,
    values: TargetValues,
    instance: Instance,
    pick: Pick,
    key: Array,
) -> Targets:
    """Counterfactual credit for several promising nodes, whichever of them was picked."""
    low = config.low
    candidate_key, credit_key, chance_key = jax.random.split(key, 3)
    legal = env.legal(instance, pick.state)
    noise = low.candidate_noise * jax.random.gumbel(candidate_key, legal.shape)
    promise = jnp.where(legal, values(pick) + noise, -jnp.inf)
    _, nodes = jax.lax.top_k(promise, min(low.candidates, legal.size))
    credit_keys = jax.random.split(credit_key, low.credit_samples)
    samples = map_batch(lambda key: env.credit(key, instance, pick.state, nodes), credit_keys)
    targets = samples.mean(0)

    def with_look_ahead(node: Array, credit: Array) -> Array:
        state, picks_left = env.pick(instance, pick.state, node), pick.picks_left - 1
        discount = jnp.where(picks_left > 0, config.train.discount, low.night_discount)
        if low.night_discount:
            morning, _ = env.end_day(instance, state, chance)
            # Credit counts from what a day without picks brings, so that part is added here.
            idle_day = env.end_day(instance, morning, chance)[1]
            credit += jnp.where(picks_left > 0, 0, discount * idle_day)
            share = jnp.round(env.even_share(morning)).astype(picks_left.dtype)
            state = select(picks_left > 0, state, morning)
            picks_left = jnp.where(picks_left > 0, picks_left, share)
        after = pick.replace(state=state, picks_left=picks_left)
        return losses.bellman_target(credit, discount, values(after), env.legal(instance, state))

    if low.look_ahead:
        chance = env.draw_chance(chance_key, instance)
        targets = map_batch(with_look_ahead, nodes, targets)
    return nodes, targets, legal[nodes]
