import dataclasses

import jax
import numpy as np
import pytest

from arl.option_search.agent import PlanAgent
from arl.option_search.config import DiscoveryConfig, OptionConfig
from arl.option_search.description import describe
from arl.option_search.noise import estimate_noise, steady_reading
from arl.option_search.segmentation import ages_of, has_ended, segment
from arl.option_search.tolerances import find_tolerances
from envs import InputError
from tests.arl.option_search import worlds
from tests.arl.option_search.worlds import DOOR, HAND, HAND_ANGLE, LOCK, PUCK_ANGLE, PUCKS

RESTS = OptionConfig(rest_steps=2)
#                   row 0  1  2  3  4  5  6  7  8  9  10 11
SCENES = np.transpose([[0, 0, 1, 2, 2, 2, 2, 2, 2, 2, 2, 9], [0, 0, 0, 0, 0, 0, 0, 3, 3, 3, 3, 9]])
AGES = ages_of(np.isin(np.arange(12), [10, 11]))
EXACT = np.zeros(2)


def test_options_end_once_a_change_has_come_to_rest_and_never_span_episodes():
    segments = segment(RESTS, SCENES, EXACT, AGES)
    assert (segments.first.tolist(), segments.last.tolist()) == ([0, 5], [5, 9])
    assert segments.changed.tolist() == [[True, False], [False, True]]


def test_acting_ends_an_option_where_the_data_is_cut():
    ended = [has_ended(RESTS, SCENES[: row + 1], EXACT) for row in range(6)]
    assert ended == [False] * 5 + [True]


def test_a_slow_drift_is_no_rest_although_noise_hides_each_step():
    margins, config = np.array([0.09]), OptionConfig()
    drift = 0.07 * np.arange(20.0)[:, None]
    assert not has_ended(config, drift, margins)
    jitter = drift[-1] + [[0.04], [-0.04], [0.04], [-0.04]]
    assert has_ended(config, np.vstack([drift, jitter]), margins)
    assert not has_ended(config, np.vstack([drift, jitter]), np.zeros(1))


def test_fixed_steps_ignore_rests():
    segments = segment(OptionConfig(fixed_steps=2), SCENES, EXACT, AGES)
    assert (segments.first.tolist(), segments.last.tolist()) == ([0, 2, 4], [2, 4, 8])


def test_tolerances_come_from_questioning_the_rule():
    def rule(observations, goals):
        gaps = abs(observations - goals)
        return (gaps[..., 0] < 0.3) & (gaps[..., 2] == 0)

    observations = np.float32([[0, 5, 0], [1, 6, 4], [2, 7, 4]])
    assert find_tolerances(rule, observations, np.zeros(3)) == pytest.approx(
        [0.3, np.inf, 2], rel=1e-4
    )
    observations[2, 2] = 4.01
    assert find_tolerances(rule, observations, np.full(3, 0.1))[2] == pytest.approx(2, abs=0.01)
    with pytest.raises(InputError, match="entry 2 to equal the goal's, but its noise hides"):
        find_tolerances(rule, observations, np.full(3, 5.0))


@pytest.mark.parametrize(
    ("verdict", "message"), [(False, "does not reach itself"), (True, "no entry that the")]
)
def test_a_constant_rule_is_refused(verdict, message):
    with pytest.raises(InputError, match=message):
        find_tolerances(
            lambda rows, _: np.full(len(rows), verdict), np.eye(3, dtype=np.float32), np.zeros(3)
        )


@pytest.mark.parametrize(("seed", "noise"), [(0, 0), (1, 0), (2, 0.001), (3, 0.02)])
def test_objects_frame_and_angles_are_found_in_any_order_and_under_noise(seed, noise):
    order, play = np.random.default_rng(seed).permutation(12), worlds.yard_play(200)
    back, play = np.argsort(order), worlds.through_sensor(play, noise)
    structure = worlds.experience(
        lambda *pair: worlds.yard_reached(*(rows[..., back] for rows in pair)),
        play | {"observations": play["observations"][:, order]},
    ).structure

    def named(entries):
        return sorted(order[np.asarray(entries)].tolist())

    assert sorted(named(structure.goal_entries[own]) for own in structure.objects) == [
        *PUCKS,
        [LOCK],
        [DOOR],
    ]
    assert named(structure.goal_entries[structure.is_discrete]) == [LOCK, DOOR]
    assert named(structure.body_entries) == HAND + HAND_ANGLE
    assert named(structure.body_entries[structure.frame]) == HAND
    for own, angles in zip(structure.kinds, structure.angles, strict=True):
        if named(structure.goal_entries[own]) == PUCKS[0]:
            assert list(map(named, angles)) == [HAND_ANGLE, PUCK_ANGLE]
        else:
            assert (angles == -1).all()


