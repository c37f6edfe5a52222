"""The checker, and what becomes of a plan that fails it."""

import dataclasses

import networkx as nx
import numpy as np
import pytest

from goalzero import Campaign
from goalzero.campaign.influence.case import InfluenceCase
from goalzero.campaign.routing.case import RoutingCase

LINE = np.abs(np.arange(4.0)[:, None] - np.arange(4))
CLOCK = {"travel": 10 * LINE, "duration": np.full(4, 5.0), "shift": (0, 100)}
CLOCK |= {"open": np.zeros((4, 1)), "close": np.full((4, 1), np.inf)}
SECOND = np.arange(4) == 2


def line(**rules):
    usual = {"distances": LINE, "positions": np.zeros((4, 2)), "profits": np.arange(4.0)}
    return RoutingCase(**usual | {"horizon": 2, "budget": 3, "home_each_night": True} | rules)


@pytest.mark.parametrize(
    ("rules", "plan", "days", "cause"),
    [
        ({}, [[1, 1]], 0, "repeated"),
        ({}, [[1], [1]], 1, "visited twice"),
        ({"budget": 2}, [[1], [2, 3]], 1, "budget"),
        ({"daily_cap": 1}, [[1, 2]], 0, "cap"),
        ({"excluded": SECOND}, [[2]], 0, "excluded"),
        ({"limit": 3.9}, [[1], [2]], 1, "is 4 long"),
        ({"limit": 2, "home_each_night": False}, [[2], [3]], 1, "is 4 long"),
        ({"limit": 2, "end": 3}, [], 0, "is 3 long"),
        (CLOCK | {"shift": (0, 44)}, [[2]], 0, "closed"),
        (CLOCK | {"close": np.array([[99], [99], [24], [99.0]])}, [[2]], 0, "closed"),
        (CLOCK | {"close": np.array([[44], [99], [99], [99.0]])}, [[2]], 0, "closed"),
        (CLOCK | {"open": np.array([[56], [0], [0], [0.0]])}, [[2]], 0, "closed"),
        (CLOCK | {"travel": np.where(LINE == 2, np.inf, LINE)}, [[1], [2]], 1, "no road"),
    ],
)
def test_each_broken_rule_on_a_map_is_found(rules, plan, days, cause):
    case = line(**rules)
    verdict = case.check_plan(case.initial_state(), plan)
    assert verdict.days == days
    assert cause in verdict.broken


def test_a_legal_plan_gets_its_score_and_the_required_places_that_it_misses():
    case = line(limit=5, penalty=0.25, crowding=0.5, required=SECOND, **CLOCK)
    verdict = case.check_plan(case.initial_state(), [[1, 3]])
    assert (verdict.days, verdict.score, verdict.missed) == (2, 4 - 0.25 - 0.5, [2])


def test_each_broken_rule_on_a_network_is_found_and_the_last_day_is_scored():
    nobody = np.zeros(4, bool)
    arcs = {"tails": np.array([0, 1]), "heads": np.array([3, 3]), "probabilities": np.full(2, 0.5)}
    people = {"values": np.arange(1.0, 5), "costs": np.arange(4.0), "attendance": np.full(4, 0.5)}
    case = InfluenceCase(
        horizon=1,
        budget=2,
        money=3,
        reached=nobody,
        active=nobody,
        excluded=SECOND,
        **arcs | people,
    )
    start = case.initial_state()
    assert case.check_plan(start, [[0, 1]]).score == 0.5 + 1 + 4 * (1 - 0.75**2)
    for state, picks, cause in [
        (start, [1, 3], "cost more"),
        (start, [2], "excluded"),
        (dataclasses.replace(start, spent=2.5), [1], "cost more"),
        (dataclasses.replace(start, picks_used=1), [0, 1], "budget"),
        (dataclasses.replace(start, declined=frozenset([1])), [1], "declined"),
        (dataclasses.replace(start, inactive=nobody), [1], "joined"),
    ]:
        assert cause in case.check_plan(state, [picks]).broken


@pytest.mark.parametrize("plan", [[[3]], [[1, 1]], [[]], [[1]]])
def test_a_route_that_fails_or_is_worse_gives_way_to_the_simple_rule(tmp_path, monkeypatch, plan):
    monkeypatch.setitem(RoutingCase.planners, "pyvrp", lambda *_: plan)
    (tmp_path / "map.csv").write_text("name,x,y\nA,0,0\nB,1,0\nC,2,0\nD,3,0\n")
    campaign = Campaign.start(tmp_path / "map.csv", limit=4)
    assert campaign.suggest() == campaign.report()["days"][0]["picks"] == ["B", "C"]


@pytest.mark.parametrize(("horizon", "picks"), [(2, [0, 1, 2]), (1, [1])])
def test_invitations_that_fail_or_are_worse_give_way_too(monkeypatch, horizon, picks):
    monkeypatch.setitem(InfluenceCase.planners, "rr-greedy-even", lambda *_: [picks])
    options = {"horizon": horizon, "budget": 1, "policy": "rr-greedy-even"}
    assert Campaign.start(nx.DiGraph(["ab", "ac"]), **options).suggest() == ["a"]


@pytest.mark.parametrize("planner", ["pyvrp", "local-search"])
@pytest.mark.parametrize("huge", [1e6, 1e13])
@pytest.mark.parametrize(
    ("far", "best"), [([(0, 50.01)], 0), ([(49, 0)], 1), ([(49, 0), (48.9, 2.2)], 1)]
)
def test_the_planners_keep_small_prizes_beside_huge_ones(planner, huge, far, best):
    """A huge prize is just out of reach, or in reach, or one of two that just do not both fit."""
    positions = np.array([(0, 0), (10, 0), (20, 0), (30, 0), *far])
    distances = np.linalg.norm(positions[:, None] - positions, axis=-1)
    profits = np.array([0, 1, 1, 1] + [huge] * len(far))
    case = line(
        distances=distances, positions=positions, profits=profits, horizon=1, budget=9, limit=100
    )
    plan = case.planners[planner](case, state := case.initial_state(), np.random.default_rng(0))
    assert case.check_plan(state, plan).score == 3 + best * huge
