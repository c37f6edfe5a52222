import dataclasses
import itertools

import jax
import numpy as np
import pytest

from envs import NO_PICK, AimConfig, SopConfig
from envs.aim.reverse_reachable import rr_greedy, sample_sets
from envs.sop.case import MapCase
from envs.sop.local_search import local_search
from goalzero.policies.choice import simulate


@pytest.mark.parametrize(
    "env", [AimConfig(num_nodes=40, horizon=3), SopConfig(num_nodes=40, horizon=3, limit=0.5)]
)
def test_the_campaigns_models_follow_the_benchmarks_rules(env):
    key = jax.random.key(0)
    instance = jax.jit(env.instances().draw)(key)
    chance, state, model = (
        env.draw_chance(key, instance),
        env.reset(instance),
        env.case_type.from_benchmark(env, instance),
    )
    real = np.asarray(instance.tails) < 40 if env.problem == "aim" else None
    ours = np.asarray(chance) if real is None else np.flatnonzero(np.asarray(chance)[real])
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
    ],
)
def test_each_schedule_spends_the_budget_as_documented(schedule, cap, counts):
    env = AimConfig(num_nodes=100, horizon=10, budget=60)
    model = env.case_type.from_benchmark(env, jax.jit(env.instances().draw)(jax.random.key(0)))
    model = dataclasses.replace(model, probabilities=0 * model.probabilities, daily_cap=cap)
    days = simulate(model, model.first_morning(), rr_greedy(schedule), seed=0, run=0)
    assert [len(picks) for picks, _ in days] == counts


def test_reverse_reachable_sets_estimate_what_a_seed_adds():
    env, random = AimConfig(num_nodes=12, mean_degree=3, horizon=3), np.random.default_rng(0)
    model = env.case_type.from_benchmark(env, jax.jit(env.instances().draw)(jax.random.key(1)))
    model = dataclasses.replace(
        model,
        probabilities=random.random(model.tails.size) ** 2,
        values=random.random(12),
        reached=np.arange(12) == 0,
        active=np.arange(12) == 1,
    )
    start = model.first_morning()
    batches = list(sample_sets(model, start, random, effort=20))
    rounds = sum(weights.size for _, weights in batches) / start.inactive.sum()
    estimates = sum(weights @ sets for sets, weights in batches) / rounds

    def reach(seeds, chance):
        morning = start
        for picks in (seeds, [], []):
            morning = model.simulate_day(morning, picks, chance)
        return morning.score

    chances = [model.draw_chance(random) for _ in range(1500)]
    without = np.array([reach([], chance) for chance in chances])
    for seed in (2, 5, 9):
        gains = np.array([reach([seed], chance) for chance in chances]) - without
        assert estimates[seed] == pytest.approx(gains.mean(), abs=4 * gains.std() / 1500**0.5)


@pytest.mark.parametrize(
    "rules",
    [
        {"horizon": 1, "limit": 1.5},
        {"horizon": 2, "limit": 0.8},
        {"horizon": 2, "limit": 0.6, "penalty": 1.0, "crowding": 0.1, "budget": 4},
        {"horizon": 2, "limit": 1.2, "home_each_night": True, "daily_cap": 2},
    ],
)
def test_local_search_finds_the_best_journey_on_a_small_map(rules):
    random = np.random.default_rng(2)
    positions = random.random((7, 2))
    distances = np.linalg.norm(positions[:, None] - positions, axis=-1)
    model = MapCase(
        distances=distances, positions=positions, profits=random.random(7), **{"budget": 6} | rules
    )

    def allowed(morning, route):
        return model.penalty or not model.excess(model.length(morning, route))

    def best(morning):
        if morning.day == model.horizon:
            return morning.score
        places, sizes = np.flatnonzero(morning.unvisited), range(model.most_today(morning) + 1)
        routes = [list(route) for size in sizes for route in itertools.permutations(places, size)]
        scores = [best(model.end_day(morning, r)) for r in routes if allowed(morning, r)]
        return max(scores, default=-np.inf)

    morning = model.first_morning()
    while morning.day < model.horizon:
        route = local_search()(model, morning, random)
        assert allowed(morning, route)
        morning = model.end_day(morning, route)
    assert morning.score == pytest.approx(best(model.first_morning()))
