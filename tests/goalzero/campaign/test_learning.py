"""Campaigns that learn the spread, on outcomes that are written out or drawn by the test itself."""

import json
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from envs import InputError
from experiments import bench_learning, plan
from experiments.benchmarks.spread_players import fit_by_em
from goalzero import Campaign
from goalzero.campaign import text
from goalzero.campaign.influence import belief
from goalzero.campaign.influence.posterior import Gaussian, Trials, Tries, infer

FIXTURES = Path(__file__).parents[2] / "fixtures"


def stars(column=(), **options):
    """Eight hubs of each kind have 20 followers each. Hub `work3` has the follower `work3.7`."""
    graph = nx.DiGraph()
    for kind in ("work", "club"):
        ties = [(f"{kind}{hub}", f"{kind}{hub}.{n}") for hub in range(8) for n in range(20)]
        graph.add_edges_from(ties, kind=kind, **dict(column))
    usual = {"horizon": 8, "budget": 12, "policy": "value-per-cost"}
    return Campaign.start(graph, **usual | options)


def invite(campaign, **joiners):
    """Observes a day on which these hubs came, and so many of their followers joined."""
    followers = [f"{hub}.{n}" for hub, count in joiners.items() for n in range(count)]
    campaign.observe(list(joiners), followers)
    return campaign


def taught(**options):
    """Of 40 tries each, 2 succeed at work and 20 in the club."""
    return invite(invite(stars(**options), work0=1, club0=11), work1=1, club1=9)


def estimate(campaign, name):
    rows = campaign.learned["estimates"]
    return next((row for row in rows if name in (row["of"], row.get("kind"))), None)


def holds(row, value):
    return row["low"] <= value <= row["high"]


@pytest.mark.parametrize(("successes", "failures"), [(0, 0), (0, 30), (3, 9), (40, 0), (90, 900)])
def test_the_posterior_is_the_one_that_quadrature_gives(successes, failures):
    prior = [(0.9, Gaussian(np.array([-1.0]), np.array([[0.04]])))]
    prior.append((0.1, Gaussian(np.array([-1.0]), np.array([[1.0]]))))
    two_tries = Tries(np.zeros(2, int), np.zeros((2, 0)), np.log([0.25, 0.75]))
    trials = Trials(two_tries, np.array([0]), np.array([successes]), np.array([failures]))
    mean, covariance = infer(prior, trials).moments()

    grid = np.linspace(-8, 5, 5000)
    density = 0.9 / 0.2 * np.exp(-((grid + 1) ** 2) / 0.08) + 0.1 * np.exp(-((grid + 1) ** 2) / 2)
    density *= (1 - np.exp(-np.exp(grid))) ** successes * np.exp(-failures * np.exp(grid))
    exact = np.average(grid, weights=density)
    deviation = np.average((grid - exact) ** 2, weights=density) ** 0.5
    assert mean[0] == pytest.approx(exact, abs=0.15 * deviation)
    assert covariance[0, 0] ** 0.5 == pytest.approx(deviation, rel=0.2)


def test_each_kind_is_learned_and_the_picks_follow():
    campaign = taught(policy="rr-greedy-even")
    work, club = estimate(campaign, "work"), estimate(campaign, "club")
    assert (work["tries"], club["tries"]) == (40, 40)
    assert holds(work, 0.07)
    assert holds(club, 0.45)
    assert club["high"] - club["low"] < (club["prior"]["high"] - club["prior"]["low"]) / 2
    assert {pick[:4] for pick in campaign.suggest()} == {"club"}
    opposite = invite(stars(policy="rr-greedy-even"), work0=11, club0=1)
    assert {pick[:4] for pick in opposite.suggest()} == {"work"}
    assert campaign.learned["misfit"] is None


@pytest.mark.parametrize(
    ("chance", "factor"), [(lambda ties: 0.3, 1), (lambda ties: 1 / ties, 0.5)]
)
def test_a_constant_chance_and_the_in_degree_are_told_apart(chance, factor):
    """The hub is one of 2 or of 16 contacts of each of 640 people."""
    ties = {f"p{n}": 2 if n % 2 else 16 for n in range(640)}
    graph = nx.DiGraph((other, person) for person in ties for other in range(ties[person]))
    campaign = Campaign.start(graph, policy="value-per-cost")
    each = [[person for person in ties if ties[person] == count] for count in (2, 16)]
    campaign.observe([0], [p for alike in each for p in alike[: int(320 * chance(ties[alike[0]]))]])
    assert estimate(campaign, "receiver_dilution")["estimate"] == pytest.approx(factor, abs=0.07)


