"""The ordinary needs of routes, through the commands. At the speed of 60, a unit takes a minute."""

import json
from pathlib import Path

import pytest

from experiments import plan
from tests.experiments.helpers import refusal

HEADER = "name,x,y,prize,duration,open,close\n"
START = ("start", "map.csv", "--speed=60")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("goalzero.campaign.routing.local_search._ROUNDS_PER_PLACE", 8)


@pytest.fixture
def today(run):
    return lambda *arguments: json.loads(run(*arguments, "--json").out)


def sites(rows, header=HEADER):
    Path("map.csv").write_text(header + rows.replace(" ", "\n"))


def times(day, column):
    return [stop[column] for stop in day["timetable"]]


def test_the_day_keeps_the_hours_of_its_start_and_its_end(today, run, capsys):
    sites("Hut,0,0,0,0,7:00,18:00 Dock,10,0,0,0,7:00,10:00 Am,20,0,1,20,, Pm,5,0,9,20,12:00,")
    assert today(*START, "--end=Dock")["picks"] == ["Am"]
    assert today("amend", "--end=Hut")["gain"] == 10
    assert today("amend", "--close=Hut=11:00")["picks"] == ["Am"]
    assert "the depot opens only at 10:30" in run("amend", "--open=Hut=10:30").err
    assert today("next")["picks"] == []
    assert "'Dock' is closed" in refusal(plan.main, capsys, "amend", "--end=Dock")


@pytest.mark.parametrize("order", [1, -1])
def test_a_site_with_two_windows_is_visited_once_in_the_one_that_fits(today, capsys, order):
    rows = ["Gym,10,0,7,50,8:00,9:30", "Inn,0,10,3,50,8:00,9:30", "Gym,10,0,7,50,15:00,16:00"]
    sites(" ".join(["Hut,0,0,0,0,8:00,18:00", *rows[::order]]))
    day = today(*START)
    assert (day["picks"], day["gain"], times(day, "start")[2]) == (["Inn", "Gym"], 10, "15:00")
    assert "has several windows" in refusal(plan.main, capsys, "amend", "--close=Gym=17:00")
    assert today("amend", "--open=Gym=8:00", "--close=Gym=9:30")["picks"] == ["Gym"]


@pytest.mark.parametrize(
    ("shift", "picks"),
    [("22:00-05:00", ["Club", "Oven"]), ("00:00-02:00", ["Club"]), ("10 PM-23:30", ["Club"])],
)
def test_hours_and_shifts_may_pass_midnight(today, shift, picks):
    sites("Hut,0,0,0,0,, Club,10,0,2,30,21:00,01:00 Oven,20,0,3,30,03:00,06:00 Zoo,5,0,9,30,9,17")
    assert today(*START, f"--shift={shift}")["picks"] == picks


def test_the_day_starts_later_rather_than_wait_at_any_door(today):
    sites("Hut,0,0,0,0,6:00,18:00 Fast,10,0,1,20,6:00,12:00 Slow,20,0,1,20,13:00,14:00")
    day = today(*START)
    assert times(day, "leave") == ["11:30", "12:00", "13:20", "13:40"]
    assert (times(day, "wait"), day["minutes"]) == ([0, 0, 50, 0], 130)


def test_places_need_no_coordinates_and_a_leg_may_have_no_road(today, run, capsys):
    sites("Hut,0 Ford,0 Isle,8 Peak,9", "site,prize\n")
    legs = ",Hut,Ford,Isle,Peak\nHut,0,5,null,NA\nFord,5,0,5,NA\nIsle,9,5,0,inf\nPeak,NA,NA,NA,0\n"
    Path("legs.csv").write_text(legs)
    start = ("start", "map.csv", "--travel=legs.csv")
    assert "needs coordinates" in refusal(plan.main, capsys, *start, "--limit=9")
    assert "--travel" in refusal(plan.main, capsys, *start[:2], "--problem=sop")
    day = today(*start)
    assert (day["picks"], day["unservable"]) == (["Ford", "Isle"], ["Peak"])
    run("report", "--figure=map.png")
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


