"""Random campaigns, with any mix of observing, straying, amending, undoing and reloading.

Each test keeps its own record of the rules, from what it told the campaign. It holds the plans
against that record, and against the checker. RANDOM_CAMPAIGNS sets the number of campaigns.
"""

import copy
import itertools
import math
import os

import networkx as nx
import numpy as np
import pytest

from envs import InputError
from envs.readers.clock import as_clock
from goalzero import Campaign
from goalzero.campaign.routing import local_search
from goalzero.campaign.simulation import final_score, simulate

COUNT = int(os.environ.get("RANDOM_CAMPAIGNS", "36"))
STEPS = ["follow", "follow", "stray", "amend", "amend", "undo", "reload"]
DAY = 24 * 60


def prizes(random, count):
    """Of one size, of many sizes, or with a few that are a million or more times the others."""
    powers = [np.zeros(count), random.uniform(-3, 9, count), random.choice([0, 0, 6, 12], count)]
    return (random.integers(0, 10, count) * 10.0 ** powers[random.integers(3)]).tolist()


class Outreach:
    def __init__(self, random, folder):
        self.random, graph = random, nx.gnm_random_graph(9, 16, seed=int(random.integers(999)))
        names = list(map(str, graph))
        self.facts = {"spent": 0, "used": 0, "barred": set(), "excluded": set()}
        options = {"costs": {name: self.price() for name in names}, "money": 3 * self.price()}
        options["values"] = dict(zip(names, prizes(random, 9), strict=True))
        options |= {"budget": int(random.integers(1, 7)), "horizon": int(random.integers(1, 4))}
        self.facts |= options
        policy = random.choice(["rr-greedy-front", "rr-greedy-even", "value-per-cost"])
        self.options = options | {"attendance": random.choice([0.7, 1]), "policy": policy}
        self.source = graph

    def price(self):
        return round(self.random.uniform(0, 3), 1) * self.random.choice([1, 1, 1, 1e4]).item()

    def cost(self, picks):
        return sum(self.facts["costs"][pick] for pick in picks)

    def check(self, campaign, picks):
        facts = self.facts
        assert campaign.money_spent == pytest.approx(facts["spent"])
        assert facts["spent"] + self.cost(picks) <= facts["money"] + 1e-6
        assert len(picks) <= min(facts["budget"] - facts["used"], facts.get("daily_cap", 99))
        assert not {*picks} & (facts["barred"] | facts["excluded"])

    def observe(self, campaign, picks, stray):
        asked = [str(n) for n in self.random.permutation(9)[:2]] if stray else picks
        campaign.observe(asked[1:], declined=asked[:1])
        self.facts["spent"] += self.cost(asked)
        self.facts["used"] += len(asked)
        self.facts["barred"] |= {*asked}

    def amend(self, campaign):
        random, facts = self.random, self.facts
        new, old, price = f"new {len(facts['costs'])}", str(random.integers(9)), self.price()
        choices = [
            {"people": [new], "costs": price, "values": prizes(random, 1)[0], "ties": [(new, old)]},
            {"costs": {old: price}, "probability": random.random()},
            {"included" if old in facts["excluded"] else "excluded": [old]},
            {"money": 4 * price, "daily_cap": int(random.integers(1, 4))},
            {"budget": int(random.integers(1, 9)), "horizon": int(random.integers(1, 5))},
        ]
        campaign.amend(**(changes := choices[random.integers(len(choices))]))
        if "costs" in changes:
            facts["costs"] = facts["costs"] | {new if "people" in changes else old: price}
        elif changes.keys() & {"included", "excluded"}:
            facts["excluded"] ^= {old}
        else:
            facts |= changes


