"""Converts between cases and the compiled problems, so that each can use the other's policies."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from numpy.random import Generator

from envs import NO_PICK, Aim, AimState, CityMap, Env, Graph, SopState
from envs.problems import PROBLEMS
from envs.readers.places import distances_between
from envs.support.compiling import quick_jit
from envs.support.precision import matmul_precision
from goalzero.campaign.case import Case, CaseState, Plan
from goalzero.campaign.influence.case import InfluenceCase
from goalzero.campaign.influence.rules import InfluenceState
from goalzero.campaign.routing.case import RoutingCase
from goalzero.campaign.routing.rules import RoutingState
from goalzero.policies.table import SHIPPED, make_planners
from goalzero.policies.trained import Trained, load_shipped

_NEIGHBOURS = 8
_STEEP_PENALTY = 100.0  # it stands in for a hard limit


@matmul_precision()
def plan_compiled(
    policy: str | Trained, case: Case, state: Any, rng: Generator, origin: Any = None
) -> Plan:
    """Plays the policy on the nearest compiled problem, and cuts its picks to the case's rules."""
    env, instance, nodes = _nearest_problem(case)
    seen: Any
    if isinstance(case, RoutingCase):
        unvisited, city = state.unvisited[nodes], np.argmax(nodes == state.location)
        profits = state.profits[nodes] / (case.profits.max() or 1.0) * unvisited
        seen = SopState(state.day, state.budget_left, profits, unvisited, city, 0.0, 0.0, 0)  # type: ignore[arg-type]
    else:  # people who may not be picked count as removed
        seen = AimState(state.day, state.budget_left, state.pickable, state.active, 0)  # type: ignore[arg-type]
    key = rng.integers(2**32, size=2, dtype=np.uint32)
    picks = np.asarray(_compile(policy, env)(key, instance, jax.tree.map(_as_32_bits, seen)))
    return [case.made_legal(state, nodes[picks[picks != NO_PICK]].tolist())]


def case_from_env(env: Any, instance: Any) -> Case:
    """The case that has the same rules as an `Aim` or a `Sop` on this instance."""
    instance = jax.tree.map(np.asarray, instance)
    fields: dict[str, Any] = {"horizon": env.horizon, "budget": env.budget}
    if isinstance(env, Aim):
        real, nobody = instance.tails < instance.num_nodes, np.zeros(instance.num_nodes, bool)
        fields |= {n: getattr(instance, n)[real] for n in ("tails", "heads", "probabilities")}
        fields |= dict.fromkeys(("reached", "active", "excluded"), nobody)
        return InfluenceCase(values=np.ones(nobody.size), **fields)
    positions, own = instance.positions.astype(float), instance.lengths
    fields["distances"] = distances_between(positions) if own is None else own.astype(float)
    fields |= {name: getattr(env, name) for name in ("limit", "drift", "profit_floor", "crowding")}
    profits = instance.profits.astype(float)
    return RoutingCase(positions=positions, profits=profits, penalty=env.length_penalty, **fields)


def state_from_env(state: Any) -> CaseState:
    state = jax.tree.map(np.asarray, state)
    shared = int(state.day), int(state.budget_left), 0.0
    if isinstance(state, AimState):
        masks: Any = state.inactive, state.active, np.zeros_like(state.active)
        return InfluenceState(*shared, *masks)
    return RoutingState(*shared, state.profits.astype(float), state.unvisited, int(state.city))


@functools.lru_cache(maxsize=1)
def _nearest_problem(case: Any) -> tuple[Env, Any, np.ndarray]:
    """Returns the problem, its instance, and the case's node for each node of that instance.

    People's values become equal, distances become straight lines, and a hard limit a penalty.
    """
    env = dataclasses.replace(PROBLEMS[case.problem], horizon=case.horizon, budget=case.budget)
    if isinstance(case, InfluenceCase):
        graph = Graph.from_arcs(case.values.size, case.tails, case.heads, case.probabilities)
        return env, graph, np.arange(case.values.size)
    nodes = np.append(case.depot, np.delete(np.arange(case.profits.size), case.depot))
    unit, longest = case.profits.max() or 1.0, case.profits.size + 1
    limit = longest if case.limit is None else np.clip(case.limit / case.diameter, 1e-6, longest)
    penalty = _STEEP_PENALTY if case.penalty is None else case.penalty * case.diameter / unit
    rules = {"limit": limit, "length_penalty": penalty, "crowding": case.crowding / unit}
    city_map = CityMap.from_any_units(case.positions[nodes], case.profits[nodes], _NEIGHBOURS)
    return dataclasses.replace(env, **rules), city_map, nodes


@functools.lru_cache(maxsize=16)
def _compile(policy: str | Trained, env: Env) -> Callable[..., jax.Array]:
    policy = load_shipped(env) if policy == SHIPPED else policy
    if isinstance(policy, Trained):
        return quick_jit(policy.policy(env, policy.per_seed[policy.best]))
    return jax.jit(make_planners(env)[policy])


def _as_32_bits(value: np.typing.ArrayLike) -> np.ndarray:
    """A Python number would get a weak type, which a policy's loops cannot carry."""
    array = np.asarray(value)
    return array.astype(jax.dtypes.canonicalize_dtype(array.dtype))
