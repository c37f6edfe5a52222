import dataclasses
import itertools

import jax
import numpy as np
import pytest

from envs import NO_PICK, AimConfig, SopConfig
from goalzero.campaign.cases import case_type
from goalzero.campaign.influence.coverage import Cover
from goalzero.campaign.influence.rr_cache import RRSetCache
from goalzero.campaign.influence.rr_greedy import rr_greedy
from goalzero.campaign.influence.rr_sets import sample_by_value, sample_sets
from goalzero.campaign.influence.rules import Chance
from goalzero.campaign.routing.case import RoutingCase
from goalzero.campaign.routing.local_search import local_search
from goalzero.campaign.routing.pyvrp_planner import prize_routes
from goalzero.campaign.selection import simulate


@pytest.mark.parametrize(
    "env", [AimConfig(num_nodes=40, horizon=3), SopConfig(num_nodes=40, horizon=3, limit=0.5)]
)
def test_the_campaigns_models_follow_the_benchmarks_rules(env):
    key = jax.random.key(0)
    instance = jax.jit(env.instances().draw)(key)
    chance, state, model = (
        env.draw_chance(key, instance),
        env.reset(instance),
        case_type(env).from_benchmark(env, instance),
    )
    real = np.asarray(instance.tails) < 40 if env.problem == "aim" else None
    ours = np.asarray(chance)
    if real is not None:
        ours = Chance(np.flatnonzero(ours[real]), willing=np.ones(40, bool))
    day = jax.jit(lambda s, picks: env.end_day(instance, env.pick_all(instance, s, picks), chance))
    morning, total = model.first_morning(), 0
    for _ in range(env.horizon):
        picks = np.flatnonzero(env.legal(instance, state))[:3].tolist()
        state, reward = day(state, np.array([*picks, NO_PICK]))
        morning, total = model.simulate_day(morning, picks, ours), total + float(reward)
        assert morning.score == pytest.approx(total, abs=1e-4)
        assert model.morning_of(state).budget_left == morning.budget_left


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
    env = AimConfig(num_nodes=100, horizon=10, budget=60)
    model = case_type(env).from_benchmark(env, jax.jit(env.instances().draw)(jax.random.key(0)))
    model = dataclasses.replace(model, probabilities=0 * model.probabilities, daily_cap=cap)
    days = simulate(model, model.first_morning(), rr_greedy(schedule), seed=0, run=0)
    assert [len(picks) for picks, _ in days] == counts


def test_reverse_reachable_sets_estimate_what_a_seed_adds():
    env, random = AimConfig(num_nodes=12, mean_degree=3, horizon=3), np.random.default_rng(0)
    model = case_type(env).from_benchmark(env, jax.jit(env.instances().draw)(jax.random.key(1)))
    model = dataclasses.replace(
        model,
        probabilities=random.random(model.tails.size) ** 2,
        values=random.random(12),
        reached=np.arange(12) == 0,
        active=np.arange(12) == 1,
        attendance=random.uniform(0.5, 1, 12),
    )
    start = model.first_morning()
    earlier = dataclasses.replace(start, inactive=np.ones(12, bool), active=np.zeros(12, bool))
    fresh, stocked = sample_sets(model, start, random), RRSetCache(model, earlier).sets_on(start, 3)
    estimates = [
        Cover(fresh, model.turnout).gains * 10 / fresh.roots.size,
        Cover(stocked, model.turnout).gains * 12 / stocked.roots.size,
        Cover(sample_by_value(model, start, 4000, random), model.turnout).gains
        * model.values[2:].sum()
        / 4000,
    ]

    def reach(seeds, chance):
        morning = start
        for picks in (seeds, [], []):
            morning = model.simulate_day(morning, picks, chance)
        return morning.score

    chances = [model.draw_chance(random) for _ in range(1500)]
    without = np.array([reach([], chance) for chance in chances])
    for seed in (2, 5, 9):
        gains = np.array([reach([seed], chance) for chance in chances]) - without
        error = 4 * gains.std() / 1500**0.5
        assert [e[seed] for e in estimates] == pytest.approx([gains.mean()] * 3, abs=error)


CLOCK = {"shift": (0, 100), "duration": np.full(7, 10.0), "home_each_night": True}
CLOCK |= {
    "open": np.array([0, 50, 0, 30, 0, 60, 0.0]),
    "close": np.array([99, 80, 45, 70, 60, 99, 99.0]),
}
CLOCK["travel"] = np.random.default_rng(0).uniform(5, 35, (7, 7)) * (1 - np.eye(7))


@pytest.mark.parametrize(
    ("planner", "rules"),
    [
        (local_search, {"horizon": 1, "limit": 1.5}),
        (local_search, {"horizon": 2, "limit": 0.8}),
        (local_search, {"horizon": 2, "limit": 0.6, "penalty": 1.0, "crowding": 0.1, "budget": 4}),
        (local_search, {"horizon": 2, "limit": 1.2, "home_each_night": True, "daily_cap": 2}),
        (prize_routes, {"horizon": 1, "limit": 1.5}),
        (prize_routes, {"horizon": 1, "limit": 1.5, "end": 3, "budget": 2}),
        (prize_routes, {"horizon": 2, "limit": 1.2, "home_each_night": True, "daily_cap": 2}),
        (prize_routes, {"horizon": 1} | CLOCK),
        (prize_routes, {"horizon": 2, "limit": 1.4} | CLOCK),
        (prize_routes, {"horizon": 2, "budget": 3} | CLOCK),
    ],
)
def test_the_planners_find_the_best_journey_on_a_small_map(planner, rules):
    random = np.random.default_rng(2)
    positions = random.random((7, 2))
    distances = np.linalg.norm(positions[:, None] - positions, axis=-1)
    model = RoutingCase(
        distances=distances, positions=positions, profits=random.random(7), **{"budget": 6} | rules
    )

    allowed = model.fits

    def best(morning):
        if morning.day == model.horizon:
            return morning.score
        places, sizes = np.flatnonzero(morning.unvisited), range(model.most_today(morning) + 1)
        routes = [list(route) for size in sizes for route in itertools.permutations(places, size)]
        scores = [best(model.end_day(morning, r)) for r in routes if allowed(morning, r)]
        return max(scores, default=-np.inf)

    morning = model.first_morning()
    while morning.day < model.horizon:
        route = planner()(model, morning, random)[0]
        assert allowed(morning, route)
        morning = model.end_day(morning, route)
    assert morning.score == pytest.approx(best(model.first_morning()))