def _two_sliders(lags):
    """Play in which both sliders cross in each option, the second so many steps after the first."""
    steps, rows = np.arange(30), []
    for option, lag in enumerate(lags):
        crossed = np.clip((steps[:, None] - [2, 2 + lag]) / 5, 0, 1)
        rows.append(4 * (1 - crossed if option % 2 else crossed))
    hand = np.sin(np.arange(30 * len(lags)))
    observations = np.column_stack([np.vstack(rows), hand])
    terminals = np.arange(len(hand)) == len(hand) - 1
    return {"observations": observations, "actions": hand[:, None], "terminals": terminals}


@pytest.mark.parametrize(
    ("lags", "kept"), [([0, 7] * 10, range(0, 20, 2)), ([0] * 4 + [7] * 16, range(20))]
)
def test_a_knock_is_left_out_only_where_the_same_objects_often_move_at_once(lags, kept):
    def rule(observations, goals):
        return (abs(observations - goals)[..., :2] < 0.5).all(axis=-1)

    apart = dataclasses.replace(worlds.SMALL, discovery=DiscoveryConfig(together=1.0))
    data = worlds.experience(rule, _two_sliders(lags), apart)
    assert data.structure.kinds.tolist() == [[True, True]]
    assert (data.last // 30).tolist() == list(kept)


def test_data_without_rests_is_refused_unless_it_is_cut_at_fixed_steps():
    actions = np.random.default_rng(0).normal(size=(500, 2))
    play = {
        "observations": actions.cumsum(0),
        "actions": actions,
        "terminals": np.arange(500) == 499,
    }

    def rule(observations, goals):
        return (abs(observations - goals) < 0.5).all(axis=-1)

    with pytest.raises(
        InputError, match=r"entries \[0, 1\] never or seldom rest.*options\.fixed_steps"
    ):
        worlds.experience(rule, play)
    config = dataclasses.replace(worlds.SMALL, options=OptionConfig(fixed_steps=10))
    data = worlds.experience(rule, play, config)
    assert data.structure.lengths.tolist() == [10]
    agent = PlanAgent(config)  # its options are all of one kind
    losses = jax.eval_shape(
        lambda key: agent.step(agent.init(key, data), data)[1], jax.random.key(0)
    )
    assert losses["loss/low_level"].shape == ()


def test_the_refusal_names_only_the_entry_that_never_rests():
    play = worlds.yard_play(200)
    play["observations"][:, DOOR] = np.sin(0.3 * np.arange(len(play["terminals"])))
    with pytest.raises(InputError, match=rf"entries \[{DOOR}\] never or seldom rest"):
        worlds.experience(worlds.yard_reached, play)


def test_the_refusal_names_an_entry_that_is_all_noise():
    play = worlds.yard_play(200)
    play["observations"][:, 4:] = 0
    play["observations"][:, LOCK] = np.random.default_rng(0).normal(size=len(play["terminals"]))
    with pytest.raises(InputError, match=rf"entries \[{LOCK}\] change by little more than"):
        worlds.experience(worlds.yard_reached, play)


def test_noise_is_told_from_jumps_and_from_motion():
    random, steps = np.random.default_rng(0), np.arange(20_000)
    jumps = random.normal(size=1000).repeat(20)
    assert estimate_noise(jumps) == estimate_noise(np.sin(steps / 10)) == 0
    assert estimate_noise(jumps + random.normal(0, 0.01, 20_000)) == pytest.approx(0.01, rel=0.1)
    assert estimate_noise(random.normal(size=20_000).cumsum()) == 0


def test_a_steady_reading_leaves_out_what_came_before_a_jump():
    readings = np.array([[5.0, 1.0], [1.2, 2.0], [0.9, 3.0], [0.9, 4.0]])
    assert steady_reading(readings, np.array([0.5, 0.0])) == pytest.approx([1, 4])


def test_a_run_lists_what_it_found():
    play = worlds.yard_play(200)
    play["observations"][:, DOOR] += np.random.default_rng(0).normal(0, 0.01, len(play["actions"]))
    text = " ".join(describe(worlds.experience(worlds.yard_reached, play)).split())
    assert "0 is [4, 5]; 1 is [6, 7]; 2 is [10]; 3 is [11]" in text
    assert "together: [2, 3] with [8, 9]" in text
    assert float(text.rpartition(f" {DOOR}=")[2]) == pytest.approx(0.01, rel=0.2)
