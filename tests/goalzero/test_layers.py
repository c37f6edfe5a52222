import jax
import jax.numpy as jnp
import numpy as np
import pytest

from envs import single_graph
from goalzero.core.config import TorsoConfig
from goalzero.core.layers import Torso, sum_messages


@pytest.mark.parametrize(("two_way", "affected"), [(False, [0, 1]), (True, [0, 1, 2])])
def test_a_layer_hears_its_neighbours_and_no_padding_edge(two_way, affected):
    """The edges are 0 -> 1 and 2 -> 0. Those from node 3, whose receiver is N, are padding."""
    edges = jnp.array([0, 2, 3]), jnp.array([1, 0, 5]), jnp.ones(3)
    torso, context = Torso(TorsoConfig(width=32, layers=1, two_way=two_way)), jnp.zeros(1)

    @jax.jit
    def embeddings(nodes):
        graph = single_graph(nodes, *edges, context)
        return torso.init_with_output(jax.random.key(0), graph, context)[0]

    ones = np.ones((5, 2), np.float32)

    def moved_by(node):
        moved = embeddings(ones + np.eye(5)[node][:, None]) != embeddings(ones)
        return np.flatnonzero(moved.any(axis=1)).tolist()

    assert moved_by(0) == affected
    assert moved_by(4) == [4]


@pytest.mark.parametrize("width", [8, 128])
@pytest.mark.parametrize("edges", [0, 300])
def test_messages_are_the_adjacency_matrix_times_the_nodes(width, edges):
    count, random = 9, np.random.default_rng(0)
    senders, receivers = random.integers(count, size=edges), random.integers(count + 1, size=edges)
    weights, nodes = np.float32(random.random(edges)), np.float32(random.random((count, width)))
    matrix = np.zeros((count + 1, count))  # Its last row is for padding edges.
    np.add.at(matrix, (receivers, senders), weights)
    sums = jax.jit(sum_messages)(nodes, senders, receivers, weights)
    np.testing.assert_allclose(sums, matrix[:count] @ nodes, rtol=1e-4)
