import jax
import numpy as np
import pytest

from envs import AimConfig


def draw_arcs(**fields):
    graph = jax.jit(AimConfig(num_nodes=3000, **fields).instances().draw)(jax.random.key(0))
    real = np.asarray(graph.tails < graph.num_nodes)
    return [np.asarray(array)[real] for array in (graph.tails, graph.heads, graph.probabilities)]


@pytest.mark.parametrize("generator", ["erdos-renyi", "power-law", "community", "mixed"])
def test_graphs_are_simple_and_have_the_mean_degree(generator):
    tails, heads, probabilities = draw_arcs(generator=generator)
    assert (tails != heads).all()
    assert len(set(zip(tails, heads, strict=True))) == len(tails)
    assert len(tails) / 3000 == pytest.approx(5, rel=0.15)
    np.testing.assert_allclose(probabilities, 1 / np.bincount(heads)[heads], rtol=1e-6)


def test_erdos_renyi_degrees_are_poisson_and_power_law_degrees_have_a_heavy_tail():
    assert np.bincount(draw_arcs()[0]).var() == pytest.approx(5, rel=0.1)
    assert np.bincount(draw_arcs(generator="power-law")[0]).max() > 100


def test_community_arcs_mostly_stay_in_their_block():
    tails, heads, _ = draw_arcs(generator="community", communities=4, mixing=0.2)
    assert np.mean(tails % 4 == heads % 4) == pytest.approx(0.8 + 0.2 / 4, abs=0.01)
