import itertools

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest

from envs import NO_PICK, Aim, Graph, play


def seed_on_the_first_day(seeds):
    return lambda key, graph, state: jnp.where(state.day == 0, jnp.array(seeds), NO_PICK)


def sample_spreads(env, graph, seeds, count):
    def spread(key):
        chance = env.draw_chance(key, graph)
        return play(env, seed_on_the_first_day(seeds), graph, chance, key).rewards.sum()

    return np.asarray(jax.jit(jax.vmap(spread))(jax.random.split(jax.random.key(0), count)), float)


def exact_spread(arcs, probabilities, seeds, days):
    """Sums over every outcome of the coins: a node is reached if a short live path leads to it."""
    total = 0.0
    for coins in itertools.product([False, True], repeat=len(arcs)):
        reached = set(seeds)
        for _ in range(days):
            reached |= {v for u, v in itertools.compress(arcs, coins) if u in reached}
        total += len(reached) * np.where(coins, probabilities, 1 - probabilities).prod()
    return total


def tiny_graph(seed):
    random = np.random.default_rng(seed)
    pairs = list(itertools.permutations(range(6), 2))
    arcs = [pairs[index] for index in random.choice(len(pairs), 10, replace=False)]
    probabilities = random.uniform(0.2, 0.9, 10)
    return arcs, probabilities, Graph.from_arcs(6, *np.transpose(arcs), probabilities)


def test_a_sure_cascade_moves_one_hop_a_day_and_stops_with_the_horizon():
    env, chain = Aim(horizon=3, budget=1), Graph.from_arcs(6, range(5), range(1, 6))
    key = jax.random.key(0)
    episode = play(env, seed_on_the_first_day([0]), chain, env.draw_chance(key, chain), key)
    assert episode.rewards.tolist() == [2, 1, 1]


def test_probabilities_default_to_one_over_the_in_degree():
    graph = Graph.from_arcs(3, [0, 1, 2], [2, 2, 0])
    assert graph.probabilities[:3].tolist() == [0.5, 0.5, 1]


@pytest.mark.parametrize(("seed", "days"), [(0, 1), (1, 2), (2, 5)])
def test_the_cascade_agrees_with_exact_enumeration(seed, days):
    arcs, probabilities, graph = tiny_graph(seed)
    spreads = sample_spreads(Aim(horizon=days, budget=2), graph, [0, 3], 40_000)
    exact = exact_spread(arcs, probabilities, [0, 3], days)
    assert spreads.mean() == pytest.approx(exact, abs=4 * spreads.std() / 200)


def test_credit_is_the_exact_marginal_gain():
    arcs, probabilities, graph = tiny_graph(1)
    env, nodes = Aim(horizon=2, budget=2), [1, 2, 5]
    state = env.pick(graph, env.reset(graph), jnp.int32(0))
    credits = jax.vmap(lambda key: env.credit(key, graph, state, jnp.array(nodes)))(
        jax.random.split(jax.random.key(0), 20_000)
    )
    without = exact_spread(arcs, probabilities, [0], 2)
    gains = [exact_spread(arcs, probabilities, [0, node], 2) - without for node in nodes]
    np.testing.assert_allclose(credits.mean(axis=0), gains, atol=0.04)


def test_the_cascade_agrees_with_cynetdiff():
    network = nx.gnp_random_graph(500, 0.01, seed=0, directed=True)
    seeds = sorted(network, key=lambda node: -network.out_degree(node))[:50]
    graph = Graph.from_arcs(500, *np.transpose(network.edges))
    spreads = sample_spreads(Aim(horizon=10, budget=50), graph, seeds, 3000)
    error = np.hypot(0.7, spreads.std() / 3000**0.5)  # cynetdiff gives 244.7 ± 0.7
    assert spreads.mean() == pytest.approx(244.7, abs=3 * error)
