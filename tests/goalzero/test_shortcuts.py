"""Work that is spared must change no result."""

import types

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from envs.base import single_graph
from envs.instances import Drawn, Remembered
from goalzero import WorldModel
from goalzero.acting.decisions import legal_values
from goalzero.config import LowConfig
from goalzero.learning.encoding import Encoding, States
from goalzero.learning.high_loss import _first_like
from goalzero.networks import layers
from tests.goalzero.probes import Stalls
from tests.goalzero.training import LATE_MARKET, noisy_weights, small


@pytest.mark.parametrize("two_way", [False, True])
def test_messages_sent_a_few_at_a_time_are_the_adjacency_matrix_times_the_nodes(two_way):
    count, edges, random = 9, 1100, np.random.default_rng(0)
    senders, receivers = random.integers(count, size=edges), random.integers(count + 1, size=edges)
    weights, nodes = np.float32(random.random(edges)), np.float32(random.random((count, 128)))
    assert edges * 128 > layers._FIT_IN_CACHE
    matrix = np.zeros((count + 1, count))
    np.add.at(matrix, (receivers, senders), weights)
    matrices = [matrix[:count], matrix[:count].T][: 1 + two_way]  # the last row is padding

    graph = single_graph(nodes, senders, receivers, weights, jnp.zeros(1))
    sums, backward = jax.vjp(lambda nodes: layers._gather_messages(graph, nodes, two_way), nodes)
    np.testing.assert_allclose(sums, [each @ nodes for each in matrices], rtol=1e-4)
    for rows in jnp.array([[4], [-1]]):
        to_one = layers._messages_to(rows, graph, jnp.array(nodes), two_way)
        np.testing.assert_allclose(to_one, [each[rows] for each in sums], rtol=1e-4)
    expected = sum(each.T @ nodes for each in matrices)
    np.testing.assert_allclose(backward([nodes] * len(sums))[0], expected, rtol=1e-4)


@pytest.mark.parametrize(("legal_count", "valued"), [(0, 300), (17, 300), (300, 300), (301, 400)])
def test_a_wide_low_level_values_every_legal_node(legal_count, valued):
    values = jnp.arange(1.0, 401)
    legal = np.random.default_rng(0).permutation(400) < legal_count

    def of_nodes(nodes=slice(None)):
        return values[nodes] + 1000 * values[nodes].size

    found = legal_values(LowConfig(), of_nodes, jnp.array(legal))
    np.testing.assert_array_equal(found[legal], values[legal] + 1000 * valued)


def test_only_wanted_states_are_encoded_and_get_a_gradient():
    env, config = LATE_MARKET, small()
    weights, network = noisy_weights(env, config, Stalls()).high, WorldModel(config)
    wanted = jnp.array([[True, False], [False, False], [True, True]])

    def figures(weights):
        keys = jax.random.key_data(jax.random.split(jax.random.key(0), 4))
        encoding, (_, places) = Encoding.of(env, Stalls(), [keys[:1], keys[1:]])
        days = jax.vmap(lambda key, day: env.reset(Stalls().draw(key)).replace(day=day), (None, 0))
        batch = States(places, jax.vmap(days, (0, None))(keys[1:], jnp.arange(2)), wanted)

        def plain(weights):
            def encode(key, state):
                return network.bind(weights).encode(env.observe(Stalls().draw(key), state))

            return jax.vmap(jax.vmap(encode, (None, 0)))(keys[1:], batch.states) * wanted[..., None]

        def spared(live):
            (latents,) = encoding.wanted(network.bind(weights), batch)
            return encoding.with_gradient(network.bind(live), batch, latents)

        return [
            jax.value_and_grad(lambda w, f=f: jnp.sin(3 * f(w)).sum())(weights)
            for f in (spared, plain)
        ]

    spared, plain = (jax.flatten_util.ravel_pytree(each)[0] for each in jax.jit(figures)(weights))
    assert np.abs(plain[1:]).max() > 0.1
    np.testing.assert_allclose(spared, plain, atol=1e-4)


def test_remembered_instances_are_looked_up_and_others_are_drawn():
    keys = jnp.uint32([[1, 2], [3, 4]])
    source = Remembered.of(Drawn(lambda key: 10 * key[0] + key[1]), keys)
    assert source.members.tolist() == [12, 34]
    marked = source.replace(members=source.members + 100)
    drawn = [marked.draw(jnp.uint32(key)) for key in ([3, 4], [1, 2], [1, 4])]
    assert drawn == [134, 112, 14]


def test_a_day_that_is_drawn_twice_is_encoded_once():
    keys, days = jnp.uint32([[1, 2], [1, 3], [1, 2], [1, 2]]), jnp.array([[0], [0], [1], [0]])
    samples = types.SimpleNamespace(instance=keys, mornings=types.SimpleNamespace(day=days))
    assert _first_like(samples).tolist() == [0, 1, 2, 0]