def test_those_who_join_unprompted_are_not_put_down_to_the_ties():
    campaign = stars()
    for day in range(4):  # one in 20 joins each day, whether or not a hub tried them
        hubs = [f"{kind}{hub}" for kind in ("work", "club") for hub in range(8)]
        campaign.observe([f"work{day}"], [f"{hub}.{day}" for hub in hubs])
    assert holds(estimate(campaign, "unprompted"), 0.052)
    assert estimate(campaign, "work")["estimate"] < 0.05
    campaign.amend(budget=4)
    assert campaign.forecast(20)["low"] > campaign.score + 25


def test_the_band_starts_wide_and_narrows_to_the_truth():
    campaign = stars(horizon=6, budget=6)
    first = campaign.forecast(60)
    for hub in ("work0", "club0", "work1"):
        invite(campaign, **{hub: 0})
    later = campaign.forecast(60)
    assert later["high"] - later["low"] < (first["high"] - first["low"]) / 2
    assert later["low"] <= 9 < first["score"]


def test_the_users_numbers_are_firm_but_can_be_overruled_or_held_fixed():
    nearly = estimate(invite(stars(probability=0.3), work0=4), "work")
    assert nearly["estimate"] == pytest.approx(0.28, abs=0.025)
    assert estimate(taught(probability=0.5), "work")["estimate"] < 0.12
    assert estimate(taught(probability=0.001), "club")["estimate"] > 0.3
    fixed = taught(probability=0.5, learn=False, budget=5, horizon=3)
    assert fixed.learned is None
    assert fixed.explain()["gain"] == pytest.approx(11, abs=0.2)
    fixed.amend(learn=True)
    assert fixed.amendments[0]["changed"] == ["learn: yes (was no)"]
    assert estimate(fixed, "work")["estimate"] < 0.12


def test_a_number_for_one_kind_leaves_the_others_in_doubt():
    campaign = stars(probability="work=0.2")
    work, club = estimate(campaign, "work"), estimate(campaign, "club")
    assert 0.13 < work["low"] < 0.2 < work["high"] < 0.28
    assert club["high"] - club["low"] > 0.3


def test_a_certain_tie_stays_certain_until_one_fails():
    campaign = invite(stars(probability=1), work0=20, club0=10)
    assert estimate(campaign, "work")["low"] == 1
    assert estimate(campaign, "club")["high"] < 0.8


@pytest.mark.parametrize("first", [None, 0.6])
def test_a_new_number_for_a_kind_sets_aside_that_kinds_past_alone(first):
    campaign = taught(probability=first)
    campaign.amend(probability="club=0.1")
    assert (estimate(campaign, "club")["tries"], estimate(campaign, "work")["tries"]) == (0, 40)
    assert estimate(campaign, "club")["estimate"] == pytest.approx(0.1, abs=0.01)
    assert estimate(campaign, "unprompted")["high"] < 0.002
    assert estimate(invite(campaign, club2=2), "club")["tries"] == 20


def test_a_new_tie_is_not_taken_to_have_failed_before_it_was_there():
    campaign = taught()
    campaign.amend(people=["new"], ties=[("club0", "new"), ("club0", "work5"), ("work6", "new")])
    assert estimate(campaign, "")["tries"] == 0
    assert estimate(campaign, "club")["tries"] == 40


def test_attendance_is_learned_once_it_is_given_or_someone_declines():
    campaign = invite(stars(budget=99), work0=1)
    assert estimate(campaign, "attendance") is None
    for each in (campaign, told := stars(budget=99, attendance=0.9)):
        each.observe([f"club0.{n}" for n in range(8)], declined=[f"club1.{n}" for n in range(20)])
        assert holds(estimate(each, "attendance"), 0.33)
        assert each.forecast(20)["score"] < each.score + 0.9 * 336
    told.amend(attendance=0.6)
    assert holds(estimate(told, "attendance"), 0.6)
    assert estimate(stars(attendance=1), "attendance")["low"] == 1


