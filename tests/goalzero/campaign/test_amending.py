"""Amendments on a network."""

from pathlib import Path

import networkx as nx
import pytest

from envs import InputError
from goalzero import Campaign


def chain(**options):
    usual = {"probability": 1, "horizon": 3, "costs": 10, "money": 20, "policy": "rr-greedy-even"}
    return Campaign.start(nx.DiGraph(["ab", "bc", "xy"]), learn=False, **usual | options)


def test_the_past_stays_as_it_was_and_undo_takes_an_amendment_back():
    campaign = chain()
    campaign.observe(["a"], ["b"])
    before = campaign.report(2)
    campaign.amend(values={"a": 9, "y": 7}, costs={"a": 99}, money=50, horizon=2, excluded=["x"])
    assert (campaign.score, campaign.money_left, campaign.suggest()) == (2, 40, ["y"])
    assert campaign.report(2)["days"][0] == before["days"][0]
    campaign.undo()
    assert campaign.report(2) == before


def test_people_and_ties_can_be_added_and_a_finished_campaign_goes_on():
    campaign = chain(horizon=1, money=10, excluded=["a"])
    campaign.observe([])
    campaign.amend(horizon=2, people=["z"], costs={"z": 5}, ties=[("z", "a"), ("z", "x")])
    assert campaign.suggest() == ["z"]
    assert campaign.explain()["gain"] == pytest.approx(3, abs=0.01)
    campaign.amend(included=["a"], ties=[("a", "x", 1), ("a", "y", 1), ("z", "a", 0)])
    assert campaign.suggest() == ["a"]


def test_new_ties_follow_the_networks_direction_and_its_rule_of_in_degree():
    campaign = Campaign.start(
        nx.Graph(["ab"]), horizon=1, budget=1, policy="rr-greedy", learn=False
    )
    campaign.amend(people="c", ties=[("c", "b")], excluded=["b", "c"])
    assert campaign.explain()["gain"] == pytest.approx(1.5, abs=0.05)
    campaign.amend(included="b")
    assert campaign.explain()["gain"] == pytest.approx(3, abs=0.01)


def test_a_policy_that_cannot_respect_an_amendment_is_replaced():
    campaign = chain(costs=None, money=None, policy="average-score")
    campaign.amend(costs=10, money=10)
    assert campaign.policy.startswith("rr-greedy")
    assert "average-score cannot plan with money" in campaign.amendments[0]["notes"][-1]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "say what to amend"),
        ({"money": 5}, "10 is spent"),
        ({"budget": 0}, "1 picks are used"),
        ({"horizon": 1}, "day 2 is already observed"),
        ({"people": ["z"]}, "no cost is given for 'z'"),
        ({"people": ["a"]}, "in the network already"),
        ({"ties": [("a", "z")]}, "the tie from 'a' to 'z': unknown label 'z'"),
        ({"included": ["c"]}, "is not excluded"),
        ({"money": 99, "attendance": {"c": 1.2}}, "attendance of 'c'"),
        ({"shift": "8-16"}, "unknown amendment for a network"),
        ({"money": 99, "undirected": True}, "does not apply to an amendment without ties"),
        ({"probability": 1.5}, "probability must be a number from 0 to 1"),
        ({"probability": "work=0.5"}, "the ties have no kinds"),
    ],
)
def test_a_refused_amendment_changes_nothing(tmp_path, changes, cause):
    campaign = chain()
    campaign.observe(["a"])
    campaign.observe([])
    before = saved(campaign, tmp_path)
    with pytest.raises(InputError, match=cause):
        campaign.amend(**changes)
    assert saved(campaign, tmp_path) == before


def saved(campaign, folder):
    campaign.save(Path(folder, "campaign.json"))
    return Path(folder, "campaign.json").read_bytes()


def test_a_number_beside_new_people_is_theirs_alone_and_the_changes_are_listed():
    campaign = chain(values={"a": 3})
    campaign.amend(people=["z"], costs=5, values=7, attendance=0.5, money=25)
    assert campaign.amendments[0]["changed"] == [
        "money: 25 (was 20)",
        "values: 'z' 7 (was 1)",
        "costs: 'z' 5 (was none)",
        "attendance: 'z' 0.5 (was 1)",
    ]
    campaign.observe(["a", "z"])
    assert (campaign.money_spent, campaign.score) == (15, 10)
    campaign.amend(costs=1)
    campaign.observe(["b", "x"])
    assert campaign.money_spent == 17


def test_someone_who_declined_stays_out_after_being_excluded_and_included():
    campaign = chain(money=30)
    campaign.observe(declined=["a"])
    campaign.amend(excluded=["a", "b", "x"])
    campaign.amend(included=["a"])
    assert "a" not in campaign.suggest()


def two_kinds(**options):
    """Al has a tie of each kind to Bo, and one at work to Cy. Only Al can be invited."""
    ties = [("Al", "Bo", "family"), ("Al", "Bo", "work"), ("Al", "Cy", "work")]
    graph = nx.MultiDiGraph([(tail, head, {"kind": kind}) for tail, head, kind in ties])
    options["learn"] = False
    return Campaign.start(graph, horizon=1, excluded=["Bo", "Cy"], policy="rr-greedy", **options)


@pytest.mark.parametrize(
    ("start", "changes", "others"),
    [
        (0.5, {"probability": 0}, 0),
        (None, {"probability": 0.5}, 0.75 + 0.5),
        (0.5, {"probability": "in-degree"}, 2),
        (0.5, {"probability": "Work=0"}, 0.5),
        (0.5, {"probability": {"family": 0.8}}, 0.9 + 0.5),
        (None, {"probability": "work=0"}, 1),
        ("family=0.2,work=0", {"horizon": 1}, 0.2),
        (0.5, {"ties": [("Al", "Cy")], "probability": 0.1}, 0.75 + 0.1),
        (0.5, {"ties": nx.DiGraph([("Al", "Cy", {"kind": "family"})])}, 0.75 + 0.75),
        (0.5, {"ties": [("Al", "Cy", 0.5), ("Al", "Cy", 0.8)]}, 0.75 + 0.9),
    ],
)
def test_probabilities_can_be_amended_for_all_ties_or_for_one_kind(
    tmp_path, start, changes, others
):
    two_kinds(probability=start).save(tmp_path / "c")
    campaign = Campaign.load(tmp_path / "c")
    campaign.amend(**changes)
    campaign.save(tmp_path / "c")
    assert Campaign.load(tmp_path / "c").explain()["gain"] == pytest.approx(1 + others, abs=0.02)


def test_a_kind_that_no_tie_has_is_refused():
    with pytest.raises(InputError, match="did you mean 'work'"):
        two_kinds().amend(probability="wrok=0.1")
