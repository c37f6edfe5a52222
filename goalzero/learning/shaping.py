"""Between the problem's rewards and the world model's.

The model learns (r + γ·Φ(s′) − Φ(s)) / unit, and values less Φ. No potential Φ changes which
decisions are best (Ng, Harada and Russell, 1999). A linear fit to the returns takes out what any
subgoal would earn, and so leaves the heads their precision for the differences between subgoals.
"""

import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.base import Env, Instance, State

_RIDGE = 1e-3


def summarise(env: Env, instance: Instance, state: State) -> Array:
    """[F] What Φ is linear in: the observation's averages, alone and times the time left."""
    graph = env.observe(instance, state)
    averages = jnp.concatenate([jnp.ones(1), graph.globals[0], graph.nodes.mean(axis=0)])
    return jnp.concatenate([averages, averages * env.days_left(state) / env.horizon])


class Shaping(struct.PyTreeNode):
    coefficients: Array  # [F]
    unit: Array

    def potential(self, summaries: Array) -> Array:
        """[..., F] -> [...] Φ, in the problem's units."""
        return jnp.sum(summaries * self.coefficients, axis=-1)

    def rewards_to_model(self, rewards: Array, summaries: Array, discount: float) -> Array:
        """[T] A whole game's, from its mornings' summaries. Φ is 0 after the last day."""
        potentials = self.potential(summaries)
        return (rewards + discount * jnp.append(potentials[1:], 0.0) - potentials) / self.unit

    def value_to_model(self, value: Array, summary: Array) -> Array:
        return (value - self.potential(summary)) / self.unit

    def value_from_model(self, value: Array, summary: Array) -> Array:
        return value * self.unit + self.potential(summary)

    def fit(self, summaries: Array, returns: Array, counted: Array) -> "Shaping":
        """Ridge regression of returns [M] on summaries [M, F], over the rows that are counted."""
        weighted = summaries.T * counted / counted.sum()
        # In full precision: an accelerator's default rounding is as large as the ridge.
        gram = jnp.matmul(weighted, summaries, precision="highest")
        moments = jnp.matmul(weighted, returns, precision="highest")
        return self.replace(
            coefficients=jnp.linalg.solve(gram + _RIDGE * jnp.eye(len(gram)), moments)
        )
