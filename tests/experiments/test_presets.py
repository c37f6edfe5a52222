"""The presets of goalzero-train, and the fields that each agent reads."""

import dataclasses

import jax
import jax.numpy as jnp
import pytest

from envs import InputError
from envs.problems import PROBLEMS
from envs.support.validation import flatten
from experiments.cli.goalzero_config import read_run_config
from experiments.configs import aim, any_problem, sop, sop_tight
from experiments.configs.variants import VARIANTS
from goalzero import AgentConfig
from goalzero.agents import AGENTS
from goalzero.paper.budget import log_prior


def preset(problem, name, **overrides):
    return read_run_config(None, f"{problem}:{name}", overrides)


def fields(config):
    return dict(flatten(dataclasses.asdict(config)))


@pytest.mark.parametrize("problem", PROBLEMS)
def test_only_tuned_trains_an_agent_of_ours(problem):
    ours = "budget-schedule" if problem.startswith(("aim", "sop")) else "rollout-search"
    agents = {name: preset(problem, name).agent for name in aim.PRESETS}
    assert agents == dict.fromkeys(aim.PRESETS, "goalzero") | {"tuned": ours}


@pytest.mark.parametrize("name", aim.PRESETS)
def test_only_smoke_shrinks_the_papers_problems_and_no_preset_changes_the_others(name):
    assert preset("sop", name).env.num_nodes == (30 if name == "smoke" else 500)
    assert preset("orchard", name).env == PROBLEMS["orchard"]


def test_goalzeros_defaults_are_the_papers():
    paper = fields(preset("market", "paper"))
    assert fields(AgentConfig()).items() <= paper.items()


@pytest.mark.parametrize("module", [aim, sop, sop_tight, any_problem])
def test_every_change_in_a_preset_is_some_agents_field(module):
    known = {key for agent in AGENTS for key in fields(preset("aim", "smoke", agent=agent))}
    for each in module.PRESETS.values():
        for changes in (each.shared, *each.by_agent.values(), *VARIANTS.values()):
            assert changes.keys() <= known


@pytest.mark.parametrize(
    ("spec", "overrides", "message"),
    [
        ("aim:tuned", {"geometry.cap": "0.2"}, "budget-schedule does not read config.geometry.cap"),
        ("aim:paper", {"schedule.rate": "1"}, "it is for budget-schedule"),
        ("aim:paper", {"agent": "ga", "low.batch": "4"}, "ga does not read config.low.batch"),
        ("aim:paper", {"search.value_nats": "4"}, "search.kind is puct"),
        ("aim:paper", {"low.candidates": "4"}, "low.target is bellman"),
        ("aim:tuned", {"high.hidden": "4"}, "search.considered is 1"),
        ("sop:paper+released", {"low.batch": "4"}, "low.learned is false"),
        ("market:tuned", {"agent": "even-learned", "search.considered": "2"}, "does not search"),
        ("aim:tuned+C", {}, "the agent here is budget-schedule; try paper-small\\+C"),
        ("aim:paper+F+C", {}, "the variant C changes nothing in the agent subgoal-dqn"),
        ("aim:tuned", {"agent": "goalzero"}, "use paper or paper-small or smoke"),
        ("market:learned-model", {"agent": "ga"}, "learned-model is not for the agent ga"),
        ("market:tuned", {"agent": "model-search"}, "use learned-model or smoke"),
        ("market:learned-model", {"low.target": "credit"}, "come from the learned model"),
        ("aim:tuned", {"agent": "golzero"}, "did you mean 'goalzero'"),
    ],
)
def test_what_the_agent_would_not_read_is_refused(spec, overrides, message):
    with pytest.raises(InputError, match=message):
        read_run_config(None, spec, overrides)


def test_a_field_is_read_once_its_switch_is_on():
    config = preset("aim", "tuned", **{"search.considered": "3", "high.hidden": "4"})
    assert config.high.hidden == 4


def test_no_subgoal_aims_at_more_than_is_left():
    config, sizes = preset("sop", "paper"), jnp.arange(71)
    subgoals = config.high.subgoals

    def aims(left):
        def prior(subgoal):
            return log_prior(config.budget, subgoals, subgoal, sizes, 7.0, left)

        return jax.vmap(prior)(jnp.arange(subgoals)).argmax(axis=1)

    assert (aims(70).min(), aims(70).max()) == (0, 21)
    assert aims(5).tolist() == jnp.minimum(aims(70), 5).tolist()


@pytest.mark.parametrize("problem", ["aim", "sop"])
def test_the_agents_of_one_table_share_their_low_level(problem):
    agents = ("goalzero", "even-learned", "ws-option")
    assert len({preset(problem, "paper-small", agent=agent).low for agent in agents}) == 1
    assert not preset(problem, "paper-small", agent="ws-option").ws_option.own_target


def test_released_drops_the_learned_low_level_on_sop_alone():
    assert preset("sop", "paper").low.learned
    assert not preset("sop", "paper+released").low.learned
    assert preset("aim", "paper+released").low.learned
