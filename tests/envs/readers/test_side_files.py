"""Times, rosters, travel times and lists of picks."""

import numpy as np
import pytest

from envs import InputError
from envs.readers import clock
from envs.readers.files import read_network
from goalzero import Campaign
from goalzero.campaign.labels import Labels
from goalzero.campaign.readers.picks import read_list, read_plan
from goalzero.campaign.readers.roster import read_amounts, with_roster
from goalzero.campaign.readers.travel import read_travel
from tests.envs.readers.helpers import short, workbook

ROSTER = "name,value,cost,attendance\nAnn,1,70,0.5\nBo,2,30,1\n"
MATRIX = ",Ann,Bo,Cy\nAnn,0,1,2\nBo,3,0,4\nCy,5,6,0\n"
TIMES = [[0, 1, 2], [3, 0, 4], [5, 6, 0]]
LEGS = "Ann,Bo,1\nAnn,Cy,2\nBo,Ann,3\nBo,Cy,4\nCy,Ann,5\nCy,Bo,6\n"


@pytest.fixture
def labels():
    return Labels(["Ann", "Bo", "Cy"])


@pytest.mark.parametrize(
    ("parser", "spellings", "minutes"),
    [
        (clock.time_of_day, ["8:00", "08:00:00", "8 AM", "8am", "8", "0800", "8.00", "8h"], 480),
        (clock.time_of_day, ["4:30 p.m.", "16h30", "16:30 Uhr", "4:30\u202fPM"], 990),
        (clock.time_of_day, ["12 PM", "noon"], 720),
        (clock.closing_time, ["24:00", "0:00", "12 AM", "midnight"], 1440),
        (clock.minutes, ["90", "90 min", "1:30", "01:30:00", "1,5 h", "1h 30m", "5400 s"], 90),
    ],
)
def test_times_read_alike_as_people_type_them(parser, spellings, minutes):
    assert list(map(parser, spellings)) == [minutes] * len(spellings)


@pytest.mark.parametrize("text", ["", "25:00", "8:60", "13 PM", "480", "8.5", "8.50", "-1"])
def test_what_is_no_time_of_day_or_could_be_two_is_refused(text):
    with pytest.raises(InputError, match="must be a time of day"):
        clock.time_of_day(text)


def test_a_span_has_two_ends_in_order():
    assert clock.time_span("8 AM – 4 PM") == clock.time_span(("08:00", 16)) == (480, 960)
    with pytest.raises(InputError, match="ends at 08:00, and must end after 16:00"):
        clock.time_span("16:00-08:00")


@pytest.mark.parametrize(
    "content",
    [
        ROSTER,
        "Ann 70\nBo 30\n",
        "Our members\n\nAnn,70\nBo,30\n",
        "who,euros\nAnn,70\nBo,30\n",
        "Cost (EUR);ID;Name\n€ 70,00;1;Ann\n30;2;Bo\n100;;Total\n",
        ',member,fee\n0,Ann,"$70"\n1,Bo,30\n',
        workbook(Ties=[["from", "to"]], People=[["name", "cost"], ["Ann", 70], ["Bo", 30]]),
    ],
    ids=short,
)
def test_a_roster_gives_the_column_of_that_name(write, labels, content):
    assert read_amounts(write(content), "cost", labels) == {0: 70, 1: 30}


def test_amounts_come_from_a_named_column_a_mapping_text_or_one_number(write, labels):
    assert read_amounts(f"{write(ROSTER)}:value", "cost", labels) == {0: 1, 1: 2}
    assert read_amounts({"Bo": 5}, "cost", labels) == read_amounts("Bo=5", "cost", labels) == {1: 5}
    assert read_amounts("50%", "attendance", labels) == {0: 0.5, 1: 0.5, 2: 0.5}


def test_a_column_that_another_option_uses_is_not_called_unused(write, labels):
    read_amounts(write(ROSTER), "value", labels)
    read_amounts(write(ROSTER), "cost", labels)
    unused = [note for note in labels.notes if "not used" in note]
    assert unused == ["columns of input that are not used: 'attendance'"]