def test_learning_is_stored_undone_and_the_same_under_one_seed(tmp_path):
    campaign = invite(stars(policy="rr-greedy-even"), work0=1, club0=11)
    before = campaign.learned, campaign.suggest()
    invite(campaign, work1=20).amend(probability="club=0.9")
    campaign.save(tmp_path / "c")
    again = Campaign.load(tmp_path / "c")
    assert again.learned == campaign.learned != before[0]
    again.undo()
    again.undo()
    twin = invite(stars(policy="rr-greedy-even"), work0=1, club0=11)
    assert (again.learned, again.suggest()) == before == (twin.learned, twin.suggest())


@pytest.mark.parametrize("earlier", [{}, {"probability": 0.2, "learn": False}])
@pytest.mark.parametrize("later", [{}, {"column": {"p": 0.9}}])
def test_a_campaign_starts_from_what_an_earlier_one_saw(tmp_path, earlier, later):
    taught(**earlier).save(tmp_path / "earlier")
    stars(prior=tmp_path / "earlier", **later).save(tmp_path / "later")
    (tmp_path / "earlier").unlink()
    campaign = Campaign.load(tmp_path / "later")
    assert estimate(campaign, "work")["estimate"] < 0.15 < 0.25 < estimate(campaign, "club")["low"]
    assert {pick[:4] for pick in campaign.suggest()} == {"club"}
    campaign.amend(probability="work=0.7")
    assert holds(estimate(campaign, "work"), 0.7)


def test_a_prior_without_kinds_tells_how_strong_ties_are_in_general():
    def after(joiners):
        earlier = invite(stars(columns="kind="), work0=joiners, club0=joiners, club1=joiners)
        return stars(prior=earlier)

    weak, strong = after(0), after(14)
    assert estimate(weak, "work")["estimate"] < 0.06 < 0.5 < estimate(strong, "work")["estimate"]
    assert estimate(strong, "work")["low"] < 0.45  # one kind may still be far from the mean
    assert not any("says nothing" in note for note in weak.notes)
    weak.amend(probability=0.5)
    assert holds(estimate(weak, "work"), 0.5)


def test_the_spellings_of_a_kind_are_one_kind(tmp_path):
    spellings = ["café", "Cafe\N{COMBINING ACUTE ACCENT}", "CAFÉ."]
    rows = [f"a,b{n},{kind}" for n, kind in enumerate(spellings)]
    (tmp_path / "t.csv").write_text("\n".join(["from,to,kind", *rows]), "utf-8")
    options = {"probability": {spellings[1]: 0.6}, "policy": "value-per-cost"}
    campaign = Campaign.start(tmp_path / "t.csv", **options)
    campaign.observe(["a"], ["b0", "b1"])
    assert estimate(campaign, "café")["tries"] == 3
    assert holds(estimate(campaign, "café"), 0.6)


def test_ties_without_a_kind_are_reported_apart():
    graph = nx.DiGraph([("a", "b", {"kind": "kin"}), ("b", "c")])
    report = Campaign.start(graph, policy="value-per-cost").report(2)
    assert "A tie of no kind persuades" in text.as_text(report)


@pytest.mark.parametrize("probability", [0.7, "work=0.7"])
def test_a_number_that_is_given_beside_a_prior_wins(probability):
    assert holds(estimate(stars(prior=taught(), probability=probability), "work"), 0.7)


def test_a_prior_can_be_overruled_is_handed_on_and_names_what_it_lacks():
    first = taught()
    first.observe(["work2"], declined=["work3", "work4"])
    second = invite(stars(prior=first), club0=0, club1=1, club2=0)
    assert estimate(second, "club")["estimate"] < 0.1
    assert estimate(second, "attendance")["estimate"] < 0.9
    third = stars(prior=invite(stars(prior=first), club0=10))
    assert estimate(third, "work")["estimate"] < 0.15
    graph = nx.DiGraph([("a", "b", {"kind": "club"}), ("b", "c", {"kind": "kin"})])
    notes = Campaign.start(graph, prior=first, policy="value-per-cost").notes
    assert "it says nothing of the strength of ties of 'kin'" in notes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"prior": FIXTURES / "sites-2.json"}, "a campaign on a map"),
        ({"prior": FIXTURES / "club-agent-1.json"}, "no day observed"),
        ({"prior": FIXTURES / "campaigns-expected.json"}, "is not a campaign file"),
        ({"prior": FIXTURES / "missing.json"}, "cannot read the campaign"),
        ({"prior": FIXTURES / "club-2.json", "learn": False}, "give --prior or --nolearn"),
        ({"learn": "perhaps"}, "learn"),
        ({"probability": "work=0.3,Work=0.4"}, "'work' is given two probabilities"),
    ],
)
def test_what_cannot_be_learned_from_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        stars(**options)


