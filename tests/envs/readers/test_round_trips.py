"""Random graphs and maps that other libraries write come back the same.

The variable READER_SEEDS sets how many of each are tried.
"""

import csv
import json
import os
import warnings

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import vrplib

from envs.readers.files import read_instance

SEEDS = range(int(os.environ.get("READER_SEEDS", 4)))
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
AWKWARD_NAMES = ["Zoë Ng", "Doe, Jane", "a;b", "NA", "007", "O'Neil", "x & <y>", "São", "7"]


def random_graph(seed, labels):
    """With a cycle through its first nodes, so that it has arcs and its columns share labels."""
    random = np.random.default_rng(seed)
    size = int(random.integers(5, 30))
    graph = nx.gnp_random_graph(size, random.uniform(0.05, 0.4), seed, directed=seed % 2 == 0)
    nx.add_cycle(graph, range(4))
    for *_, attributes in graph.edges(data=True):
        attributes["p"] = float(f"{10 ** random.uniform(-6, -0.1):.0e}")
    names = {
        "numbers": [str(node + 1) for node in range(size)],
        "words": [f"{random.choice(['Ann', 'Bo', 'Zoe'])}{node}" for node in range(size)],
        "any": random.permutation([*AWKWARD_NAMES, *(f"P {n}" for n in range(size))]).tolist(),
    }[labels]
    return nx.relabel_nodes(graph, dict(enumerate(names)))


def as_frame(graph):
    return nx.to_pandas_edgelist(graph.to_directed())


def as_matrix(graph):
    return nx.to_pandas_adjacency(graph, weight="p")


def as_igraph(graph):
    converted = igraph.Graph.from_networkx(graph, vertex_attr_hashable="label")
    converted.vs["name"] = converted.vs["label"]
    return converted


def sparse(graph):
    return nx.to_scipy_sparse_array(graph, weight="p")


# Each writer, the labels that it can write, and whether it keeps probabilities and lone nodes.
GRAPH_WRITERS = {
    "networkx-gml": (nx.write_gml, "any", True, True),
    "networkx-graphml": (nx.write_graphml, "any", True, True),
    "networkx-gexf": (nx.write_gexf, "any", True, True),
    "networkx-pajek": (nx.write_pajek, "any", False, True),
    "networkx-dicts": (lambda g, f: nx.write_edgelist(g.to_directed(), f), "words", True, False),
    "networkx-plain": (
        lambda g, f: nx.write_edgelist(g.to_directed(), f, data=["p"]),
        "numbers",
        True,
        False,
    ),
    "networkx-adjlist": (lambda g, f: nx.write_adjlist(g.to_directed(), f), "numbers", False, True),
    "igraph-gml": (lambda g, f: as_igraph(g).write_gml(f), "any", True, True),
    "igraph-graphml": (lambda g, f: as_igraph(g).write_graphml(f), "any", True, True),
    "igraph-pajek": (lambda g, f: as_igraph(g).write_pajek(f), "words", False, True),
    "igraph-ncol": (
        lambda g, f: as_igraph(g.to_directed()).write_ncol(f, weights="p"),
        "words",
        True,
        False,
    ),
    "scipy-coordinate": (lambda g, f: scipy.io.mmwrite(f, sparse(g)), "numbers", True, True),
    "scipy-array": (lambda g, f: scipy.io.mmwrite(f, sparse(g).toarray()), "numbers", True, True),
    "numpy-matrix": (lambda g, f: np.savetxt(f, sparse(g).toarray()), "numbers", True, True),
    "pandas-csv": (lambda g, f: as_frame(g).to_csv(f), "any", True, False),
    "pandas-european": (
        lambda g, f: as_frame(g).to_csv(f, sep=";", decimal=",", encoding="cp1252", index=False),
        "any",
        True,
        False,
    ),
    "pandas-like-r": (
        lambda g, f: as_frame(g).to_csv(f, sep=" ", index_label=False, quoting=csv.QUOTE_ALL),
        "any",
        True,
        False,
    ),
    "pandas-matrix": (lambda g, f: as_matrix(g).to_csv(f), "any", True, True),
    "pandas-workbook": (lambda g, f: save_workbook(as_frame(g), f), "any", True, False),
    "pandas-workbook-matrix": (lambda g, f: save_workbook(as_matrix(g), f), "any", True, True),
}


