"""Waypoints at rests: what is found in the data, and an agent on a row of lamps."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from arl import AgentConfig, Dataset, OfflineAgent, with_rests
from arl.agent import model_class
from arl.config import MlpConfig, RestConfig
from arl.encoding import fit_encoding
from arl.rest_to_rest.rests import next_rests
from arl.sampling import draw_rows, gather
from envs import InputError
from experiments import train_arl
from experiments.trained import load_arl
from tests.arl.option_search.worlds import lamps
from tests.arl.test_models import OPTION_TRAINERS
from tests.experiments.helpers import ROOT


def is_near(states, goals):
    return abs(states - goals)[..., 0] < 0.5


def test_a_waypoint_is_the_next_rest_that_differs_within_the_trajectory():
    places = np.float32([0, 0, 0, 1, 2, 2, 2, 2, 5, 5, 5, 5, 9, 9, 9, 8, 8, 8, 8])[:, None]
    ends = np.repeat([11, 18], [12, 7])
    rests = next_rests(is_near, places, ends, steps=2)
    assert rests.tolist() == [6] * 4 + [10] * 4 + [11] * 4 + [17] * 3 + [18] * 4


def test_data_that_never_rests_and_data_without_a_rule_are_refused():
    drift = np.arange(20, dtype=np.float32)[:, None]
    dataset = Dataset.on_device(drift, drift, np.arange(20) == 19)
    with pytest.raises(InputError, match="moves and then rests for 3 steps"):
        with_rests(dataset, is_near, 3)
    with pytest.raises(InputError, match="needs a success rule"):
        with_rests(dataset, None, 3)


def test_the_encoding_finds_the_hand_that_carries_an_object_and_the_angle_between_them():
    def observe(place, hand, own_angle, hands_angle, other=0.0):
        angles = [part(angle) for angle in (own_angle, hands_angle) for part in (np.cos, np.sin)]
        return np.stack(np.broadcast_arrays(place, other, hand, *angles), axis=-1)

    hand, hands_angle, other = np.random.default_rng(0).uniform(-3, 3, (3, 400))
    place = np.where(np.arange(400) % 100 < 50, 2 * hand + 1, 0)
    place[49::100] = 0  # It is put down, and picked up, where it lies.
    hand[49::100] = hand[99::100] = -0.5
    data = observe(place, hand, np.linspace(0, 3, 400), hands_angle, other)
    encoding = fit_encoding(data, np.full(400, 399), np.float32([0.1] + [np.inf] * 6))
    held, apart = (encoding.relations(observe(at, 1.0, 0.3, 0.3 + np.pi / 2)) for at in (3, 3.2))
    assert (held[0], apart[0]) == pytest.approx((0, np.tanh(1)), abs=1e-3)
    # These are the cosines of one to four times the quarter turn between the two angles.
    assert held[14:30:4].tolist() == pytest.approx([0, -1, 0, 1], abs=1e-5)
    assert not encoding.gap(data[0], data[0] + [0, 1, 1, 1, 1, 1, 1])[1:7].any()


@pytest.fixture(scope="module")
def presses():
    play = lamps.play(episodes=2)
    play = {name: column.astype(np.float32) for name, column in play.items()}
    return with_rests(Dataset.on_device(**play), lamps.reached, steps=3)


@pytest.mark.usefixtures("crude_compiling")
@pytest.mark.parametrize("agent", OPTION_TRAINERS)
def test_each_loss_trains_its_own_network_and_none_moves_the_encoding(agent, presses):
    nets = dict.fromkeys(["value_net", "actor_net", "option_net"], MlpConfig(width=8, layers=1))
    config = AgentConfig(agent=agent, batch=8, rests=RestConfig(enabled=True), **nets)
    state = OfflineAgent(config).init(jax.random.key(0), presses)
    rows = draw_rows(config, presses, jax.random.key(1))
    batch = gather(config, lamps.reached, presses, state.weights.scaler, rows)
    for name, loss in model_class(config)(config, 9, 2).losses().items():
        by_network = jax.grad(loss)(state.weights.params, state.target_params, batch)
        moved = {net for net, own in by_network.items() if any(map(jnp.any, jax.tree.leaves(own)))}
        assert moved == ({name, "option"} if name == OPTION_TRAINERS[agent] else {name})


@pytest.mark.slow
def test_arli_learns_from_random_presses_which_switch_to_head_for(tmp_path):
    np.savez(tmp_path / "lamps.npz", **lamps.play())
    settings = (
        "rests.enabled=true rests.steps=3 rests.state_noise=0.05 batch=64 learning_rate=5e-3 "
        "weight_decay=0.1 standardise=true target_rate=0.1 train.updates=2500 eval.max_steps=2 "
        "actor_net.width=32 actor_net.layers=2 value_net.width=32 option_net.width=16"
    )
    train_arl.main(
        [
            "--config=arl:smoke",
            *(f"--config.{setting}" for setting in settings.split()),
            f"--env={ROOT / 'docs/examples/lamps.py'}",
            *(f"--dataset={tmp_path / 'lamps.npz'}", f"--workdir={tmp_path / 'run'}"),
        ]
    )
    # To toggle the two lamps at one end, the hand must press the switch at that end.
    goals = np.zeros((2, 9))
    goals[0, 2:4] = goals[1, 7:] = 1
    left, right = load_arl(tmp_path / "run").act([0, 0.8, *[0] * 7], goals)[:, 0]
    assert left < -0.3 < 0.3 < right
