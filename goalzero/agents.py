"""The agents by name."""

from jax import Array

from envs.base import Env, Instance, Policy, State
from envs.support.precision import matmul_precision
from envs.support.validation import InputError
from goalzero.baselines.director import Director
from goalzero.baselines.even_learned import EvenLearned
from goalzero.baselines.flat_dqn import FlatDqn
from goalzero.baselines.flat_muzero import FlatMuZero
from goalzero.baselines.genetic import Genetic
from goalzero.baselines.subgoal_dqn import SubgoalDqn
from goalzero.baselines.ws_option import WsOption
from goalzero.core.agent import Agent, Search, Weights
from goalzero.core.config import AgentConfig, config_type
from goalzero.model_search.agent import ModelSearch
from goalzero.paper.agent import GoalZero
from goalzero.rollout.budget_schedule import BudgetSchedule
from goalzero.rollout.rollout_search import EvenPatient, RolloutSearch

__all__ = ["AGENTS", "AgentConfig", "config_type", "explain_decision", "make_agent", "make_policy"]

_BASELINES: list[type[Agent]] = [SubgoalDqn, WsOption, FlatDqn, FlatMuZero, Director, Genetic]
_OURS: list[type[Agent]] = [ModelSearch, RolloutSearch, BudgetSchedule, EvenLearned, EvenPatient]
_ALL: list[type[Agent]] = [GoalZero, *_BASELINES, *_OURS]
AGENTS = {agent.config_type.agent: agent for agent in _ALL}
SEARCHING_AGENTS = ("goalzero", "subgoal-dqn", "model-search", "rollout-search", "budget-schedule")


def make_agent(env: Env, config: AgentConfig, variant: type[Agent] | None = None) -> Agent:
    """The agent that `config.agent` names, or a subclass of it."""
    agent = AGENTS[config.agent]
    if variant and variant.config_type is not agent.config_type:
        raise InputError(
            f"{variant.__name__} is a variant of {variant.config_type.agent}, but the agent is "
            f"{config.agent}; let it subclass goalzero.{agent.__name__}, or choose another preset"
        )
    return (variant or agent)(env, config)


def make_policy(env: Env, config: AgentConfig, weights: Weights) -> Policy:
    """The agent as it is evaluated: no root noise, the search's best subgoal, greedy picks."""
    return make_agent(env, config, weights.variant).policy(weights)


@matmul_precision()
def explain_decision(
    env: Env, config: AgentConfig, weights: Weights, key: Array, instance: Instance, state: State
) -> Search:
    """The search behind what `make_policy(env, config, weights)(key, instance, state)` picks."""
    if config.agent not in SEARCHING_AGENTS:
        raise InputError(f"{config.agent} does not search over subgoals")
    agent = make_agent(env, config, weights.variant)
    return agent.search(weights, key, instance, state)  # type: ignore[attr-defined]