class Visits:
    def __init__(self, random, folder):
        self.random, self.folder = random, folder
        count = int(random.integers(3, 7))
        self.timed, self.begins = random.random() < 0.6, 60 * int(random.choice([8, 22]))
        self.travel = random.integers(5, 70, (20, 20)) * np.where(
            random.random((20, 20)) < 0.1, np.inf, 1
        )
        self.facts = {"sites": {}, "at": "0", "visited": [], "excluded": set(), "required": set()}
        self.source = self.write(self.new_sites(count))
        options = {"horizon": int(random.integers(1, 4)), "home_each_night": random.random() < 0.6}
        possible = {"limit": random.uniform(30, 200), "budget": 3, "daily_cap": 2, "crowding": 0.5}
        possible |= [{"end": "1"}, {"open_route": True}][random.integers(2)] | {"required": ["2"]}
        options |= {name: value for name, value in possible.items() if random.random() < 0.35}
        if "limit" in options and random.random() < 0.2:
            options["penalty"] = 0.1
        self.facts |= options | {"required": {*options.get("required", ())}}
        if self.timed:
            self.facts["ends"] = self.begins + 240
            options |= {"travel": self.travel[:count, :count], "shift": self.shift(240)}
        policies = ["pyvrp", "pyvrp"] + ([] if "required" in options else ["prize-per-minute"])
        policies += [] if self.timed or "end" in options else ["local-search"]
        self.options = options | {"policy": random.choice(policies)}

    def shift(self, minutes):
        return f"{as_clock(self.begins)}-{as_clock((self.begins + minutes) % DAY)}"

    def window(self):
        opens = self.begins + 30 * int(self.random.integers(-2, 6))
        return opens, opens + 30 * int(self.random.integers(1, 6))

    def new_sites(self, count):
        sites = {}
        for prize in prizes(self.random, count):
            name = str(len(self.facts["sites"]) + len(sites))
            windows = [self.window() for _ in range(self.random.integers(1, 3))]
            if name == "0":
                windows = [(self.begins - 60, self.begins + 60 * int(self.random.integers(2, 6)))]
            position = self.random.integers(0, 50, 2).tolist()
            sites[name] = {"at": position, "prize": prize, "windows": windows}
        self.facts["sites"] |= sites
        return sites

    def write(self, sites):
        lines = ["name,x,y,prize" + (",duration,open,close" if self.timed else "")]
        for name, site in sites.items():
            for window in site["windows"]:
                times = [20, *(as_clock(time % DAY) for time in window)] if self.timed else []
                lines.append(",".join(map(str, [name, *site["at"], site["prize"], *times])))
        (self.folder / "map.csv").write_text("\n".join(lines))
        return self.folder / "map.csv"

    def stops(self, campaign, picks):
        facts = self.facts
        last = facts["home_each_night"] or campaign.day == facts["horizon"]
        home = [facts.get("end", "0")] if last and not facts.get("open_route") else []
        return [facts["at"], *picks, *home]

    def is_open(self, name, start, end):
        windows = self.facts["sites"][name]["windows"]
        minutes = np.arange(2 * start, 2 * end + 1) / 2
        return all(
            any(opens <= minute <= closes for opens, closes in windows) for minute in minutes
        )

    def check(self, campaign, picks):
        facts, why = self.facts, campaign.explain()
        if campaign.finished or "stops" not in why:
            assert not picks
            assert campaign.finished or facts["visited"] or campaign.day > 1
            return
        stops, visited = self.stops(campaign, picks), facts["visited"] + picks
        assert why["stops"] == stops
        assert len({*visited}) == len(visited) <= facts.get("budget", 99)
        assert len(picks) <= facts.get("daily_cap", 99)
        assert not {*picks} & {*facts["excluded"], "0", facts.get("end")}
        length = sum(
            math.dist(*(facts["sites"][n]["at"] for n in leg)) for leg in itertools.pairwise(stops)
        )
        assert "penalty" in facts or length <= facts.get("limit", math.inf) + 1e-3
        if campaign.day == facts["horizon"] and "broken" not in why:
            left_out = facts["required"] - {*visited, facts.get("end")}
            assert left_out == {*why.get("missed", ())}
        if self.timed:
            self.check_times(why["timetable"], len(picks))

    def check_times(self, timetable, visits):
        def minutes(row, column):
            return 60 * int(row[column][:2]) + int(row[column][3:])

        assert minutes(timetable[0], "leave") >= self.begins
        assert minutes(timetable[-1], "leave") <= self.facts["ends"]
        for index, (last, row) in enumerate(itertools.pairwise(timetable)):
            start, leave = minutes(row, "start"), minutes(row, "leave")
            tail, head = int(last["place"]), int(row["place"])
            assert start >= minutes(last, "leave") + (
                0 if tail == head else self.travel[tail, head]
            )
            assert leave == start + (20 if index < visits else 0)
            assert self.is_open(row["place"], start, leave)

    def observe(self, campaign, picks, stray):
        done = [str(self.random.integers(1, 3))] if stray else picks
        stops = self.stops(campaign, done)
        campaign.observe(done)
        self.facts["at"] = "0" if self.facts["home_each_night"] else stops[-1]
        self.facts["visited"] += done

    def amend(self, campaign):
        random, facts = self.random, self.facts
        old, window = str(random.integers(len(facts["sites"]))), self.window()
        choices = ["places", "excluded", "required", "limit", "budget", "horizon", "profits"]
        what = random.choice(choices + (["hours", "hours", "shift"] if self.timed else []))
        if what == "places":
            path, count = self.write(self.new_sites(1)), len(facts["sites"])
            timed = {"travel": self.travel[:count, :count], "duration": 20} if self.timed else {}
            campaign.amend(places=path, profits=prizes(random, 1)[0], **timed)
        elif what in ("excluded", "required"):
            undoing = {"excluded": "included", "required": "optional"}[what]
            if what == "required" and campaign.policy == "prize-per-minute":
                campaign.amend(**{what: [old]}, policy="pyvrp")
            else:
                campaign.amend(**{undoing if old in facts[what] else what: [old]})
            facts[what] ^= {old}
            facts["required"] -= {"0"}
        elif what == "hours":
            opens, closes = ({old: as_clock(time % DAY)} for time in window)
            campaign.amend(open=opens, close=closes)
            facts["sites"][old]["windows"] = [window]
        elif what == "shift":
            campaign.amend(shift=self.shift(minutes := 60 * int(random.integers(1, 7))))
            facts["ends"] = self.begins + minutes
        elif what == "profits":
            campaign.amend(profits={old: prizes(random, 1)[0]})
        else:
            value = random.uniform(20, 200) if what == "limit" else int(random.integers(1, 5))
            campaign.amend(**{what: value})
            facts[what] = value


