import jax
import numpy as np

from arl import Dataset, GraphSearch, GraphSearchConfig, Weights
from arl.graph_search import add_landmarks


class Beeline:
    """Heads straight for its goal. Its distances ignore walls, so they are true only nearby."""

    name = "beeline"

    def act(self, observations, goals):
        return np.clip(goals - observations, -0.4, 0.4)

    def steps(self, observations, goals):
        return np.linalg.norm(observations - goals, axis=-1)


SIDE, FLOOR = np.arange(11.0), np.arange(1.0, 8)
U = np.array([(0, y) for y in SIDE] + [(x, 0) for x in FLOOR] + [(8, y) for y in SIDE])
STARTS, GOALS = np.array([[0.0, 10], [8, 6]]), np.array([[8.0, 10.5], [0, 3]])


def walk(start, goal, edge_length):
    """Where the walk ends, and the farthest that it strays from the landmarks, which form a U."""
    config = GraphSearchConfig(edge_length=edge_length, reach=2, replan_every=7)
    act, path = GraphSearch(Beeline(), U, config).pursue(goal), [start]
    for _ in range(80):
        path.append(path[-1] + act(path[-1]))
    return path[-1], np.linalg.norm(np.array(path)[..., None, :] - U, axis=-1).min(axis=-1).max()


def test_the_search_leads_any_policy_round_a_wall_that_its_values_miss():
    ends, strayed = walk(STARTS, GOALS, edge_length=1.5)
    np.testing.assert_allclose(ends, GOALS)
    assert strayed < 2


def test_an_episode_needs_no_batch():
    np.testing.assert_allclose(walk(STARTS[0], GOALS[0], edge_length=1.5)[0], GOALS[0])


def test_without_the_penalty_on_long_edges_the_path_crosses_the_wall():
    assert walk(STARTS, GOALS, edge_length=100)[1] > 3


def test_the_wrapper_has_the_attributes_of_its_policy():
    assert GraphSearch(Beeline(), U, GraphSearchConfig()).name == "beeline"


def test_a_rarely_visited_place_gets_a_landmark():
    rows = np.where(np.arange(100) < 95, np.linspace(0, 1, 100), 9).astype(np.float32)[:, None]
    dataset = Dataset.on_device(rows, rows, np.arange(100) == 99)
    weights = Weights({}, dataset.scaler(standardise=False))
    landmarks = add_landmarks(jax.random.key(0), weights, dataset, count=10).landmarks
    assert np.sum(landmarks == 9) == 1
