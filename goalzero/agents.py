"""The agents by name."""

from envs.base import Env, Policy
from goalzero.acting.decisions import Weights
from goalzero.agent import GoalZero
from goalzero.baselines.config import AgentConfig
from goalzero.baselines.director import Director
from goalzero.baselines.flat_dqn import FlatDqn
from goalzero.baselines.flat_muzero import FlatMuZero
from goalzero.baselines.genetic import Genetic
from goalzero.baselines.ws_option import WsOption
from goalzero.learning.training import Agent

_CLASSES: list[type[Agent]] = [GoalZero, WsOption, FlatDqn, FlatMuZero, Director, Genetic]
_AGENTS = {name: agent for agent in _CLASSES for name in agent.names}


def make_agent(env: Env, config: AgentConfig) -> Agent:
    """The agent that `config.agent` names."""
    return _AGENTS[config.agent](env, config)


def make_policy(env: Env, config: AgentConfig, weights: Weights) -> Policy:
    """The agent as it is evaluated: no root noise, the search's best subgoal, greedy picks."""
    return make_agent(env, config).policy(weights)