@pytest.mark.parametrize("name", ["club-1.json", "club-2.json"])
def test_a_released_campaign_learns_from_its_past_when_asked(name):
    campaign = Campaign.load(FIXTURES / name)
    past = campaign.history, campaign.score
    assert campaign.learned is None
    campaign.amend(learn=True)
    assert (campaign.history, campaign.score) == past
    assert estimate(campaign, "tie")["tries"] > 0


def test_outcomes_that_fit_no_model_are_named():
    late = invite(stars(), work0=0, club0=0)
    late.observe([], [f"{hub}.{n}" for hub in ("work0", "club0") for n in range(12)])
    assert "try was already over, 24 joined" in late.learned["misfit"]
    advertised = invite(invite(stars(), work0=2), work1=2)
    advertised.observe([], [f"club{hub}.{n}" for hub in range(8) for n in range(5)])
    assert "whom no contact tried on day 3, 40 joined" in advertised.learned["misfit"]
    star = invite(stars(), work0=20, work1=0, work2=1, work3=0)
    assert "of 20 people whom 'work0' tried to persuade, 20 joined" in star.learned["misfit"]
    assert "The outcomes fit no model of ours: of 20" in text.as_text(star.report(2))


def test_a_sample_of_the_people_stands_in_for_very_many_tries(monkeypatch):
    monkeypatch.setattr(belief, "_MOST_TRIES", 60)
    campaign = invite(stars(), **{f"club{hub}": 10 for hub in range(8)})
    club = estimate(campaign, "club")
    assert club["tries"] <= 60
    assert holds(club, 0.5)


def test_rare_kinds_share_one_strength():
    graph = nx.DiGraph((0, n, {"kind": "kin" if n < 9 else f"k{n}"}) for n in range(1, 60))
    rows = Campaign.start(graph, policy="value-per-cost").learned["estimates"]
    kinds = [row["kind"] for row in rows if row["of"] == "tie"]
    assert len(kinds) == 13
    assert {"kin", "other kinds"} < {*kinds}


def test_the_commands_take_the_kinds_from_any_column_and_report_them(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [f"h{hub},h{hub}x{n},$_$" for hub in range(6) for n in range(10)]
    Path("t.csv").write_text("\n".join(["from,to,how", *rows]))
    start = ["start", "t.csv", "--columns=kind=how", "--policy=value-per-cost", "--horizon=3"]
    plan.main(start)
    plan.main(["observe", "--chosen=h0,h1,h2"])
    plan.main(["report", "--simulations=2", "--figure=report.png"])
    assert "A tie of the kind '$_$' persuades with a chance of 0.0" in capsys.readouterr().out
    plan.main([*start, "--prior=campaign.json", "--campaign=next.json"])
    assert estimate(Campaign.load("next.json"), "$_$")["estimate"] < 0.2
    plan.main(["amend", "--nolearn"])
    capsys.readouterr()
    plan.main(["report", "--simulations=2", "--json"])
    assert json.loads(capsys.readouterr().out)["learned"] is None


def test_the_benchmark_runs_and_its_simple_learner_counts_right(capsys):
    tries, joined = np.repeat(np.eye(2), 16, axis=0), np.arange(32) < 8
    assert fit_by_em(tries, joined) == pytest.approx([8.4 / 20, 0.4 / 20])
    bench_learning.main(["--only=in-degree", "--campaigns=2"])
    fixed, learned, lead = map(float, re.findall(r"(\S+) ±", capsys.readouterr().out))
    assert 16 < fixed < 300
    assert learned - fixed == lead
