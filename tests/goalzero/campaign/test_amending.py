"""Amendments, and any mix of them with observing, undoing, saving and loading."""

import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envs import InputError
from goalzero import Campaign

STEPS = st.lists(
    st.sampled_from(["follow", "stray", "amend", "amend", "undo", "reload"]), min_size=6, max_size=9
)


def chain(**options):
    usual = {"probability": 1, "horizon": 3, "costs": 10, "money": 20, "policy": "rr-greedy-even"}
    return Campaign.start(nx.DiGraph(["ab", "bc", "xy"]), **usual | options)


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
    campaign = Campaign.start(nx.Graph(["ab"]), horizon=1, budget=1, policy="rr-greedy")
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
        ({"money": 99, "probability": 0.5}, "does not apply to an amendment without ties"),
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


class Outreach:
    """It keeps its own accounts, in `facts`."""

    def __init__(self, random, folder):
        self.random, graph = random, nx.gnm_random_graph(12, 24, seed=0)
        costs = {str(node): round(random.uniform(0, 3), 1) for node in graph}
        self.facts = {"costs": costs, "money": 7.3, "spent": 0}
        options = {"costs": costs, "money": 7.3, "attendance": 0.7, "policy": "rr-greedy-front"}
        self.campaign = Campaign.start(graph, horizon=4, **options)

    def cost(self, picks):
        return sum(self.facts["costs"][pick] for pick in picks)

    def check(self, picks):
        left = self.facts["money"] - self.facts["spent"]
        assert self.campaign.money_left == pytest.approx(left)
        assert self.cost(picks) <= left + 1e-9

    def observe(self, picks, stray):
        asked = [str(n) for n in self.random.permutation(12)[:2]] if stray else picks
        self.campaign.observe(asked[1:], declined=asked[:1])
        return {"spent": self.facts["spent"] + self.cost(asked)}

    def amend(self):
        name, costs = f"new {len(self.facts['costs'])}", self.facts["costs"]
        money, dear = round(self.random.uniform(2, 12), 1), {name: 0.1, "0": 2.5}
        cap = int(self.random.integers(1, 5))
        self.campaign.amend(money=money, people=[name], costs=dear, ties=[(name, 3)], daily_cap=cap)
        return {"money": money, "costs": costs | dear}


class Visits:
    """It keeps its own clock, by `facts`."""

    def __init__(self, random, folder):
        self.random, self.travel = random, random.integers(5, 70, (8, 8)) * (1 - np.eye(8))
        self.nightly, hours = bool(random.integers(3)), {n: self.window() for n in range(8)}
        self.facts = {"hours": hours, "end": 12, "at": 0}
        rows = [f"{n},{n},0,{n},30,{a}:00,{b}:00" for n, (a, b) in hours.items()]
        (path := Path(folder, "map.csv")).write_text(
            "\n".join(["name,x,y,prize,duration,open,close", *rows])
        )
        options = {"travel": self.travel, "shift": "8-12", "home_each_night": self.nightly}
        policy = random.choice(["auto", "auto", "prize-per-minute"])
        self.campaign = Campaign.start(path, horizon=3, policy=policy, **options)

    def window(self):
        opening = int(self.random.integers(7, 12))
        return opening, opening + int(self.random.integers(1, 4))

    def check(self, picks):
        now, at = 8 * 60, self.facts["at"]
        for place in map(int, picks):
            opening, closing = self.facts["hours"][place]
            now, at = max(now + self.travel[at, place], 60 * opening) + 30, place
            assert now <= 60 * closing
        homeward = self.nightly or self.campaign.day == self.campaign.horizon
        assert now + homeward * self.travel[at, 0] <= 60 * self.facts["end"]

    def observe(self, picks, stray):
        done = picks[stray:]
        self.campaign.observe(done)
        return {"at": int(done[-1])} if done and not self.nightly else {}

    def amend(self):
        place, end = (int(self.random.integers(*span)) for span in ((1, 8), (10, 14)))
        opening, closing = window = self.window()
        hours = {"open": {place: opening}, "close": {place: closing}, "shift": (8, end)}
        self.campaign.amend(budget=int(self.random.integers(3, 9)), **hours)
        return {"hours": self.facts["hours"] | {place: window}, "end": end}


@pytest.mark.parametrize("kind", [Outreach, Visits])
@settings(max_examples=10)
@given(seed=st.integers(0, 999), steps=STEPS)
def test_no_mix_of_steps_overspends_or_breaks_an_hour(kind, seed, steps):
    with tempfile.TemporaryDirectory() as folder:
        job, past = kind(np.random.default_rng(seed), folder), []
        for step in steps:
            picks = job.campaign.suggest()
            state = saved(job.campaign, folder), job.facts, picks
            if step == "reload":
                job.campaign = Campaign.load(Path(folder, "campaign.json"))
            elif step == "undo" and past:
                job.campaign.undo()
                state = past.pop()
                job.facts = state[1]
            elif step != "undo":
                try:
                    news = job.amend() if step == "amend" else job.observe(picks, step == "stray")
                except InputError:
                    assert step != "follow" or job.campaign.finished
                else:
                    past.append(state)
                    job.facts, state = job.facts | news, None
            job.check(picks := job.campaign.suggest())
            if state:  # a reload, an undo or a refusal must give back exactly this state
                assert (saved(job.campaign, folder), job.facts, picks) == state
