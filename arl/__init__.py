"""ARL: offline goal-conditioned RL with relative options. The names below are the public ones."""

from arl.agent import OfflineAgent, Weights
from arl.config import AgentConfig
from arl.flat import Flat
from arl.graph_search import GraphSearch, GraphSearchConfig
from arl.hierarchical import Hierarchical
from arl.model import Model
from arl.option_search.config import PlanConfig
from arl.option_search.policy import PlanPolicy
from arl.policy import Policy
from arl.rest_to_rest.models import RestToRest
from arl.rest_to_rest.rests import with_rests
from arl.sampling import Batch, Dataset

__all__ = [
    "AgentConfig",
    "Batch",
    "Dataset",
    "Flat",
    "GraphSearch",
    "GraphSearchConfig",
    "Hierarchical",
    "Model",
    "OfflineAgent",
    "PlanConfig",
    "PlanPolicy",
    "Policy",
    "RestToRest",
    "Weights",
    "with_rests",
]
