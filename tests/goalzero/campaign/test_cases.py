import dataclasses
import itertools

import jax
import networkx as nx
import numpy as np
import pytest

from envs import NO_PICK, AimConfig, SopConfig
from goalzero.campaign.compiled import case_from_env, state_from_env
from goalzero.campaign.influence.case import InfluenceCase
from goalzero.campaign.influence.rr_cache import RRSetCache
from goalzero.campaign.influence.rr_sets import Coverage, sample_by_value, sample_sets
from goalzero.campaign.influence.rules import Chance
from goalzero.campaign.routing.case import RoutingCase
from goalzero.campaign.simulation import simulate


def network(nodes, arcs, **fields):
    tails, heads = np.transpose(nx.gnm_random_graph(nodes, arcs, seed=1, directed=True).edges)
    usual = dict.fromkeys(("reached", "active", "excluded"), np.zeros(nodes, bool))
    usual |= {"values": np.ones(nodes), "probabilities": np.zeros(arcs)}
    return InfluenceCase(tails=tails, heads=heads, **usual | fields)


@pytest.mark.parametrize(
    "env", [AimConfig(num_nodes=40, horizon=3), SopConfig(num_nodes=40, horizon=3, limit=0.5)]
)
def test_the_cases_follow_the_benchmarks_rules(env):
    key = jax.random.key(0)
    instance = jax.jit(env.instances().draw)(key)
    chance, state, case = (
        env.draw_chance(key, instance),
        env.reset(instance),
        case_from_env(env, instance),
    )
    real = np.asarray(instance.tails) < 40 if env.problem == "aim" else None
    ours = np.asarray(chance)
    if real is not None:
        ours = Chance(np.flatnonzero(ours[real]), willing=np.ones(40, bool))
    day = jax.jit(lambda s, picks: env.end_day(instance, env.pick_all(instance, s, picks), chance))
    now, total = case.initial_state(), 0
    for _ in range(env.horizon):
        picks = np.flatnonzero(env.legal(instance, state))[:3].tolist()
        state, reward = day(state, np.array([*picks, NO_PICK]))
        now, total = case.simulate_day(now, picks, ours), total + float(reward)
        assert now.score == pytest.approx(total, abs=1e-4)
        converted = state_from_env(state)
        for name in ("day", "budget_left", "inactive", "active", "unvisited", "location"):
            assert np.array_equal(getattr(converted, name, 0), getattr(now, name, 0))


@pytest.mark.parametrize(
    ("schedule", "cap", "counts"),
    [
        ("brisk", None, [12, 7, 7, 7, 7, 7, 7, 6, 0, 0]),
        ("brisk", 7, [7, 7, 7, 7, 7, 7, 7, 7, 4, 0]),
        ("early", None, [18, 11, 11, 10, 10, 0, 0, 0, 0, 0]),
        ("even", None, [6] * 10),
        ("front", None, [30, 4, 4, 4, 3, 3, 3, 3, 3, 3]),
    ],
)
def test_each_schedule_spends_the_budget_as_documented(schedule, cap, counts):
    case = network(100, 300, horizon=10, budget=60, daily_cap=cap)
    planner = case.planners[f"rr-greedy-{schedule}"]
    days = simulate(case, case.initial_state(), planner, seed=0, run=0)
    assert [len(picks) for picks, _ in days] == counts


def test_reverse_reachable_sets_estimate_what_a_seed_adds():
    random = np.random.default_rng(0)
    case = network(
        12,
        36,
        horizon=3,
        budget=3,
        probabilities=random.random(36) ** 2,
        values=random.random(12),
        reached=np.arange(12) == 0,
        active=np.arange(12) == 1,
        attendance=random.uniform(0.5, 1, 12),
    )
    start = case.initial_state()
    earlier = dataclasses.replace(start, inactive=np.ones(12, bool), active=np.zeros(12, bool))
    fresh, cached = sample_sets(case, start, random), RRSetCache(case, earlier).sets_for(start, 3)
    estimates = [
        Coverage(fresh, case.attendance_rates).gains * 10 / fresh.roots.size,
        Coverage(cached, case.attendance_rates).gains * 12 / cached.roots.size,
        Coverage(sample_by_value(case, start, 4000, random), case.attendance_rates).gains
        * case.values[2:].sum()
        / 4000,
    ]

    def reach(seeds, chance):
        now = start
        for picks in (seeds, [], []):
            now = case.simulate_day(now, picks, chance)
        return now.score

    chances = [case.draw_chance(random) for _ in range(1500)]
    without = np.array([reach([], chance) for chance in chances])
    for seed in (2, 5, 9):
        gains = np.array([reach([seed], chance) for chance in chances]) - without
        error = 4 * gains.std() / 1500**0.5
        assert [e[seed] for e in estimates] == pytest.approx([gains.mean()] * 3, abs=error)


CLOCK = {"shift": (0, 100), "duration": np.full(7, 10.0), "home_each_night": True}
CLOCK |= {
    "open": np.array([0, 50, 0, 30, 0, 60, 0.0])[:, None],
    "close": np.array([99, 80, 45, 70, 60, 99, 99.0])[:, None],
}
CLOCK["travel"] = np.random.default_rng(0).uniform(5, 35, (7, 7)) * (1 - np.eye(7))


@pytest.mark.parametrize(
    ("planner", "rules"),
    [
        ("local-search", {"horizon": 1, "limit": 1.5}),
        ("local-search", {"horizon": 2, "limit": 0.8}),
        (
            "local-search",
            {"horizon": 2, "limit": 0.6, "penalty": 1.0, "crowding": 0.1, "budget": 4},
        ),
        ("local-search", {"horizon": 2, "limit": 1.2, "home_each_night": True, "daily_cap": 2}),
        ("pyvrp", {"horizon": 1, "limit": 1.5}),
        ("pyvrp", {"horizon": 1, "limit": 1.5, "end": 3, "budget": 2}),
        ("pyvrp", {"horizon": 2, "limit": 1.2, "home_each_night": True, "daily_cap": 2}),
        ("pyvrp", {"horizon": 1} | CLOCK),
        ("pyvrp", {"horizon": 2, "limit": 1.4} | CLOCK),
        ("pyvrp", {"horizon": 2, "budget": 3} | CLOCK),
    ],
)
def test_the_planners_find_the_best_routes_on_a_small_map(planner, rules):
    random = np.random.default_rng(2)
    positions = random.random((7, 2))
    distances = np.linalg.norm(positions[:, None] - positions, axis=-1)
    case = RoutingCase(
        distances=distances, positions=positions, profits=random.random(7), **{"budget": 6} | rules
    )

    allowed = case.fits

    def best(now):
        if now.day == case.horizon:
            return now.score
        places, sizes = np.flatnonzero(now.unvisited), range(case.most_today(now) + 1)
        routes = [list(route) for size in sizes for route in itertools.permutations(places, size)]
        scores = [best(case.end_day(now, r)) for r in routes if allowed(now, r)]
        return max(scores, default=-np.inf)

    now = case.initial_state()
    while now.day < case.horizon:
        route = case.planners[planner](case, now, random)[0]
        assert allowed(now, route)
        now = case.end_day(now, route)
    assert now.score == pytest.approx(best(case.initial_state()))
