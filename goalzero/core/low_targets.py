"""What the low level is trained towards: the paper's target (Eq. 4), or ours."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import Instance, select
from envs.support.batching import map_batch
from goalzero.core import losses
from goalzero.core.low_level import LowLevel
from goalzero.core.replay import Pick


class Targets(NamedTuple):
    """What the low level is trained on in one state. Each array is [C]."""

    nodes: Array
    values: Array
    valid: Array


def bootstrap(
    target: LowLevel, instance: Instance, reward: Array, discount: Array, after: Pick
) -> Array:
    """Eq. 4: the reward, plus the target network's best value in the state of the pick `after`."""
    values = target.values(instance, after.state, after.subgoal, after.picks_left)
    return losses.bellman_target(reward, discount, values, target.env.legal(instance, after.state))


def bellman_targets(
    target: LowLevel, discount: float, instance: Instance, pick: Pick, next_pick: Pick
) -> Targets:
    """The paper's target. The last pick of a day bootstraps from the game's next pick."""
    if target.config.keep_subgoal:
        next_pick = next_pick.replace(subgoal=pick.subgoal)
    value = bootstrap(target, instance, pick.reward, discount * next_pick.made, next_pick)
    return Targets(pick.node[None], value[None], jnp.ones(1, bool))


def credit_targets(
    target: LowLevel, discount: float, instance: Instance, pick: Pick, key: Array
) -> Targets:
    """Our target: what each of several promising nodes would add, whichever was picked."""
    env, config = target.env, target.config
    candidate_key, credit_key, chance_key = jax.random.split(key, 3)
    legal = env.legal(instance, pick.state)
    values = target.values(instance, pick.state, pick.subgoal, pick.picks_left)
    nodes = draw_candidates(target, candidate_key, values, legal)
    credit_keys = jax.random.split(credit_key, config.credit_samples)
    samples = map_batch(lambda key: env.credit(key, instance, pick.state, nodes), credit_keys)
    credits = samples.mean(axis=0)

    def with_look_ahead(node: Array, credit: Array) -> Array:
        state, picks_left = env.pick(instance, pick.state, node), pick.picks_left - 1
        same_day = picks_left > 0
        weight = jnp.where(same_day, discount, config.night_discount)
        if config.night_discount:
            chance = env.draw_chance(chance_key, instance)
            tomorrow, _ = env.end_day(instance, state, chance)
            # Credit leaves out what tomorrow brings without any pick, so that is added here.
            credit += jnp.where(same_day, 0, weight * env.end_day(instance, tomorrow, chance)[1])
            share = jnp.round(env.even_share(tomorrow)).astype(picks_left.dtype)
            state = select(same_day, state, tomorrow)
            picks_left = jnp.where(same_day, picks_left, share)
        after = pick.replace(state=state, picks_left=picks_left)
        return bootstrap(target, instance, credit, weight, after)

    if config.look_ahead:
        credits = map_batch(with_look_ahead, nodes, credits)
    return Targets(nodes, credits, legal[nodes])


def draw_candidates(low_level: LowLevel, key: Array, values: Array, legal: Array) -> Array:
    """[C] Legal nodes, drawn without replacement from a softmax of their values."""
    config = low_level.config
    noisy = values + config.candidate_noise * jax.random.gumbel(key, legal.shape)
    return jax.lax.top_k(jnp.where(legal, noisy, -jnp.inf), min(config.candidates, legal.size))[1]
