import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envs import InputError
from envs.readers.files import read_places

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


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("maps") / "map"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_places(path)

    return read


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
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_map_gets_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@st.composite
def damaged(draw):
    samples = [OPLIB.format("GEO"), EXPLICIT.format("UPPER_ROW", "3 4 5"), "id,x,y\na,1,2\nb,3,4\n"]
    text = draw(st.sampled_from(samples))
    at = draw(st.integers(0, len(text)))
    return (
        text[:at]
        + draw(st.text("019e-.,: \nnaif²", max_size=4))
        + text[at + draw(st.integers(0, 6)) :]
    )


@settings(max_examples=500)
@given(st.binary(max_size=40) | damaged())
def test_any_bytes_give_a_map_or_one_line(read, content):
    try:
        places, message = read(content), ""
    except InputError as error:
        places, message = None, str(error)
    assert "\n" not in message
    assert (
        places is None or np.isfinite(places.distances).all() & np.isfinite(places.positions).all()
    )
