import numpy as np
import pytest

from goalzero.campaign.influence.cascades import WORD, ParallelCascades, throw_coins
from goalzero.campaign.influence.case import InfluenceCase


def test_each_coin_falls_with_its_chance():
    chances = np.array([0, 0.003, 0.25, 1 / 3, 0.9, 1])
    heads = np.bitwise_count(throw_coins(chances, 4000, np.random.default_rng(0))).sum(axis=1)
    assert heads[[0, -1]].tolist() == [0, 4000 * WORD]
    assert heads / (4000 * WORD) == pytest.approx(chances, abs=0.003)


@pytest.mark.parametrize(("days", "turnout", "reach"), [(1, 1, 2), (2, 1, 6.375), (2, 0.5, 3.1875)])
def test_the_mean_reach_of_a_diamond(days, turnout, reach):
    # Node 3 is worth 10. Each of its two ways opens with chance 1/4, so one does with 7/16.
    nobody = np.zeros(4, bool)
    case = InfluenceCase(
        horizon=days,
        budget=1,
        tails=np.array([0, 0, 1, 2]),
        heads=np.array([1, 2, 3, 3]),
        probabilities=np.full(4, 0.5),
        values=np.array([1.0, 1, 1, 10]),
        reached=nobody,
        active=nobody,
        excluded=nobody,
        attendance=np.full(4, float(turnout)),
    )
    worlds = ParallelCascades(case, 2000, np.random.default_rng(0))
    assert worlds.mean_reach(case.initial_state(), [0]) == pytest.approx(reach, rel=0.01)
