"""Money, no-shows and reasons, on networks small enough to work out by hand."""

import itertools

import networkx as nx
import numpy as np
import pytest

from envs import InputError
from goalzero import Campaign

# a reaches 3 others, s reaches 2, and p reaches 1.
STARS = nx.DiGraph([tuple(edge) for edge in ["ab", "ac", "ad", "sx", "sy", "pq"]])
COSTS = dict.fromkeys(STARS, 50) | {"a": 40, "s": 20, "p": 20}


def start(**options):
    usual = {"probability": 1, "horizon": 1, "costs": COSTS, "money": 40, "learn": False}
    return Campaign.start(STARS, **{"policy": "rr-greedy-front"} | usual | options)


def test_picks_follow_what_they_add_for_what_they_cost():
    assert start().suggest() == ["s", "p"]
    assert start(attendance={"p": 0.2}).suggest() == ["a"]
    assert start(budget=1).suggest() == start(daily_cap=1).suggest() == ["a"]
    assert start(costs=COSTS | {"q": 1}, values={"b": 9}).suggest() == ["a"]
    assert start(money=19).suggest() == []
    assert start(costs=COSTS | {"q": 0}, money=0).suggest() == ["q"]
    assert start(costs=COSTS | {"s": 0.1, "p": 0.2}, money=0.3).suggest() == ["s", "p"]


def test_money_lifts_the_default_budget():
    options = {"costs": 1, "money": 25, "horizon": 1}
    assert len(Campaign.start(nx.empty_graph(30), **options).suggest()) == 25


def test_a_no_show_costs_and_overspending_is_refused():
    campaign = start(horizon=3, money=70)
    campaign.observe(["s"], declined=["p"])
    assert (campaign.money_spent, campaign.money_left, campaign.score) == (40, 30, 1)
    assert campaign.suggest() == []
    with pytest.raises(InputError, match="that costs 40, and 30 is left"):
        campaign.observe(["a"])


def test_one_roster_serves_all_three_and_adds_people_without_ties(tmp_path):
    rows = [f"{name},0.5,{cost},1" for name, cost in COSTS.items()]
    roster = tmp_path / "people.csv"
    roster.write_text("\n".join(["name,attendance,cost,value", *rows, "loner,0.5,30,20"]))
    campaign = start(values=roster, costs=roster, attendance=roster)
    (reason,) = campaign.explain()["reasons"]
    assert (reason["node"], reason["cost"]) == ("loner", 30)
    assert reason["gain"] == pytest.approx(10, abs=0.01)


def test_each_pick_has_its_gain_and_the_next_best_that_could_be_afforded():
    reasons = start(money=60, costs=COSTS | {"p": 40}).explain()["reasons"]
    facts = [(r["node"], round(r["gain"], 1), r["cost"], r["next_best"]) for r in reasons]
    rival = {"node": "p", "gain": pytest.approx(2, abs=0.01), "cost": 40}
    assert facts == [("s", 3, 20, None), ("a", 4, 40, rival)]


@pytest.mark.parametrize("policy", ["rr-greedy-front", "value-per-cost"])
def test_the_certificate_holds_against_the_exact_optimum(policy):
    random, graph = np.random.default_rng(0), nx.gnm_random_graph(10, 25, seed=0, directed=True)
    costs, comes = random.integers(1, 6, 10), random.uniform(0.5, 1, 10)
    options = {"costs": dict(enumerate(costs)), "attendance": dict(enumerate(comes)), "money": 8}
    campaign = Campaign.start(
        graph, probability=0.4, horizon=1, policy=policy, learn=False, **options
    )
    reach = 0.4 * nx.to_numpy_array(graph) + np.eye(10)

    def worth(picks):
        return np.sum(1 - np.prod(1 - comes[picks, None] * reach[picks], axis=0))

    picks, why = list(map(int, campaign.suggest())), campaign.explain()
    choices = (list(c) for size in range(9) for c in itertools.combinations(range(10), size))
    best = max(worth(choice) for choice in choices if costs[choice].sum() <= costs[picks].sum())
    proof = why["certificate"]
    assert why["gain"] == pytest.approx(worth(picks), rel=0.03)
    assert proof["lower"] <= worth(picks) <= best <= proof["upper"]
    assert 0.6 < proof["ratio"] <= worth(picks) / best
    first = why["reasons"][0]["gain"]
    assert first == pytest.approx(worth(picks) - worth(picks[1:]), abs=0.1)


def test_the_report_holds_each_day_against_its_forecast():
    campaign = start(horizon=2, money=100, costs=COSTS | {"p": 100})
    first = campaign.report()
    assert (first["forecast"]["score"], first["money_left"]) == (7, 100)
    campaign.observe(campaign.suggest())  # nobody passes the word on
    report = campaign.report()
    day = report["days"][0]
    assert (day["expected"]["score"], day["outside"]) == (first["days"][0]["score"], "below")
    assert report["earlier_forecast"] == {"day": 1} | first["forecast"]


def test_the_report_says_what_more_money_buys_and_what_the_simple_rule_gets():
    report = start(money=50, costs=COSTS | {"p": 5, "s": 15}).report()
    assert report["forecast"]["score"] == 6
    assert (report["extras"][0]["money"], report["extras"][0]["gain"]) == (10, 3)
    assert (report["simple_rule"]["score"], report["simple_rule"]["behind"]) == (5, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"policy": "goalzero"}, "goalzero cannot plan with money"),
        ({"policy": "greedy", "money": None, "attendance": 0.5}, "cannot plan with attendance"),
        ({"costs": None}, "money needs costs"),
        ({"costs": {"a": 1}}, "no cost is given for 'b'"),
        ({"money": -1}, "money=-1: must be greater"),
    ],
)
def test_what_cannot_be_respected_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        start(**options)
