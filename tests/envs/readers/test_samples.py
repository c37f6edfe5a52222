"""One small file of each kind that has been misread or refused."""

import json

import networkx as nx
import numpy as np
import pytest

from envs import InputError
from envs.readers.files import read_instance
from tests.envs.readers.helpers import FILES

EXPECTED = json.loads((FILES / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("renamed", [False, True])
def test_each_sample_gives_its_result_whatever_it_is_called(write, name, renamed):
    expected, path = dict(EXPECTED[name]), FILES / name
    path = write(path.read_bytes()) if renamed else path
    if "refusal" in expected:
        with pytest.raises(InputError, match=expected["refusal"]):
            read_instance(path)
        return
    found = read_instance(path)
    assert {*map(str, expected.pop("labels", []))} <= {*found.labels}
    assert expected.pop("note", "") in " ".join(found.notes)
    assert found.noun == expected.pop("kind")
    if reach := expected.pop("reach", None):
        graph = nx.empty_graph(len(found.labels), nx.DiGraph)
        graph.add_edges_from(np.stack([found.tails, found.heads], 1)[found.probabilities > 0])
        assert len(nx.descendants(graph, found.labels.index(reach["from"]))) == reach["others"]
    measures = {
        "nodes": lambda: len(found.labels),
        "arcs": lambda: found.tails.size,
        "probabilities": lambda: found.probabilities,
        "prize_total": lambda: found.profits.sum(),
        "extent": lambda: np.ptp(found.positions, axis=0),
        "close": lambda: found.close[:, 0],
    }
    for measure, value in expected.items():
        assert measures[measure]() == pytest.approx(value), measure
