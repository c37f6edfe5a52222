"""The agents by name."""

from jax import Array

from envs.base import Env, Instance, Policy, State
from envs.support.validation import InputError
from goalzero.acting.decisions import Search, Weights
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


def make_agent(env: Env, config: AgentConfig, variant: type[GoalZero] | None = None) -> Agent:
    """The agent that `config.agent` names, or a variant of it."""
    return (variant or _AGENTS[config.agent])(env, config)


def make_policy(env: Env, config: AgentConfig, weights: Weights) -> Policy:
    """The agent as it is evaluated: no root noise, the search's best subgoal, greedy picks."""
    return make_agent(env, config, weights.variant).policy(weights)


def explain_decision(
    env: Env, config: AgentConfig, weights: Weights, key: Array, instance: Instance, state: State
) -> Search:
    """The search behind what `make_policy(env, config, weights)(key, instance, state)` picks."""
    if config.agent != "goalzero":
        raise InputError(f"{config.agent} does not search over subgoals")
    return (weights.variant or GoalZero)(env, config).search(weights, key, instance, state)
