"""The paper's presets, where they follow the authors' code."""

import jax
import jax.numpy as jnp
import pytest

from experiments.cli.goalzero_config import read_run_config
from goalzero.paper.budget import log_prior


def preset(problem, name, agent="goalzero"):
    return read_run_config(None, f"{problem}:{name}", {"agent": agent})


def test_no_subgoal_aims_at_more_than_is_left():
    config, sizes = preset("sop", "paper"), jnp.arange(71)

    def aims(left):
        def prior(subgoal):
            return log_prior(config.budget, config.subgoals, subgoal, sizes, 7.0, left)

        return jax.vmap(prior)(jnp.arange(config.subgoals)).argmax(axis=1)

    assert (aims(70).min(), aims(70).max()) == (0, 21)
    assert aims(5).tolist() == jnp.minimum(aims(70), 5).tolist()


@pytest.mark.parametrize("problem", ["aim", "sop"])
def test_the_agents_of_one_table_share_their_low_level(problem):
    agents = ("goalzero", "even-learned", "ws-option")
    assert len({preset(problem, "paper-small", agent).low for agent in agents}) == 1
    assert not preset(problem, "paper-small", "ws-option").ws_option.own_target


def test_released_drops_the_learned_low_level_on_sop_alone():
    assert preset("sop", "paper").low.learned
    assert not preset("sop", "paper+released").low.learned
    assert preset("aim", "paper+released").low.learned
