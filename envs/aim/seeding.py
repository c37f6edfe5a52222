"""AIM's heuristics and the mean-field planner."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from envs.aim.graph import Graph
from envs.aim.rules import AimRules, AimState
from envs.base import Policy
from envs.episodes import pick_greedily
from envs.schedules import Schedule

# This factor keeps log(1 - p) and its gradient finite on an arc that is sure to succeed.
_ALMOST_SURE = 1 - 1e-4


def degree(graph: Graph, state: AimState) -> Array:
    """[N] The number of inactive out-neighbours."""
    return graph.sum_out(state.inactive[graph.heads].astype(jnp.float32))


def score(graph: Graph, state: AimState) -> Array:
    """[N] The summed probability of the arcs to inactive out-neighbours."""
    return graph.sum_out(graph.probabilities * state.inactive[graph.heads])


def heuristic(
    env: AimRules, schedule: Schedule, rule: Callable[[Graph, AimState], Array]
) -> Policy:
    """The policy that ranks nodes by `rule` once a day, and picks as many as `schedule` says."""

    def policy(key: Array, graph: Graph, state: AimState) -> Array:
        ranking = rule(graph, state)
        return pick_greedily(env, graph, state, schedule(env, state), lambda *_: ranking)[1]

    return policy


def mean_field_gains(env: AimRules, graph: Graph, state: AimState) -> Array:
    """[N] Each node's gain from being seeded now, if neighbours were independent."""

    def spread(beliefs: tuple[Array, Array], running: Array) -> tuple[tuple[Array, Array], None]:
        inactive, active = beliefs
        success = _ALMOST_SURE * graph.probabilities * active[graph.tails]
        reached = running * inactive * -jnp.expm1(graph.sum_in(jnp.log1p(-success)))
        return (inactive - reached, reached), None

    def expected_reach(seeding: Array) -> Array:
        seeded = state.inactive * seeding
        start = (state.inactive - seeded, state.active + seeded)
        running = jnp.arange(env.horizon) < env.days_left(state)
        (inactive, _), _ = jax.lax.scan(spread, start, running)
        return graph.num_nodes - inactive.sum()

    return jax.grad(expected_reach)(jnp.zeros(graph.num_nodes))


def mean_field(env: AimRules, schedule: Schedule | None = None) -> Policy:
    """The policy that keeps picking the node of highest mean-field gain, by default evenly."""

    def policy(key: Array, graph: Graph, state: AimState) -> Array:
        budget = schedule(env, state) if schedule else env.even_budget(state)
        return pick_greedily(
            env, graph, state, budget, lambda now, _: mean_field_gains(env, graph, now)
        )[1]

    return policy
