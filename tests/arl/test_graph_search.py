import numpy as np
import pytest

from arl.config import GraphSearchConfig
from arl.graph_search import Guide, LandmarkGraph, edge_costs, steps_from_values


def test_values_turn_back_into_steps():
    values = -np.array([0, 1, 1 + 0.9, 1 + 0.9 + 0.81])
    np.testing.assert_allclose(steps_from_values(values, 0.9, 5), [0, 5, 10, 15], atol=1e-9)
    too_high, too_low = steps_from_values(np.array([3, -99]), 0.9, 1)
    assert too_high == 0
    assert 100 < too_low < np.inf


def test_long_edges_cost_exponentially_more():
    assert edge_costs(np.array([0, 10, 20]), 10).tolist() == pytest.approx([1, 10, 20 * 1000**2])


def test_the_guide_leads_round_a_wall_that_far_sighted_values_miss():
    """Landmarks lie on a U. The values are straight-line distances, true only nearby."""
    side, floor = np.arange(11.0), np.arange(1.0, 8)
    u = np.array([(0, y) for y in side] + [(x, 0) for x in floor] + [(8, y) for y in side])
    config = GraphSearchConfig(edge_length=1.5, reach=2, replan_every=7)
    graph = LandmarkGraph(config, lambda a, b: np.linalg.norm(a - b, axis=-1), u)
    states, goals = np.array([[0.0, 10], [8, 6]]), np.array([[8.0, 10.5], [0, 3]])
    guide = Guide(graph, goals)
    for _ in range(80):
        states = states + np.clip(guide(states) - states, -0.4, 0.4)
        assert (
            np.linalg.norm(states[:, None] - u, axis=-1).min(axis=1).max() < 2
        )  # the wall is 8 wide
    np.testing.assert_allclose(states, goals)