def check_against_the_checker(campaign):
    """What is shown passes, and no day of the simple rule that passes would do better."""
    case, state = campaign._now.case, campaign._now.state
    if campaign.finished:
        return
    verdict = case.check_plan(state, state.plan)
    assert verdict.days == len(state.plan)
    rule = list(simulate(case, state, case.planners[case.simple_rule], 0, 0))
    rival = case.check_plan(state, [picks for picks, _ in rule])
    assert verdict.rank >= rival.rank
    if case.plans_ahead and not rival.broken:  # the checker scores as the campaign does
        total = final_score(iter(rule))
        assert state.score + rival.score == pytest.approx(total, abs=1e-9 * abs(state.score) + 1e-6)


@pytest.mark.parametrize("seed", range(COUNT))
def test_every_plan_of_a_random_campaign_keeps_all_rules(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(local_search, "_ROUNDS_PER_PLACE", 4)
    random, path, campaign, past = np.random.default_rng(seed), tmp_path / "campaign.json", None, []
    while campaign is None:
        job = (Visits if seed % 3 else Outreach)(random, tmp_path)
        try:
            campaign = Campaign.start(job.source, **job.options)
        except InputError as error:
            assert str(error).startswith(("there would be no way", "no plan was"))  # noqa: PT017

    def standing():
        picks = campaign.suggest()
        campaign.save(path)
        return copy.deepcopy(job.facts), picks, path.read_bytes()

    now = standing()
    for step in ["nothing", "amend", *random.choice(STEPS, 4)]:
        expected = now  # a reload, an undo or a refusal must give back exactly that state
        if step == "reload":
            campaign = Campaign.load(path)
        elif step == "undo" and past:
            campaign.undo()
            expected = past.pop()
        elif step not in ("nothing", "undo"):
            try:
                job.amend(campaign) if step == "amend" else job.observe(
                    campaign, now[1], step == "stray"
                )
            except InputError:
                assert step != "follow" or campaign.finished or "broken" in campaign.explain()
            else:
                past.append(now)
                expected = None
        job.facts = copy.deepcopy(expected[0]) if expected else job.facts
        now = standing()
        assert expected in (None, now)
        job.check(campaign, now[1])
        check_against_the_checker(campaign)
