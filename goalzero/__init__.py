"""GoalZero: MuZero-style search over learned subgoals. The names below are the public ones."""

from goalzero.acting import Weights, make_policy
from goalzero.agent import GoalZero
from goalzero.campaign.campaign import Campaign
from goalzero.config import AgentConfig
from goalzero.planners.registry import make_planners

__all__ = ["AgentConfig", "Campaign", "GoalZero", "Weights", "make_planners", "make_policy"]
