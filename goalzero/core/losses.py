"""The paper's losses. Each is a function of one example."""

import dataclasses
from collections.abc import Callable

import chex
import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.lax import stop_gradient

from goalzero.core import two_hot


def chordal_distance(a: Array, b: Array) -> Array:
    """d(a, b) over the last axis, with a finite gradient at a = b."""
    return jnp.sqrt(jnp.sum((a - b) ** 2, axis=-1) + 1e-12)


def pull_loss(latent: Array, next_latent: Array, cap: float) -> Array:
    """Eq. 1a: one pick moves the latent by at most κ."""
    chex.assert_rank([latent, next_latent], 1)
    return jax.nn.relu(chordal_distance(latent, next_latent) - cap) ** 2


def push_loss(displacement: Array, margin: Array) -> Array:
    """Eq. 1b: a subgoal moves the latent by at least its margin."""
    return jax.nn.relu(margin - displacement)


def order_loss(scores: Array, durations: Array) -> Array:
    """Eq. 1c: of two executions from one state, each [2], the longer must score higher."""
    chex.assert_shape([scores, durations], (2,))
    longer = jnp.sign(durations[0] - durations[1])  # A tie gives 0, and so no loss.
    return jnp.abs(longer) * jax.nn.relu(1 - longer * (scores[0] - scores[1]))


def policy_loss(logits: Array, search_policy: Array) -> Array:
    """The cross-entropy to the search's policy."""
    return optax.softmax_cross_entropy(logits, stop_gradient(search_policy))


def value_loss(value: Array, target: Array) -> Array:
    """Half the squared error, and linear beyond an error of 1."""
    return optax.huber_loss(value, stop_gradient(target))


def reward_loss(logits: Array, reward: Array) -> Array:
    """The cross-entropy to the two-hot reward. A head with one bin predicts a scalar."""
    chex.assert_rank([logits, reward], [1, 0])
    if logits.size == 1:
        return value_loss(logits[0], reward)
    return optax.softmax_cross_entropy(logits, two_hot.to_two_hot(reward, logits.size))


def consistency_loss(predicted: Array, encoded: Array) -> Array:
    """1 - cosine between g(h, z) and h(s'), both of unit length (Assumption B.1)."""
    return 1 - jnp.sum(predicted * stop_gradient(encoded), axis=-1)


def imagine(next_latent: Callable[[Array, Array], Array], root: Array, actions: Array) -> Array:
    """[len(actions) + 1, D] The root and the latents after it, for losses along the path."""

    def step(latent: Array, action: Array) -> tuple[Array, Array]:
        following = next_latent(latent, action)
        # MuZero halves the gradient that flows back through each step.
        return (following + stop_gradient(following)) / 2, following

    return jnp.concatenate([root[None], jax.lax.scan(step, root, actions)[1]])


def n_step_returns(rewards: Array, values: Array, steps: int, discount: float) -> Array:
    """[T] Each day's value target, from the days' rewards [T] and search values [T]."""
    chex.assert_equal_shape([rewards, values])

    def look_one_further(_: Array, returns: Array) -> Array:
        return rewards + discount * jnp.append(returns[1:], 0.0)

    return jax.lax.fori_loop(0, min(steps, rewards.size), look_one_further, values)


def lambda_returns(rewards: Array, discounts: Array, next_values: Array, mix: float) -> Array:
    """[T] TD(λ) targets, with λ = `mix`. The last step bootstraps in full."""
    chex.assert_equal_shape([rewards, discounts, next_values])

    def look_back(later: Array, step: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        reward, discount, next_value = step
        return_ = reward + discount * ((1 - mix) * next_value + mix * later)
        return return_, return_

    steps = (rewards, discounts, next_values)
    return jax.lax.scan(look_back, next_values[-1], steps, reverse=True)[1]


def entropy(logits: Array) -> Array:
    log_policy = jax.nn.log_softmax(logits)
    return -jnp.sum(jnp.exp(log_policy) * log_policy, axis=-1)


def actor_loss(logits: Array, choice: Array, advantage: Array, entropy_bonus: Array) -> Array:
    """-J(ψ) of Section 4.3."""
    chex.assert_rank([logits, choice, advantage], [1, 0, 0])
    log_chance = jax.nn.log_softmax(logits)[choice]
    return -log_chance * stop_gradient(advantage) - entropy_bonus * entropy(logits)


def bellman_target(reward: Array, discount: Array, next_values: Array, next_legal: Array) -> Array:
    """Eq. 4, over the legal picks [N]. Where there is none, nothing is bootstrapped."""
    best = jnp.max(next_values, where=next_legal, initial=-jnp.inf)
    return reward + discount * jnp.where(next_legal.any(), best, 0.0)


def pick_loss(values: Array, targets: Array, valid: Array, level_weight: float = 1.0) -> Array:
    """Eq. 3, averaged over a state's valid candidates [C].

    An error that all candidates share changes no pick, and counts only `level_weight`.
    """
    chex.assert_equal_shape([values, targets, valid])
    weights = valid / jnp.maximum(valid.sum(), 1)
    errors = jnp.where(valid, values - stop_gradient(targets), 0.0)
    level = jnp.sum(weights * errors)
    return jnp.sum(weights * (errors - level) ** 2) + level_weight * level**2


@dataclasses.dataclass(frozen=True)
class Losses:
    """The losses that a variant can replace. A replacement takes the same arguments.

    GoalZero trains with them all, and our own agents with `value`, `policy` and `pick`.
    `policy`, `value` and `consistency` may get a leading axis of days, and must keep it.
    """

    pull: Callable[..., Array] = pull_loss
    push: Callable[..., Array] = push_loss
    order: Callable[..., Array] = order_loss
    policy: Callable[..., Array] = policy_loss
    value: Callable[..., Array] = value_loss
    reward: Callable[..., Array] = reward_loss
    consistency: Callable[..., Array] = consistency_loss
    actor: Callable[..., Array] = actor_loss
    pick: Callable[..., Array] = pick_loss
