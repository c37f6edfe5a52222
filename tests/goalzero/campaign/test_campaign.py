import json

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest

import envs
from envs import InputError
from goalzero import Campaign
from goalzero.campaign import compiled
from goalzero.campaign.policy_table import Kind, kind_of
from goalzero.campaign.selection import judge


def on(edges, **options):
    options = {"policy": "rr-greedy-even", "probability": 1} | options
    return Campaign.start(nx.DiGraph([tuple(edge) for edge in edges.split()]), **options)


def on_map(tmp_path, places, **options):
    path = tmp_path / "map.csv"
    rows = [f"p{index},{x!r},{y!r},{profit!r}" for index, (x, y, profit) in enumerate(places)]
    path.write_text("\n".join(["name,x,y,profit", *rows]))
    return Campaign.start(path, **{"policy": "local-search"} | options)


def played(campaign):
    days = []
    while not campaign.finished:
        days.append(campaign.suggest())
        campaign.observe(days[-1])
    return days


CHAIN_AND_STAR = "ab bc cd de sx sy"


def test_seeds_follow_the_deadline_the_values_and_the_exclusions():
    def first(**options):
        return on(CHAIN_AND_STAR, budget=1, **options).suggest()

    assert first(horizon=1) == ["s"]
    assert first(horizon=4) == ["a"]
    assert first(horizon=4, values={"x": 9}) == ["s"]
    assert first(horizon=4, excluded=["a"]) == ["b"]
    assert first(horizon=4, reached=["c"]) == ["s"]
    assert first(horizon=4, active=["a"]) == ["s"]
    assert len(on(CHAIN_AND_STAR, horizon=1, budget=5, daily_cap=2).suggest()) == 2


@pytest.mark.parametrize("table", ["x,9\n", "who,worth\nx,9\n", "Our list\nValue;Node\n9;x\n2;y\n"])
def test_values_may_come_from_a_file(tmp_path, table):
    (tmp_path / "values.csv").write_text(table)
    campaign = on(CHAIN_AND_STAR, values=tmp_path / "values.csv")
    campaign.observe(["x", "a"])
    assert campaign.score == 10


def test_reality_may_depart_from_the_plan_and_a_day_can_be_taken_back():
    campaign = on(CHAIN_AND_STAR, horizon=5, budget=3)
    assert campaign.suggest() == ["a"]
    campaign.observe(chosen=["x"], activated=["y"], declined=["a"])
    assert (campaign.day, campaign.budget_left, campaign.score) == (2, 1, 2)
    assert campaign.suggest() == ["b"]
    campaign.undo()
    assert (campaign.day, campaign.budget_left, campaign.suggest()) == (1, 3, ["a"])


