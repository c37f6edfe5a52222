"""A linear fit to the returns, which WS-option's Q-network may learn relative to.

The fit takes out what any budget would earn, and so leaves the network its precision for the
differences between budgets. Like any potential Φ(s), it changes no best choice (Ng, Harada and
Russell, 1999).
"""

import jax.numpy as jnp
from jax import Array

from envs.base import Env, Instance, State

_RIDGE = 1e-3


def summarise(env: Env, instance: Instance, state: State) -> Array:
    """[F] What Φ is linear in: the observation's averages, alone and times the time left."""
    graph = env.observe(instance, state)
    averages = jnp.concatenate([jnp.ones(1), graph.globals[0], graph.nodes.mean(axis=0)])
    return jnp.concatenate([averages, averages * env.days_left(state) / env.horizon])


def fit_potential(summaries: Array, returns: Array, counted: Array) -> Array:
    """[F] Ridge regression of returns [M] on summaries [M, F], over the rows that are counted."""
    weighted = jnp.where(counted, summaries.T, 0) / counted.sum()
    gram = weighted @ summaries + _RIDGE * jnp.eye(len(weighted))
    return jnp.linalg.solve(gram, weighted @ returns)