@pytest.mark.parametrize(
    ("content", "wanted", "cause"),
    [
        (ROSTER.replace("30", "-30"), "cost", "line 3: cost must be a number from 0 up, not '-30'"),
        (ROSTER.replace("0.5", "1.5"), "attendance", "line 2: attendance must be .* from 0 to 1"),
        (ROSTER.replace("Bo", "Bob"), "cost", "line 3: unknown label 'Bob'; did you mean 'Bo'"),
        (ROSTER.replace("Bo", "Ann"), "cost", "line 3: 'Ann' is given twice"),
        (ROSTER.replace("30", ""), "cost", "line 3: cost must be a number"),
        ("Ann,n/a\nBo,3\n", "cost", "line 1: column 2 must be a number"),
        ("name,price,fee\nAnn,1,2\n", "cost", "could be 'price' or 'fee'"),
        ("Ann,1,70\n", "cost", "several columns of numbers"),
    ],
    ids=short,
)
def test_a_bad_roster_names_its_row(write, labels, content, wanted, cause):
    with pytest.raises(InputError, match=cause):
        read_amounts(write(content), wanted, labels)


def test_only_a_roster_of_everyone_adds_people_without_ties(write):
    network, more = read_network(write("Ann Bo\n")), "Cy,1,1,1\n"
    assert with_roster(network, {"cost": write(ROSTER + more)}, None).labels == ["Ann", "Bo", "Cy"]
    with pytest.raises(InputError, match="line 3: unknown label 'Bob', while 'Bo' has ties"):
        with_roster(network, {"cost": write(ROSTER.replace("Bo", "Bob") + more)}, None)


@pytest.mark.parametrize(
    "content",
    [
        ",Ann,Bo,Cy\nAnn,0,1,2\nBo,3,0,4\nCy,5,6,0\n",
        "By car\nfrom / to;CY;BO;ANN;Total\nCy;-;6;5;11\nAnn;2;1;;3\nBo;4;;3;7\nTotal;6;7;8\n",
        "from,to,time (min)\n" + LEGS.replace("6", "6.0E+00"),
        "Ann Bo Cy\nAnn 0 1 2\nBo 3 0 4\nCy 5 6 0\n",
        "Cy,Bo,Ann,\n2,1,0,Ann\n4,0,3,Bo\n0,6,5,Cy\n",
        LEGS,
        "From,To,Travel time (min)\n" + LEGS,
        "origin,destination,duration (s),km\nAnn,Bo,60\nAnn,Cy,120\nBo,Ann,180\nBo,Cy,240\n"
        "Cy,Ann,300\nCy,Bo,360\n",
    ],
    ids=short,
)
def test_travel_times_come_as_a_matrix_or_as_rows(write, labels, content):
    assert read_travel(write(content), labels).tolist() == TIMES


@pytest.mark.parametrize(
    ("content", "column", "minutes"),
    [
        ("Travel time (hours)\n" + MATRIX, "", 60),
        ("# all times in seconds\n" + MATRIX, "", 1 / 60),
        ("from/to [h]" + MATRIX, "", 60),
        ("Minutes at 50 km/h, in the rush hour\n" + MATRIX, "", 1),
        ("from,to,duration_seconds\n" + LEGS, "", 1 / 60),
        ("from,to,byCarHours\n" + LEGS, ":byCarHours", 60),
        ("from,to,time\n,,h\n" + LEGS, "", 60),
        ("from,to,time,unit\n" + LEGS.replace("\n", ",hours\n"), "", 60),
        ("Times in hours\nfrom,to,minutes\n" + LEGS, "", 1),
    ],
    ids=short,
)
def test_a_unit_counts_wherever_it_is_stated(write, labels, content, column, minutes):
    times = read_travel(f"{write(content)}{column}", labels)
    assert times == pytest.approx(minutes * np.array(TIMES))


@pytest.mark.parametrize("word", ["NA", "null", "inf"])
def test_a_leg_without_a_road_takes_for_ever(write, labels, word):
    times = read_travel(write(MATRIX.replace("2", word)), labels)
    assert times.tolist() == [[0, 1, np.inf], *TIMES[1:]]


def test_only_na_may_fill_the_unused_half_of_a_matrix(write, labels):
    half = ",Ann,Bo,Cy\nAnn,0,{0},{0}\nBo,4,0,{0}\nCy,5,6,0\n"
    assert read_travel(write(half.format("NA")), labels)[0].tolist() == [0, 4, 5]
    assert read_travel(write(half.format("inf")), labels)[0].tolist() == [0, np.inf, np.inf]


