"""Unmodified public files, which are not ours to distribute. They lie in ../shared/data."""

from pathlib import Path

import numpy as np
import pytest

from envs.readers.files import read_instance

DATA = Path(__file__).parents[4] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="there is no folder ../shared/data")


@pytest.mark.parametrize(
    ("name", "nodes", "arcs"),
    [
        ("power2500.txt", 2500, 25349),
        ("wiki-Vote.txt", 7115, 103689),
        ("NetHEPT.txt", 15233, 32213),
        ("out.ucidata-zachary", 34, 156),
        ("soc-wiki-Vote.mtx", 889, 5828),
        ("quaker-edges.csv", 96, 162),
        ("quakers-network.graphml", 96, 324),
        ("karate.gml", 34, 156),
    ],
)
def test_graphs_have_their_known_counts(name, nodes, arcs):
    network = read_instance(DATA / "graphs" / name)
    assert (len(network.labels), network.tails.size) == (nodes, arcs)


@pytest.mark.parametrize(
    "name", ["att48-gen1", "eil51-gen2", "gr48-gen2", "gr96-gen2", "kroA150-gen3"]
)
def test_oplibs_tours_measure_as_published(name):
    places = read_instance(DATA / "routes" / f"{name}-50.oplib")
    fields, _, tour = (
        (DATA / "routes" / f"{name}-50.sol").read_text().partition("NODE_SEQUENCE_SECTION")
    )
    stops = np.array(tour.partition("-1")[0].split(), int) - 1
    assert f"ROUTE_COST : {places.distances[stops, np.roll(stops, -1)].sum():.0f}\n" in fields
    assert f"ROUTE_SCORE : {places.profits[stops].sum():.0f}\n" in fields


@pytest.mark.parametrize(("name", "count"), [("berlin52.tsp", 52), ("us-state-capitals.csv", 50)])
def test_maps_without_profits_load(name, count):
    assert read_instance(DATA / "routes" / name).profits.tolist() == [1] * count
