"""Money, hours and exports, through the commands."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from experiments import plan
from tests.experiments.helpers import refusal

ODD = "=A<&>é"
PLACES = f"""name,lat,lon,prize,duration,open,close
Base,47,15,0,0,,
{ODD},47.1,15.1,5,30,9:00,10:00
B,47.2,15.2,7,60,8:00,12:00
Spare,47.2,15.3,1,60,8:00,11:00
Night,47.3,15,9,30,20:00,22:00
"""
MINUTES = f""",Base,{ODD},B,Spare,Night
Base,0,20,50,90,9
{ODD},25,0,15,20,9
B,40,90,0,90,9
Spare,40,90,90,0,9
Night,9,9,9,9,0
"""
ROSTER = "name,value,cost,attendance\na,1,10,0.9\nb,1,20,0.9\nc,1,30,0.9\n"
VISITS = ("start", "places.csv", "--travel=minutes.csv", "--shift=08:00-12:00")
OUTREACH = ("start", "ties.csv", "--costs=people.csv", "--attendance=people.csv", "--money=15")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"places": PLACES, "minutes": MINUTES, "people": ROSTER, "ties": "from,to\na,b\nb,c\n"}
    for name, text in files.items():
        Path(f"{name}.csv").write_text(text, encoding="utf-8")


def edit(name, old, new):
    path = Path(name)
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


@pytest.mark.parametrize("nine", ["9:00", "09:00:00", "9 AM"])
def test_a_day_says_when_to_arrive_wait_and_leave(run, nine):
    edit("places.csv", "9:00", nine)
    output = run(*VISITS, "--csv")
    assert output.out.splitlines() == [
        "day,node,travel,arrive,wait,start,leave,gain,cost,next_best",
        f"1,'{ODD},20.0,09:00,0.0,09:00,09:30,5.0,15.0,",
        "1,B,15.0,09:45,0.0,09:45,10:45,7.0,90.0,Spare",
        "1,,40.0,11:25,,,,,,",
    ]
    assert "No route can serve 1 place: 'Night'" in output.err
    Path("today.csv").write_text(output.out, "utf-8")
    assert "The score is 12" in run("observe", "--chosen_file=today.csv").out


def test_routes_leave_as_geojson_and_gpx_with_their_labels_whole(run):
    *points, line = json.loads(run(*VISITS, "--geojson").out)["features"]
    assert [point["properties"]["name"] for point in points] == ["Base", ODD, "B", "Base"]
    assert points[2]["properties"]["arrive"] == "09:45"
    assert line["geometry"]["coordinates"] == [[15, 47], [15.1, 47.1], [15.2, 47.2], [15, 47]]
    stops = ElementTree.fromstring(run("report", "--gpx").out).findall(".//{*}rtept")
    assert [stop.findtext("{*}name") for stop in stops] == ["Base", ODD, "B", "Base"]
    assert stops[1].attrib == {"lat": "47.1", "lon": "15.1"}


def test_the_report_names_a_broken_hour_and_a_result_outside_the_forecast(run):
    run(*VISITS, "--horizon=2")
    run("observe", "--chosen=B,Spare")
    text = run("report").out
    assert "On day 1 the route was too late at Spare, Base." in text
    assert "outside the forecast's band, above it, after day 1" in text
    rows = list(csv.DictReader(run("report", "--csv").out.splitlines()))
    assert (rows[0]["score"], rows[0]["forecast_score"], rows[1]["leave"]) == (
        "8.0",
        "7.0",
        "09:50",
    )


def test_a_place_is_added_with_its_travel_times_and_taken_back(run, capsys):
    run(*VISITS)
    Path("new.csv").write_text("name,lat,lon,prize,duration\nNew,47,15.1,50,220\n")
    assert "'Base' to 'New' is missing" in refusal(plan.main, capsys, "amend", "--places=new.csv")
    legs = [
        f"{a},{b},10"
        for p in ["Base", ODD, "B", "Spare", "Night"]
        for a, b in [(p, "New"), ("New", p)]
    ]
    Path("legs.csv").write_text("\n".join(["from,to,minutes", *legs]), "utf-8")
    assert run("amend", "--places=new.csv", "--travel=legs.csv").out == "New\n"
    assert run("amend", "--excluded=New,B", "--profits=Spare=3").out.split() == [ODD, "Spare"]
    assert "An amendment is taken back" in run("undo").out
    assert run("next").out == "New\n"


def test_a_team_orienteering_file_has_its_own_start_end_and_routes(run):
    Path("team.txt").write_text("n 5\nm 2\ntmax 12.0\n0 0 0\n5 3 4\n5 -3 6\n-3 0 9\n10 0 0\n")
    run("start", "team.txt")
    report = json.loads(run("report", "--json").out)
    assert [day["stops"] for day in report["days"]] == [["1", "3", "5"], ["1", "2", "5"]]
    assert report["unservable"] == ["4"]


def test_an_outreach_shows_its_costs_and_its_money(run):
    output = run(*OUTREACH, "--horizon=2", "--nolearn", "--csv")
    (row,) = csv.DictReader(output.out.splitlines())
    assert (row["node"], row["cost"], round(float(row["gain"]), 1)) == ("a", "10.0", 2.7)
    assert "of the best possible" in output.err
    assert "does not cover" in output.err
    assert "with 5 of the money left" in run("observe", "--declined=a").out
    assert json.loads(run("amend", "--money=30", "--json").out)["picks"] == ["b"]
    assert "Money: 10 spent, and 20 left" in run("report", "--simulations=4").out


@pytest.mark.parametrize(
    ("command", "change", "message"),
    [
        (OUTREACH, ("people.csv", "b,1,20", "b,1,-20"), "people.csv: line 3"),
        (OUTREACH, ("people.csv", "30,0.9", "30,1.2"), "people.csv: line 4"),
        (OUTREACH, ("people.csv", "c,1", "cc,1"), "line 4: unknown label 'cc'"),
        ((*OUTREACH, "--gpx"), None, "need a map with latitude and longitude"),
        (VISITS, ("places.csv", "8:00,12:00", "13:00,12:00"), "places.csv: line 4"),
        (VISITS, ("minutes.csv", "B,40,", "B,,"), "the travel time from 'B' to 'Base' is missing"),
        (VISITS, ("minutes.csv", "\nB,", "\nC,"), "line 4: unknown label 'C'"),
        ((*VISITS, "--close=B=7:00"), None, "'B' would close at 07:00, before it opens"),
        ((*VISITS, "--policy=local-search"), None, "local-search cannot plan with hours"),
        (VISITS[:2], None, "hours need travel times"),
    ],
)
def test_bad_input_names_its_row_and_writes_nothing(capsys, command, change, message):
    if change:
        edit(*change)
    assert message in refusal(plan.main, capsys, *command)
    assert not Path("campaign.json").exists()


def test_hours_may_follow_a_speed_or_be_left_out(run):
    assert "Night" not in run(*VISITS[:2], VISITS[3], "--speed=60", "--campaign=a").out
    output = run(*VISITS[:2], "--nohours")
    assert "Night" in output.out
    assert "hours are not used" in output.err
