import datetime
import json

import numpy as np
import pytest

from envs import InputError, SopConfig
from envs.readers.files import read_instance, read_places
from envs.readers.options import ReadOptions
from tests.envs.readers.helpers import FILES, short, workbook

OPLIB = """NAME : three
DIMENSION : 3
COST_LIMIT : 12
EDGE_WEIGHT_TYPE : {}
NODE_COORD_SECTION
1 0 0
2 0 10.3
3 1 0
NODE_SCORE_SECTION
1 5
2 6
3 7
DEPOT_SECTION
2
-1
EOF
"""
EXPLICIT = (
    "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {}\nEDGE_WEIGHT_SECTION\n{}"
)


@pytest.fixture
def read(write):
    return lambda content, **options: read_places(write(content), ReadOptions(**options))


def geojson(*geometries, **more):
    features = [{"geometry": {"type": k, "coordinates": c}} for k, c in geometries]
    return json.dumps({"type": "FeatureCollection", "features": features} | more)


def test_a_table_gives_labels_distances_and_profits(read):
    places = read("My tour\nProfit;Y;X;City\n1,5;0;0;Graz\n2;4;3;St. Pölten\n")
    assert places.labels == ["Graz", "St. Pölten"]
    assert (places.distances[0, 1], places.profits.tolist()) == (5, [1.5, 2])


@pytest.mark.parametrize("profit", ["1,200.5", "1.200,5", "1\xa0200,5", "１２００．５"])
def test_numbers_may_be_spelled_as_spreadsheets_do(read, profit):
    places = read(f"x;y;profit\n−1,250;0;{profit}\n")
    assert (places.positions[0, 0], places.profits[0]) == (-1.25, 1200.5)


def test_degrees_give_kilometres_across_the_date_line_and_no_profits_give_ones(read):
    places = read("lat,lon\n0,179.5\n0,-179.5\n")
    assert places.distances[0, 1] == pytest.approx(111.195, abs=0.001)
    assert np.linalg.norm(np.diff(places.positions, axis=0)) == pytest.approx(111.195, abs=0.001)
    assert places.profits.tolist() == [1, 1]
    assert "every place is worth 1" in places.notes[-1]


# GEO reads 10.3 as 10° 30′, which is 1168.9 km on its sphere.
@pytest.mark.parametrize(
    ("kind", "far"), [("EUC_2D", 10), ("CEIL_2D", 11), ("ATT", 4), ("GEO", 1169)]
)
def test_tsplib_rounds_in_its_own_ways(read, kind, far):
    places = read(OPLIB.format(kind))
    assert places.distances[0].tolist()[:2] == [0, far]
    assert (places.depot, places.limit, places.profits.tolist()) == (1, 12, [5, 6, 7])