def save_workbook(frame, path):
    with open(path, "wb") as file:  # noqa: PTH123
        frame.to_excel(file, engine="openpyxl")


@pytest.mark.parametrize("name", GRAPH_WRITERS)
def test_graphs_come_back(tmp_path, name):
    writer, labels, keeps_probabilities, keeps_lone_nodes = GRAPH_WRITERS[name]
    path = tmp_path / "graph.mtx"  # SciPy insists on this ending, which the readers ignore
    for seed in SEEDS:
        graph = random_graph(seed, labels)
        with warnings.catch_warnings(action="ignore"):
            writer(graph, str(path))
        found = read_instance(path)
        ends = zip(found.tails, found.heads, strict=True)
        arcs = [(found.labels[tail], found.labels[head]) for tail, head in ends]
        assert sorted(arcs) == sorted(graph.to_directed().edges), seed
        assert {*found.labels} == {n for n in graph if keeps_lone_nodes or graph.degree[n]}, seed
        if keeps_probabilities:
            assert found.probabilities == pytest.approx([graph.edges[arc]["p"] for arc in arcs])


def random_map(seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(3, 20))
    frame = pd.DataFrame(random.uniform(-80, 80, (size, 2)).round(4), columns=["x", "y"])
    frame["profit"] = [0, 0, *random.integers(1, 2000, size - 2)]
    frame["name"] = random.permutation([*AWKWARD_NAMES, *map(str, range(20, 40))])[:size]
    return frame


def write_geojson(frame, path, _):
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [row.pop("x"), row.pop("y")]},
            "properties": row,
        }
        for row in frame.to_dict("records")
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def write_vrplib(frame, path, _):
    fields = {"DIMENSION": len(frame), "EDGE_WEIGHT_TYPE": "EUC_2D"}
    sections = {"NODE_COORD_SECTION": frame[["x", "y"]].values, "PRIZE_SECTION": [*frame.profit]}
    vrplib.write_instance(path, fields | sections)


def as_text(frame, columns):
    return frame.to_csv(sep="\t", columns=columns, header=False, index=False)


def write_solomon(frame, path, _):
    times = frame.assign(number=frame.index, demand=1, ready=0, due=99, service=5)
    path.write_text(
        "R1\nVEHICLE\nNUMBER CAPACITY\n2 9\nCUSTOMER\n"
        "CUST NO. XCOORD. YCOORD. DEMAND READY TIME DUE DATE SERVICE TIME\n"
        + as_text(times, ["number", "x", "y", "demand", "ready", "due", "service"])
    )


POINT = ["x", "y", "profit"]
# Each writer, and whether it keeps names and profits.
MAP_WRITERS = {
    "pandas-csv": (lambda m, f, n: m.to_csv(f, encoding=ENCODINGS[n % 4]), True, True),
    "pandas-european": (lambda m, f, _: m.to_csv(f, sep=";", decimal=","), True, True),
    "pandas-workbook": (lambda m, f, _: save_workbook(m, f), True, True),
    "numpy": (lambda m, f, _: np.savetxt(f, m[POINT], header="x y profit"), False, True),
    "geojson": (write_geojson, True, True),
    "vrplib": (write_vrplib, False, True),
    "chao": (
        lambda m, f, _: f.write_text(f"n {len(m)}\nm 2\ntmax 9\n{as_text(m, POINT)}"),
        False,
        True,
    ),
    "tsiligirides": (lambda m, f, _: f.write_text(f"50 1\n{as_text(m, POINT)}"), False, True),
    "solomon": (write_solomon, False, False),
}


@pytest.mark.parametrize("name", MAP_WRITERS)
def test_maps_come_back(tmp_path, name):
    writer, keeps_names, keeps_profits = MAP_WRITERS[name]
    for seed in SEEDS:
        frame = random_map(seed)
        writer(frame, tmp_path / "map", seed)
        found = read_instance(tmp_path / "map")
        coordinates = found.positions if found.degrees is None else found.degrees
        np.testing.assert_array_equal(coordinates, frame[["x", "y"]])
        assert not keeps_profits or found.profits.tolist() == [*frame.profit]
        assert not keeps_names or found.labels == [*frame["name"]]
