import dataclasses

import jax
import numpy as np
import pytest

from arl.option_search.agent import PlanAgent
from arl.option_search.config import OptionConfig
from arl.option_search.segmentation import has_ended, segment
from arl.option_search.tolerances import find_tolerances
from envs import InputError
from tests.arl.option_search import worlds
from tests.arl.option_search.worlds import DOOR, HAND, HAND_ANGLE, LOCK, PUCK_ANGLE, PUCKS

RESTS = OptionConfig(rest_steps=2)
#                   row 0  1  2  3  4  5  6  7  8  9  10 11
SCENES = np.transpose([[0, 0, 1, 2, 2, 2, 2, 2, 2, 2, 2, 9], [0, 0, 0, 0, 0, 0, 0, 3, 3, 3, 3, 9]])
TERMINALS = np.isin(np.arange(12), [10, 11])


def test_options_end_once_a_change_has_come_to_rest_and_never_span_episodes():
    segments = segment(RESTS, SCENES, TERMINALS)
    assert (segments.first.tolist(), segments.last.tolist()) == ([0, 5], [5, 9])
    assert segments.changed.tolist() == [[True, False], [False, True]]


def test_acting_ends_an_option_where_the_data_is_cut():
    assert [has_ended(RESTS, SCENES[: row + 1]) for row in range(6)] == [False] * 5 + [True]


def test_fixed_steps_ignore_rests():
    segments = segment(OptionConfig(fixed_steps=2), SCENES, TERMINALS)
    assert (segments.first.tolist(), segments.last.tolist()) == ([0, 2, 4], [2, 4, 8])


def test_tolerances_come_from_questioning_the_rule():
    def rule(observations, goals):
        gaps = abs(observations - goals)
        return (gaps[..., 0] < 0.3) & (gaps[..., 2] == 0)

    observations = np.float32([[0, 5, 0], [1, 6, 4], [2, 7, 4]])
    assert find_tolerances(rule, observations) == pytest.approx([0.3, np.inf, 2], rel=1e-4)


@pytest.mark.parametrize(
    ("verdict", "message"), [(False, "does not reach itself"), (True, "no entry that the")]
)
def test_a_constant_rule_is_refused(verdict, message):
    with pytest.raises(InputError, match=message):
        find_tolerances(lambda rows, _: np.full(len(rows), verdict), np.eye(3, dtype=np.float32))


@pytest.mark.parametrize("seed", range(2))
def test_objects_frame_and_angles_are_found_in_any_order_of_the_entries(seed):
    order, play = np.random.default_rng(seed).permutation(12), worlds.yard_play(200)
    back = np.argsort(order)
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
    assert named(structure.body_entries) == HAND + HAND_ANGLE
    assert named(structure.body_entries[structure.frame]) == HAND
    for own, angles in zip(structure.kinds, structure.angles, strict=True):
        if named(structure.goal_entries[own]) == PUCKS[0]:
            assert list(map(named, angles)) == [HAND_ANGLE, PUCK_ANGLE]
        else:
            assert (angles == -1).all()


def test_data_without_rests_is_refused_unless_it_is_cut_at_fixed_steps():
    actions = np.random.default_rng(0).normal(size=(500, 2))
    play = {
        "observations": actions.cumsum(0),
        "actions": actions,
        "terminals": np.arange(500) == 499,
    }

    def rule(observations, goals):
        return (abs(observations - goals) < 0.5).all(axis=-1)

    with pytest.raises(InputError, match=r"come to rest too seldom.*options\.fixed_steps"):
        worlds.experience(rule, play)
    config = dataclasses.replace(worlds.SMALL, options=OptionConfig(fixed_steps=10))
    data = worlds.experience(rule, play, config)
    assert data.structure.lengths.tolist() == [10]
    agent = PlanAgent(config)  # its options are all of one kind
    losses = jax.eval_shape(
        lambda key: agent.step(agent.init(key, data), data)[1], jax.random.key(0)
    )
    assert losses["loss/low_level"].shape == ()