@pytest.mark.parametrize(
    ("layout", "numbers"),
    [
        ("FULL_MATRIX", "0 3 4 3 0\n5 4 5 0"),
        ("UPPER_ROW", "3 4 5"),
        ("LOWER_DIAG_ROW", "0 3 0 4 5 0"),
        ("LOWER_DIAG_COL", "0 3 4 0 5 0"),
    ],
)
def test_explicit_matrices_get_positions_that_fit(read, layout, numbers):
    places = read(EXPLICIT.format(layout, numbers))
    assert places.distances.tolist() == [[0, 3, 4], [3, 0, 5], [4, 5, 0]]
    straight = np.linalg.norm(places.positions[:, None] - places.positions, axis=-1)
    np.testing.assert_allclose(straight, places.distances, atol=1e-6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\n1,2\n", "needs a header"),
        ("x,y\n1,2\n3,\n", "line 3: y must be a number"),
        ("lat,lon\n1,2\n95,3\n", "line 3: lat must be a number from -90 to 90"),
        ('x,y,profit\n1,2,"1,500"\n', "write 1500 or 1.500"),
        ("name,lat,lon\n", "no places"),
        ("x,y\n" + "1,2\n" * 2001, "limit of 2,000 places"),
        (OPLIB.format("EUC_2D").replace("3 1 0\n", ""), "one row for each node"),
        (EXPLICIT.format("UPPER_ROW", "3 4"), "needs 3 distances and has 2"),
        (
            "x,y,open,close\n1,2,8,9\n3,4,14,9\n",
            "line 3 would close at 09:00, before it opens",
        ),
        ("x,y,open,close\n1,2,9,5\n", "if that is on the next day, write 29:00"),
        ("name,x,y,prize\nA,1,2,3\nA,1,2,4\n", "the rows of 'A' differ in their profit"),
        ("x,y,required\n1,2,perhaps\n", "line 2: required must be yes or no"),
        ("name,prize\nA,1\n", "needs a header with x and y"),
        ("4 1 2 1\n0 9\n0 0 0 0 0 0 0 0 99\n1 1 1 5 5 1 1 1 0 9\n", "promises 2 points"),
        ("4 1 1 1\n0 9\n0 0 0 0 0 0 0 0 99\n1 1 1 5 5 1 2 1 0 9\n", "point '1' has too few"),
        ("x (km),y (m)\n1,2\n", "the same unit"),
        ("lat (rad),lon (rad)\n1,2\n", "not '2 radians'"),
        ("x,y,duration (days)\n1,2,3\n", "not '3 days'"),
        ("x,y,duration (mm:ss)\n1,2,1:30\n", "not '1:30 mm:ss'"),
        ("x,y,open (min)\n1,2,10\n", "not '10 min'"),
        ("Hours of work\nx,y,duration\n1,2,3\n", "leaves the unit of its times in doubt"),
        ("x,y,open\n1,2,480\n", "line 2: open must be a time of day"),
        ("x,y,duration\n1,2,-5\n", "line 2: duration must be a number from 0 up"),
        ("stop no x y demand\n1 2 3 4\n", "more words than its rows have cells"),
        ("name,x,y\nA,1,5,2,5\n", "line 2 has 5 cells"),
        ("x;y;profit\n1;2;1.500\n", "write 1500 or 1.5000"),
        ("n 3\nm 1\ntmax 9\n0 0 0\n1 1 0\n", "promises 3 points and has 2"),
        (geojson(("Point", [8, 47]), ("Point", [8, 95])), "feature 2: latitude must be"),
        (geojson(("LineString", [[8, 47], [9, 47]])), "no Point"),
        (geojson(("Point", [8, 47]), crs={"properties": {"name": "EPSG:3857"}}), "Mercator"),
    ],
    ids=short,
)
def test_a_bad_map_gets_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        "name,x,y,duration,open,close\nA,0,0,,,\nB,3,4,90,08:00,16:30\n",
        "Name;X;Y;Duration (h);Open;Closes\nA;0;0;0;0:00;\nB;3;4;1,5;8 AM;4:30 PM\nSumme;3;4;1,5\n",
        "name,x,y,duration_seconds,open,close\nA,0,0\nB,3,4,5400,8,16:30\n",
        "All times in hours\nname,x,y,duration,open,close\nA,0,0\nB,3,4,1.5,8,16:30\n",
        "Opening hours, in km\nname,x,y,duration,open,close\nA,0,0\nB,3,4,90,8,16:30\n",
        "name,x,y,service time,open,close\n,km,km,h,,\nA,0,0,0\nB,3,4,1.5,8,16:30:00\n",
        workbook(
            Stops=[
                ["name", "x", "y", "duration", "open", "close"],
                ["A", 0, 0],
                [
                    "B",
                    3,
                    4,
                    datetime.timedelta(minutes=90),
                    datetime.time(8),
                    datetime.time(16, 30),
                ],
            ]
        ),
    ],
    ids=short,
)
def test_hours_read_alike_however_they_are_typed(read, content):
    places = read(content)
    assert (places.labels, places.duration.tolist()) == (["A", "B"], [0, 90])
    assert (places.open.tolist(), places.close.tolist()) == ([[0], [480]], [[np.inf], [990]])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("# x y\n0 0\n3 4\n", {}),
        ("#,x,y\n1,0,0\n2,3,4\n", {}),
        ("name,x,y,start,end\nA,0,0,8:00,9:00\nB,3,4,9:00,10:00\n", {}),
        ("name,x,y,open\nTotal,0,0,yes\nB,3,4,no\n", {}),
        ("name,x,y\nA,0,0\nTotal,3,4\n", {}),
        ("name,x,y,open\nA,0,0,1999\nB,3,4,2070\n", {"columns": "open="}),
        ("A 0 0\nB 3 4\n", {"columns": "x=2,y=3"}),
        ("Ort;Ost;Nord\nA;0;0\nB;3;4\n", {"columns": "x=Ost,y=nord"}),
        (
            geojson(
                ("Point", [0, 0]), ("Point", [3, 4]), crs={"properties": {"name": "EPSG:27700"}}
            ),
            {},
        ),
    ],
    ids=short,
)
def test_a_map_is_found_among_other_columns(write, content, options):
    places = read_instance(write(content), None, ReadOptions(**options))
    assert (places.distances.tolist(), places.open) == ([[0, 5], [5, 0]], None)


@pytest.mark.parametrize(("x", "profit"), [("0,5", "1.250"), ("0.5", "1,250"), ("0.5", "€ 1250")])
def test_the_other_cells_show_which_mark_groups_thousands(read, x, profit):
    assert read(f"x;y;profit\n{x};0;{profit}\n").profits.tolist() == [1250]


@pytest.mark.parametrize(
    ("hours", "closes"),
    [("18,2", 26), ("10:00,02:00", 26), ("9 AM,1 AM", 25), ("01:00,05:00", 5), ("18:00,32:00", 32)],
)
def test_hours_pass_midnight_where_that_is_no_slip(read, hours, closes):
    assert read(f"x,y,open,close\n0,0,{hours}\n").close.tolist() == [[60 * closes]]


def test_rows_are_one_place_if_they_share_a_name_and_a_position(read):
    places = read("name,x,y,open\na.,0,0,8\nB,1,1,9\nA,0,0,14\nB,2,2,9\n")
    assert places.labels == ["A", "B (line 3)", "B (line 5)"]
    assert places.open.tolist() == [[480, 840], [540, 540], [540, 540]]


def test_features_that_are_no_points_are_named(read):
    places = read(geojson(("Polygon", []), ("Point", [8, 47])))
    assert "features other than points that are not used: 1" in places.notes


@pytest.mark.parametrize(
    ("name", "course"), [("team-orienteering.txt", (6, 2, 32.5)), ("orienteering.txt", (1, 1, 28))]
)
def test_orienteering_files_give_their_end_routes_and_limit(name, course):
    places = read_places(FILES / name)
    assert (places.end, places.routes, places.limit) == course


def test_solomons_due_date_bounds_the_start_of_a_visit():
    places = read_places(FILES / "solomon.txt")
    assert (places.open[1], places.duration[1], places.close[1]) == (15, 10, 390)
    assert places.travel[0, 1] == pytest.approx(np.hypot(12, 19))


def test_a_config_reads_by_its_fields_and_says_what_its_rules_leave_out(write, capsys):
    path = write("a,b,close\n0,0,9:00\n3,4,9:00\n")
    SopConfig(instance=str(path), columns="x=a,y=b").instances()
    assert "its hours are not used here" in capsys.readouterr().err