@pytest.mark.parametrize(
    ("happened", "cause"),
    [
        ({"chosen": ["A"]}, "did you mean 'a'"),
        ({"chosen": ["b", "b"]}, "given twice"),
        ({"chosen": ["b"], "activated": ["b"]}, "cannot be listed again"),
        ({"activated": ["a"]}, "already reached"),
        ({"chosen": ["s"]}, "excluded"),
        ({"chosen": ["b", "c"], "declined": ["d"]}, "the budget has 2 left"),
        ({"profits": {"b": 1}}, "for a map"),
    ],
)
def test_a_refused_day_changes_nothing(tmp_path, happened, cause):
    campaign = on(CHAIN_AND_STAR, budget=3, excluded="s")
    campaign.observe(["a"])
    campaign.save(tmp_path / "before")
    with pytest.raises(InputError, match=cause):
        campaign.observe(**happened)
    campaign.save(tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


@pytest.mark.parametrize(
    ("edges", "options", "score"),
    [
        ("ab", {"budget": 9, "probability": 0}, 2),
        ("ab", {"budget": 0}, 0),
        ("ab", {"horizon": 1, "budget": 1}, 2),
        ("aa bb", {"budget": 1}, 1),
        ("ab", {"reached": ["a", "b"]}, 0),
    ],
)
def test_degenerate_networks_get_legal_plans(edges, options, score):
    campaign = on(edges, **{"horizon": 2, "policy": "rr-greedy"} | options)
    report = json.loads(json.dumps(campaign.report(2), allow_nan=False))
    assert report["forecast"]["score"] == score
    played(campaign)
    assert campaign.suggest() == []


def test_the_report_says_what_more_would_buy():
    report = on(CHAIN_AND_STAR, horizon=3, budget=1).report(2)
    assert [day["score"] for day in report["days"]] == [2, 3, 4]
    assert [(e["budget"], e["days"], e["gain"]) for e in report["extras"]] == [(1, 0, 3), (0, 1, 1)]


def test_the_favourite_gives_way_only_to_a_clear_winner():
    scores = np.array([[10.0, 20, 30], [25, 10, 31], [11, 21, 31.1]])
    assert judge(["favourite", "lucky"], scores[:2]).policy == "favourite"
    assert judge(["favourite", "lucky", "better"], scores).policy == "better"


def test_the_route_is_the_same_in_other_units(tmp_path):
    places = np.random.default_rng(0).random((8, 3))
    small = played(on_map(tmp_path, places.tolist(), limit=1.0, horizon=2))
    moved = places * [1000, 1000, 1] + [5e5, -7e4, 0]
    assert played(on_map(tmp_path, moved.tolist(), limit=1000.0, horizon=2)) == small
    assert all(small)


def test_a_hard_limit_leaves_a_way_home_and_a_penalty_may_be_worth_paying(tmp_path):
    line = [(0, 0, 0), (1, 0, 1), (2, 0, 10), (1, 0.01, 1), (9, 0, 100)]
    days = played(on_map(tmp_path, line, limit=1.1, horizon=4))
    assert days[1:] in ([["p2"], ["p3"], []], [["p2"], ["p1"], []])
    assert "p2" not in sum(played(on_map(tmp_path, line, limit=1.1, horizon=3)), [])  # noqa: RUF017
    assert "p4" in on_map(tmp_path, line, limit=1.1, penalty=1).suggest()
    nightly = played(on_map(tmp_path, line, limit=2.1, horizon=4, home_each_night=True))
    assert sorted(stop for day in nightly for stop in day) == ["p1", "p3"]


def test_a_deadline_that_is_brought_forward_ends_the_plan(tmp_path):
    campaign = on_map(tmp_path, [(0, 0, 0), (1, 0, 2)], horizon=2, policy="prize-per-minute")
    campaign.observe([])
    campaign.amend(horizon=1)
    assert campaign.suggest() == []


def test_news_of_a_profit_changes_the_route(tmp_path):
    campaign = on_map(tmp_path, [(0, 0, 0), (1, 0, 2), (-1, 0, 1)], horizon=2, budget=1)
    campaign.observe([], profits={"p2": 5})
    assert played(campaign) == [["p2"]]
    assert campaign.score == 5


@pytest.mark.parametrize(
    ("places", "options"),
    [([(0, 0, 0)], {}), ([(0, 0, 0), (1, 1, 1)], {"limit": 0}), ([(0, 0, 0), (0, 0, 0)], {})],
)
def test_degenerate_maps_get_empty_routes(tmp_path, places, options):
    campaign = on_map(tmp_path, places, **options)
    assert campaign.report()["forecast"]["score"] == 0
    assert played(campaign) == [[]]


def test_a_campaign_outlives_its_input_and_notices_an_edit_of_itself(tmp_path):
    campaign, path = on_map(tmp_path, [(0, 0, 0), (1, 0, 2), (0, 3, 1)], limit=2), tmp_path / "c"
    campaign.save(path)
    (tmp_path / "map.csv").unlink()
    assert Campaign.load(path).suggest() == campaign.suggest() == ["p1"]
    path.write_text(path.read_text().replace('"limit": 2', '"limit": 9'))
    with pytest.raises(InputError, match="edited by hand"):
        Campaign.load(path)


def test_start_and_amend_refuse_a_day_that_cannot_reach_its_end(tmp_path):
    line, options = [(0, 0, 0), (1, 0, 1), (5, 0, 0)], {"end": "p2", "policy": "prize-per-minute"}
    with pytest.raises(InputError, match=r"no way home.*route to 'p2' is 5 long"):
        on_map(tmp_path, line, limit=4, **options)
    with pytest.raises(InputError, match=r"no way home.*route to 'p2' is 5 long"):
        on_map(tmp_path, line, limit=5, **options).amend(limit=4)


def test_an_end_that_is_in_reach_only_through_another_place_is_accepted(tmp_path):
    travel = np.array([[0, 10, 999], [10, 0, 10], [999, 10, 0]])
    options = {"end": "p2", "travel": travel, "shift": "8-9", "policy": "prize-per-minute"}
    assert on_map(tmp_path, [(0, 0, 0), (1, 0, 1), (5, 0, 0)], **options).suggest() == ["p1"]


def test_a_compiled_policy_multiplies_in_float32(monkeypatch):
    programs = []

    def policy(key, graph, state):
        programs.append(str(jax.make_jaxpr(jnp.matmul)(jnp.eye(2), jnp.eye(2))))
        return jnp.array([1])

    monkeypatch.setattr(compiled, "make_planners", lambda env: {"random": policy})
    assert on("ab", policy="random", horizon=917).suggest() == ["b"]
    assert "HIGHEST" in programs[0]


@pytest.mark.parametrize(("base", "planner"), [(envs.Aim, "rr-greedy"), (envs.Sop, "pyvrp")])
def test_a_subclass_of_a_problem_has_its_campaigns_planners(base, planner):
    class Own(base):
        pass

    assert kind_of(planner, Own()) is Kind.SEARCHING
