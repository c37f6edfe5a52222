"""The agents by name."""

from envs import Env, InputError, Policy, Sop
from goalzero.acting import Weights
from goalzero.agent import GoalZero
from goalzero.baselines.director import Director
from goalzero.baselines.flat_dqn import FlatDqn
from goalzero.baselines.flat_muzero import FlatMuZero
from goalzero.baselines.genetic import Genetic
from goalzero.baselines.ws_option import WsOption
from goalzero.config import AgentConfig
from goalzero.training import Agent

_AGENTS: dict[str, type[Agent]] = {
    name: agent
    for agent in (GoalZero, WsOption, FlatDqn, FlatMuZero, Director, Genetic)
    for name in agent.names
}


def make_agent(env: Env, config: AgentConfig) -> Agent:
    """The agent that `config.agent` names."""
    if config.agent == "ga" and not isinstance(env, Sop):
        raise InputError("the agent ga plans routes, so it plays sop only")
    return _AGENTS[config.agent](env, config)


def make_policy(env: Env, config: AgentConfig, weights: Weights) -> Policy:
    """The agent as it is evaluated: no root noise, the search's best subgoal, greedy picks."""
    return make_agent(env, config).policy(weights)
