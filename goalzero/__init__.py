"""GoalZero: MuZero-style search over learned subgoals. The names below are the public ones."""

from goalzero.acting.decisions import Search, Weights
from goalzero.agent import GoalZero
from goalzero.agents import explain_decision, make_agent, make_policy
from goalzero.baselines.config import AgentConfig
from goalzero.campaign.campaign import Campaign
from goalzero.learning.losses import Losses
from goalzero.networks.low_level import PickValues
from goalzero.networks.world_model import WorldModel
from goalzero.policies.table import make_planners

__all__ = [
    "AgentConfig",
    "Campaign",
    "GoalZero",
    "Losses",
    "PickValues",
    "Search",
    "Weights",
    "WorldModel",
    "explain_decision",
    "make_agent",
    "make_planners",
    "make_policy",
]