def test_other_times_show_which_mark_groups_thousands(write, labels):
    times = read_travel(write("Ann;Bo;0,5\nAnn;Cy;1.200\nCy;Bo;3\n"), labels)
    assert times[0].tolist() == [0, 0.5, 1200]


def test_a_campaign_goes_round_a_leg_without_a_road(write):
    legs = {"A": {"B": 5, "C": "NA"}, "B": {"A": "NA", "C": 5}, "C": {"A": 5, "B": "NA"}}
    sites = write("name,x,y\nA,0,0\nB,0,1\nC,1,0\n")
    campaign = Campaign.start(sites, travel=legs, shift="08:00-09:00", horizon=1)
    assert campaign.suggest() == ["B", "C"]
    assert [reason["cost"] for reason in campaign.explain()["reasons"]] == [10, 10]
    with pytest.raises(InputError, match="'C' has no road from the stop before it"):
        campaign.observe(chosen=["C"])


def test_travel_times_may_be_in_memory_or_add_to_known_ones(labels):
    assert read_travel(np.array(TIMES), labels).tolist() == TIMES
    known = np.where(np.array(TIMES) > 4, np.nan, TIMES)
    for given in ({"Cy": {"Ann": 5, "Bo": "6 min"}}, {("Cy", "Ann"): 5, ("Cy", "Bo"): 6}):
        assert read_travel(given, labels, known).tolist() == TIMES


@pytest.mark.parametrize(
    "content", ["Ann,Bo,1\nAnn,Cy,2\nCy,Bo,3\n", ",Ann,Bo,Cy\nAnn,0,1,2\nBo,NA,0,3\nCy,NA,NA,0\n"]
)
def test_one_direction_of_every_pair_serves_for_both(write, labels, content):
    times = read_travel(write(content), labels)
    assert times.tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]]
    assert "both take equally long" in labels.notes[-1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (",Ann,Bo,Cy\nAnn,0,1,2\nBo,3,0,\nCy,5,6,0\n", "from 'Bo' to 'Cy' is missing"),
        (",Ann,Bo,Si\nAnn,0,1,2\n", "header: unknown label 'Si'"),
        (",Ann,Bo,Cy\n", "no row below its header"),
        (LEGS.replace("Bo,Cy,4\n", ""), "from 'Bo' to 'Cy' is missing"),
        (LEGS.replace("Bo,Cy", "Bo,Si"), "line 4: unknown label 'Si'"),
        (LEGS.replace("4", "-4"), "line 4: column 3 must be a number from 0 up"),
        (LEGS + "Ann,Bo,9\n", "a second, different time from 'Ann' to 'Bo'"),
        ("from,to,km\n" + LEGS, "none of its columns"),
        ("0,1,2,3\n3,0,4,5\n", "no matrix"),
        ("Distances in km\n" + MATRIX, "leaves the unit of its times in doubt"),
        ("Hours by car\n" + MATRIX, "leaves the unit of its times in doubt"),
        ("km" + MATRIX, "not '0 km'"),
        ("from,to,time (days)\n" + LEGS, "not '1 days'"),
    ],
    ids=short,
)
def test_bad_travel_times_get_their_cause(write, labels, content, cause):
    with pytest.raises(InputError, match=cause):
        read_travel(write(content), labels)


def test_a_plan_is_read_by_the_names_of_its_columns(write):
    picks, notes = read_plan(write("My plan\nNode;cost;Day\n'=A1;5;1\n#tag;6;2.0\n"))
    assert [pick[:2] for pick in picks] == [(1, "=A1"), (2, "#tag")]
    assert notes == ["lines that are not used: 1", "columns that are not used: 'cost'"]


@pytest.mark.parametrize(
    "content",
    [
        "Doe, Jane\n\n #tag \n",
        'day,node\n1,"Doe, Jane"\n1,#tag\n',
        workbook(Picks=[["Doe, Jane"], ["#tag"]]),
    ],
    ids=short,
)
def test_a_list_keeps_its_labels_whole(write, content):
    assert read_list(write(content), 1, None)[0] == ["Doe, Jane", "#tag"]