def test_a_visit_that_is_not_worth_its_crowding_stays_if_the_only_road_leads_through_it(today):
    sites("Hut,0 Ford,1 Isle,8", "site,prize\n")
    Path("legs.csv").write_text(",Hut,Ford,Isle\nHut,0,5,NA\nFord,5,0,5\nIsle,9,5,0\n")
    assert today("start", "map.csv", "--travel=legs.csv", "--crowding=2")["gain"] == 9


@pytest.mark.parametrize("policy", ["pyvrp", "local-search"])
def test_required_places_are_visited_or_named(today, run, capsys, policy):
    sites(
        "Hut,0,0,0, Dull,10,0,0,yes Rich,-10,0,1e9,no Near,5,0,1, Far,0,90,1,",
        "name,x,y,prize,Required\n",
    )
    start = ("start", "map.csv", "--limit=25", f"--policy={policy}")
    assert "leaves out 'Far'" in refusal(plan.main, capsys, *start, "--required=Far")
    assert sorted(today(*start)["picks"]) == ["Dull", "Near"]
    assert "leaves out 'Far'" in refusal(plan.main, capsys, "amend", "--required=Far")
    assert "both required and excluded" in refusal(plan.main, capsys, "amend", "--excluded=Dull")
    assert today("amend", "--optional=Dull")["picks"] == ["Rich"]
    run("undo")
    run("observe", "--chosen=Rich")
    assert "required places are left out, since they no longer fit: 'Dull'" in run("next").err


@pytest.mark.parametrize("policy", ["pyvrp", "local-search", "prize-per-minute"])
@pytest.mark.parametrize(("days", "score"), [("1", 2), ("2", 3)])
def test_an_open_route_does_not_come_home(today, policy, days, score):
    sites("Hut,0,0,0 One,10,0,1 Two,20,0,1 Three,40,0,1", "name,x,y,prize\n")
    start = ("start", "map.csv", "--limit=20", "--open_route", f"--policy={policy}")
    assert today(*start, f"--horizon={days}")["stops"] == ["Hut", "One", "Two"]
    assert today("report")["forecast"]["score"] == score


def test_someone_who_has_strayed_too_far_gets_no_route_and_is_told_why(today, run):
    sites("Hut,0,0,0 One,10,0,1 Far,90,0,1", "name,x,y,prize\n")
    run("start", "map.csv", "--limit=20", "--horizon=2", "--policy=pyvrp")
    run("observe", "--chosen=Far")
    assert "the route to 'Hut' is 90 long, and the limit is 20" in run("next").err
    assert "stops" not in today("next")
    assert "No way home keeps the rules" in run("report").out
    assert today("amend", "--limit=90")["stops"] == ["Far", "One", "Hut"]


def test_a_number_beside_new_places_is_theirs_alone_and_the_changes_are_printed(today, run):
    sites("Hut,0,0,0,0,8:00,18:00 Old,10,0,7,20,8:00,18:00")
    run(*START)
    Path("new.csv").write_text("name,x,y\nNew,20,0\n")
    notes = run("amend", "--places=new.csv", "--profits=2", "--duration=45", "--close=12:00").err
    assert notes.splitlines()[1:5] == [
        "  profits: 'New' 2 (was none)",
        "  duration: 'New' 45 (was 0)",
        "  hours: 'New' 00:00-12:00 (was any time)",
        "  travel: 4 legs",
    ]
    assert today("next")["gain"] == 9


@pytest.mark.parametrize(
    ("sizes", "lists"),
    [
        ("4 2 3 1\n0 200", ["1 1 1"] * 3),
        ("5 2 3 4\n500 200", ["4 1 15", "2 2 5 10", "1 4 1 2 4 8"]),
    ],
)
def test_files_of_team_orienteering_with_time_windows(today, sizes, lists):
    """A window bounds the start of a visit, and does not come again after 24 hours."""
    points = "1 -30 0 500 4 {} 0 30\n2 30.0 0 500 6 {} 20 30\n3 30 40 10 1 {} 1900 1950\n"
    Path("map.txt").write_text(f"{sizes}\n  0 0 0 0 0 0 0 0 2010\n{points.format(*lists)}")
    assert today("start", "map.txt")["stops"] == ["0", "2", "3", "0"]
    today("amend", "--horizon=2")
    assert today("report")["forecast"]["score"] == 11
