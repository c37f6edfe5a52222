"""GoalZero: MuZero-style search over learned subgoals. The names below are the public ones."""

from typing import TYPE_CHECKING

from envs.support.exports import on_first_use

if TYPE_CHECKING:
    from goalzero.acting.decisions import Search, Weights
    from goalzero.agent import GoalZero
    from goalzero.agents import explain_decision, make_agent, make_policy
    from goalzero.baselines.config import AgentConfig
    from goalzero.campaign.campaign import Campaign
    from goalzero.learning.losses import Losses
    from goalzero.networks.low_level import PickValues
    from goalzero.networks.world_model import WorldModel
    from goalzero.policies.table import make_planners

__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "acting.decisions": ["Search", "Weights"],
        "agent": ["GoalZero"],
        "agents": ["explain_decision", "make_agent", "make_policy"],
        "baselines.config": ["AgentConfig"],
        "campaign.campaign": ["Campaign"],
        "learning.losses": ["Losses"],
        "networks.low_level": ["PickValues"],
        "networks.world_model": ["WorldModel"],
        "policies.table": ["make_planners"],
    },
)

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
