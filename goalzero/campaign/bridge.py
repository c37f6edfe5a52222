"""Between the campaign's models and the compiled environments, both ways."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from envs import NO_PICK, Aim, AimState, CityMap, Env, Graph, Sop, SopState
from envs.compiling import quick_jit
from envs.readers.places import distances_between
from envs.sop.city_map import DEPOT, depot_first
from goalzero.agents import make_policy
from goalzero.campaign.journey import Journey, JourneyMorning
from goalzero.campaign.model import Model, Morning, Planner
from goalzero.campaign.spread import Spread, SpreadMorning
from goalzero.planners.registry import make_planners
from goalzero.shipped import SHIPPED, load_shipped

_NEIGHBOURS = 8
_STEEP = 100.0  # the penalty that stands in for a hard limit


def compiled_planner(name: str) -> Planner:
    """The shipped agent or a compiled planner, on a campaign.

    It sees the nearest benchmark problem: barred nodes are absent, all values are equal, and
    distances are straight lines. Its picks are then cut back to what the user's model allows.
    """

    def plan(model: Any, morning: Any, random: np.random.Generator) -> list[int]:
        env, instance, nodes, to_state = _as_benchmark(model)
        key = random.integers(2**32, size=2, dtype=np.uint32)
        picks = np.asarray(_compile(name, env)(key, instance, to_state(morning)))
        chosen = nodes[picks[picks != NO_PICK]].tolist()[: model.most_today(morning)]
        return model.made_legal(morning, chosen) if isinstance(model, Journey) else chosen

    return plan


def as_model(env: Env, instance: Any) -> Model:
    """The campaign's model of a benchmark instance."""
    if isinstance(env, Sop):
        positions = np.asarray(instance.positions, float)
        return Journey(
            horizon=env.horizon,
            budget=env.budget,
            distances=distances_between(positions),
            positions=positions,
            profits=np.asarray(instance.profits, float),
            depot=DEPOT,
            limit=env.limit,
            penalty=env.length_penalty,
            drift=env.drift,
            profit_floor=env.profit_floor,
            crowding=env.crowding,
        )
    real, nobody = (
        np.asarray(instance.tails) < instance.num_nodes,
        np.zeros(instance.num_nodes, bool),
    )
    return Spread(
        horizon=env.horizon,
        budget=env.budget,
        tails=np.asarray(instance.tails)[real],
        heads=np.asarray(instance.heads)[real],
        probabilities=np.asarray(instance.probabilities)[real],
        values=np.ones(instance.num_nodes),
        reached=nobody,
        active=nobody,
        excluded=nobody,
    )


def as_morning(state: AimState | SopState) -> Morning:
    clock: dict[str, Any] = {
        "day": int(state.day),
        "budget_left": int(state.budget_left),
        "score": 0,
    }
    if isinstance(state, SopState):
        profits, unvisited = np.asarray(state.profits, float), np.asarray(state.unvisited)
        return JourneyMorning(**clock, profits=profits, unvisited=unvisited, city=int(state.city))
    inactive, active = np.asarray(state.inactive), np.asarray(state.active)
    return SpreadMorning(**clock, inactive=inactive, active=active, barred=np.zeros_like(active))


@functools.lru_cache(maxsize=16)
def _compile(name: str, env: Env) -> Callable[..., Any]:
    if name == SHIPPED:
        config, weights = load_shipped("sop" if isinstance(env, Sop) else "aim")
        return quick_jit(make_policy(env, config, weights))
    return jax.jit(make_planners(env)[name])


@functools.lru_cache(maxsize=1)
def _as_benchmark(model: Model) -> tuple[Env, Any, np.ndarray, Callable[[Any], Any]]:
    """The environment, its instance, the model's node for each of its own, and its states."""
    if isinstance(model, Journey):
        return _as_sop(model)
    assert isinstance(model, Spread)

    def to_state(morning: SpreadMorning) -> AimState:
        fields = (
            morning.day,
            morning.budget_left,
            morning.inactive & ~morning.barred,
            morning.active,
            0,
        )
        return AimState(*_narrow(fields))

    env, size = Aim(horizon=model.horizon, budget=model.budget), model.values.size
    graph = Graph.from_arcs(size, model.tails, model.heads, model.probabilities)
    return env, graph, np.arange(size), to_state


def _as_sop(model: Journey) -> tuple[Env, Any, np.ndarray, Callable[[Any], Any]]:
    order, unit = depot_first(model.profits.size, model.depot), model.profits.max() or 1.0
    longest = model.profits.size + 1
    env = Sop(
        horizon=model.horizon,
        budget=model.budget,
        limit=longest if model.limit is None else np.clip(model.limit / model.span, 1e-6, longest),
        length_penalty=_STEEP if model.penalty is None else model.penalty * model.span / unit,
        crowding=model.crowding / unit,
    )

    def to_state(morning: JourneyMorning) -> SopState:
        profits, unvisited = morning.profits[order] / unit, morning.unvisited[order]
        city = np.argmax(order == morning.city)
        fields = (
            morning.day,
            morning.budget_left,
            profits * unvisited,
            unvisited,
            city,
            0.0,
            0.0,
            0,
        )
        return SopState(*_narrow(fields))

    city_map = CityMap.from_any_units(model.positions[order], model.profits[order], _NEIGHBOURS)
    return env, city_map, order, to_state


def _narrow(fields: tuple) -> list[Any]:
    """JAX's 32-bit types, and never weak ones."""
    arrays = map(np.asarray, fields)
    return [array.astype(jax.dtypes.canonicalize_dtype(array.dtype)) for array in arrays]
