"""GoalZero: MuZero-style search over learned subgoals. The names below are the public ones."""

from goalzero.acting.decisions import Weights
from goalzero.agent import GoalZero
from goalzero.agents import make_agent, make_policy
from goalzero.baselines.config import AgentConfig
from goalzero.campaign.campaign import Campaign
from goalzero.policies.table import make_planners

__all__ = [
    "AgentConfig",
    "Campaign",
    "GoalZero",
    "Weights",
    "make_agent",
    "make_planners",
    "make_policy",
]
