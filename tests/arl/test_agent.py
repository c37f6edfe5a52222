"""The agents on a line, walked at random, where the best action is the sign of goal - state."""

import functools

import jax
import numpy as np
import pytest

from arl import AgentConfig, Dataset, OfflineAgent, Policy
from arl.config import ActorConfig, DistanceConfig, MlpConfig, WavesConfig
from tests.marks import slow

CELLS = 9
DISTANCE = {
    "distance": DistanceConfig(enabled=True, net=MlpConfig(width=16, layers=1), size=4),
    "waves": WavesConfig(count=4),
    "goal_direction": True,
    "step_units": True,
    "critic_through_value": True,
    "target_rate": 1.0,
}


@pytest.fixture(scope="module")
def walks():
    random = np.random.default_rng(0)
    actions = random.choice([-1.0, 1.0], (40, 200))
    states = [random.integers(CELLS, size=200)]
    for action in actions[:-1]:
        states.append(np.clip(states[-1] + action, 0, CELLS - 1))
    columns = (np.float32(array).T.reshape(-1, 1) for array in (states, actions))
    return Dataset.on_device(*columns, np.arange(8000) % 40 == 39)


def train(dataset, agent, **fields):
    nets = dict.fromkeys(["value_net", "actor_net", "option_net"], MlpConfig(width=32, layers=2))
    small = {"batch": 64, "learning_rate": 3e-3, "target_rate": 0.1, "standardise": True}
    config = AgentConfig(agent=agent, discount=0.9, waypoint_steps=3, **nets, **small | fields)
    learner = OfflineAgent(config, lambda state, goal: state[:, 0] == goal[:, 0])
    step = functools.partial(learner.step, updates=1500)
    # Not jitted, `init` reuses its kernels from one agent to the next.
    start = learner.init(jax.random.key(0), dataset)
    state, _ = jax.jit(step)(start, dataset)
    return Policy(config, state.weights, action_size=1)


@pytest.mark.parametrize(
    ("agent", "fields"),
    [slow(agent, {}) for agent in ("iql", "hiql1vr", "hiql2v", "hiql2vr", "arli", "arle")]
    + [("iql", DISTANCE)]
    + [("arli", DISTANCE | {"one_value": True, "lookahead": 4, "jitter": 1, "option_size": 2})]
    + [slow("arle", {"high_actor": ActorConfig(loss="ddpgbc", alpha=1), "clip_options": True})],
)
def test_each_agent_heads_for_the_goal_though_the_data_does_not(walks, agent, fields):
    policy = train(walks, agent, **fields)
    states, goals = (pairs[:, None] for pairs in np.nonzero(1 - np.eye(CELLS)))
    assert np.mean(np.sign(policy.act(states, goals)) == np.sign(goals - states)) > 0.9
    values = policy.high_value(np.array([[0], [2], [5]]), [0])
    assert values[0] == pytest.approx(0, abs=0.5)
    assert values[0] > values[1] > values[2]
    with pytest.raises(ValueError, match=r"shape \(..., 1\)"):
        policy.act([0, 0], [1])
