"""Director's manager and worker, each alone, on dreams of one pick that are written by hand."""

import jax
import jax.numpy as jnp
import optax
import pytest

from goalzero import AgentConfig
from goalzero.baselines.director_networks import Behaviour
from goalzero.baselines.imagination import Dream, Start, behaviour_terms

CONFIG = AgentConfig(agent="director")  # the worker gets none of the task's reward
HERE = jax.nn.one_hot(0, CONFIG.high.latent)
NODES = jnp.eye(2)
# Two codes: every variable of code i is in class i.
CODES = jnp.eye(2, CONFIG.director.classes)[:, None].repeat(CONFIG.director.codes, axis=1)


@pytest.fixture(scope="module")
def untrained():
    return Behaviour(CONFIG).init(jax.random.key(0), HERE, NODES)


def learn(untrained, actor, codes, slots, next_latents, rewards):
    """The behaviour after descending one actor's loss. Arrays are [rollouts]."""
    yes = jnp.ones(len(slots), bool)
    rollouts = Dream(
        latents=jnp.tile(HERE, (len(slots), 1)),
        next_latents=next_latents,
        codes=codes,
        deciding=yes,
        open=jnp.ones((len(slots), 2), bool),
        slots=slots,
        picking=yes,
        rewards=rewards,
        running=yes,
        goes_on=~yes,
        picks_on=~yes,
    )
    dreams = jax.tree.map(lambda array: array[:, None], rollouts)
    start = Start(HERE, clock=None, picks_left=1, nodes=NODES, open=jnp.ones(2, bool))
    optimiser = optax.adam(1e-2)

    def loss(weights):
        behaviour, slow = Behaviour(CONFIG).bind(weights), Behaviour(CONFIG).bind(untrained)
        return behaviour_terms(behaviour, slow, start, dreams, jax.random.key(1))[actor]

    def update(carry, _):
        weights, moments = carry
        changes, moments = optimiser.update(jax.grad(loss)(weights), moments)
        return (optax.apply_updates(weights, changes), moments), None

    weights, _ = jax.lax.scan(update, (untrained, optimiser.init(untrained)), length=100)[0]
    return Behaviour(CONFIG).bind(weights)


@pytest.mark.parametrize("better", [0, 1])
def test_the_manager_comes_to_choose_the_code_whose_dream_earned_more(untrained, better):
    slots, unmoved = jnp.zeros(2, int), jnp.tile(HERE, (2, 1))
    rewards = jax.nn.one_hot(better, 2)
    behaviour = learn(untrained, "manager", CODES, slots, unmoved, rewards)
    assert jax.nn.softmax(behaviour.manager_logits(HERE))[:, better].min() > 0.9


def test_the_worker_comes_to_pick_the_node_that_leads_to_the_goal_it_is_given(untrained):
    goals = Behaviour(CONFIG).bind(untrained).decode(CODES)
    asked, slots = jnp.array([0, 0, 1, 1]), jnp.array([0, 1, 0, 1])
    # Node i leads to goal i. The task pays for the other node, which must not tempt the worker.
    rewards = 9.0 * (asked != slots)
    behaviour = learn(untrained, "worker", CODES[asked], slots, goals[slots], rewards)
    for node, goal in enumerate(goals):
        assert jax.nn.softmax(behaviour.worker_logits(HERE, goal, NODES))[node] > 0.9
