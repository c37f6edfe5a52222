"""The paper's losses, over a batch [B]. Heads, where there are several, lie on a leading axis."""

import chex
import jax
import jax.numpy as jnp
from jax import Array
from jax.lax import stop_gradient

_MAX_AWR_WEIGHT = 100.0


def backup(success: Array, discount: float, next_value: Array) -> Array:
    """r + γ·V(s′), where r is −1 until the goal is reached, and the goal ends the episode."""
    return jnp.where(success, 0.0, -1 + discount * next_value)


def expectile_weight(shortfall: Array, expectile: float) -> Array:
    """|τ − 1(x < 0)| for x = target − V. The paper prints the difference the other way round."""
    return jnp.where(shortfall < 0, 1 - expectile, expectile)


def expectile_loss(value: Array, target: Array, expectile: float) -> Array:
    """Eq. 2: expectile regression."""
    chex.assert_equal_shape([value, target])
    shortfall = stop_gradient(target) - value
    return jnp.mean(expectile_weight(shortfall, expectile) * shortfall**2)


def regression_loss(heads: Array, target: Array) -> Array:
    """Eq. 3, and Q_h's loss in Appendix C. The losses of the heads are summed."""
    chex.assert_rank([heads, target], [2, 1])
    return jnp.mean(jnp.sum((heads - stop_gradient(target)) ** 2, axis=0))


def ivl_loss(heads: Array, target_heads: Array, backups: Array, expectile: float) -> Array:
    """Eq. 5. Each head regresses to its own backup; the target network alone decides the weight."""
    chex.assert_equal_shape([heads, target_heads, backups])
    weight = expectile_weight(backups.min(axis=0) - target_heads.mean(axis=0), expectile)
    return jnp.mean(weight * jnp.sum((stop_gradient(backups) - heads) ** 2, axis=0))


def negative_log_likelihood(mean: Array, action: Array) -> Array:
    """[B, A] -> [B] −log π for a Gaussian with σ = 1, less its constant."""
    chex.assert_equal_shape([mean, action])
    return 0.5 * jnp.sum((mean - stop_gradient(action)) ** 2, axis=-1)


def mixture_negative_log_likelihood(
    log_weights: Array, means: Array, action: Array, deviation: float
) -> Array:
    """[B, K], [B, K, A], [B, A] -> [B] The same for a mixture of K Gaussians."""
    squares = jnp.sum((means - stop_gradient(action)[:, None]) ** 2, axis=-1)
    return -jax.nn.logsumexp(log_weights - 0.5 * squares / deviation**2, axis=-1)


def awr_weight(advantage: Array, alpha: float) -> Array:
    return jnp.minimum(jnp.exp(alpha * stop_gradient(advantage)), _MAX_AWR_WEIGHT)


def awr_loss(mean: Array, action: Array, advantage: Array, alpha: float) -> Array:
    """Eqs. 4 and 6: advantage-weighted regression."""
    return jnp.mean(awr_weight(advantage, alpha) * negative_log_likelihood(mean, action))


def ddpgbc_loss(mean: Array, action: Array, value_of_mean: Array, alpha: float) -> Array:
    """Eq. 10, with Q divided by its size so that α means the same on every task."""
    size = stop_gradient(jnp.mean(jnp.abs(value_of_mean))) + 1e-6
    return -jnp.mean(value_of_mean) / size + alpha * jnp.mean(negative_log_likelihood(mean, action))
